package cli

import (
	"context"
	"flag"
	"fmt"
	"io"
	"strings"
)

func helpCommand() command {
	return command{
		name:    "help",
		usage:   "[command]",
		summary: "describe a command, with examples",
		help: `Help lists the commands, or describes one.

Example:

  tare help ab
`,
		setUp: func(*flag.FlagSet) action {
			return func(_ context.Context, c *call) error {
				text := overview()
				if len(c.args) > 0 {
					cmd, err := lookUp(c.args[0])
					if err != nil {
						return err
					}
					text = cmd.manual()
					if len(c.args) > 1 && cmd.topic != nil {
						if text, err = cmd.topic(c.args[1]); err != nil {
							return err
						}
					}
				}
				_, err := io.WriteString(c.stdout, text)
				return err
			}
		},
	}
}

func overview() string {
	var text strings.Builder
	text.WriteString("Tare says whether a change made Go code faster, and how sure that is.\n\nUsage: tare <command> [flags] [arguments]\n\nCommands:\n\n")
	for _, c := range commands() {
		fmt.Fprintf(&text, "  %-11s %s\n", c.name, c.summary)
	}
	text.WriteString("\nEdit some Go code, then run \"tare ab\". \"tare help ab\" has more examples.\n")
	return text.String()
}

func (c command) manual() string {
	var text strings.Builder
	fmt.Fprintf(&text, "Usage: %s\n\n%s", strings.TrimSpace("tare "+c.name+" "+c.usage), c.help)
	flags, _ := c.declare()
	if len(flagNames(flags)) > 0 {
		text.WriteString("\nFlags:\n\n")
	}
	flags.VisitAll(func(f *flag.Flag) {
		value, usage := flag.UnquoteUsage(f)
		fmt.Fprintf(&text, "  %s\n        %s\n", strings.TrimSpace("-"+f.Name+" "+value), usage)
	})
	return text.String()
}
