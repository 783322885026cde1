package cli

import (
	"context"
	"flag"
	"fmt"
	"io"
	"runtime"
	"strings"

	"github.com/tare/tare/internal/command"
)

func helpCommand() command.Command {
	return command.Command{
		Name:    "help",
		Usage:   "[command]",
		Summary: "describe a command, with examples",
		Help: `Help lists the commands, or describes one.

Example:

  tare help ab
`,
		Declare: func(*command.Flags) command.Action {
			return func(_ context.Context, c *command.Call) error {
				text, err := helpOn(c.Args)
				if err == nil {
					_, err = io.WriteString(c.Stdout, text)
				}
				return err
			}
		},
	}
}

// helpOn returns the help on a command, on a topic of it, or with no words on them all.
func helpOn(words []string) (string, error) {
	if len(words) == 0 {
		return overview(), nil
	}
	c, err := lookUp(words[0])
	switch {
	case err != nil:
		return "", err
	case len(words) > 1 && c.Topic != nil:
		return c.Topic(words[1])
	}
	return manual(c), nil
}

func overview() string {
	var text strings.Builder
	text.WriteString("Tare says whether a change made Go code faster, and how sure that is.\n\n")
	text.WriteString("Usage: tare <command> [flags] [arguments]\n\nCommands:\n\n")
	for _, c := range commands() {
		fmt.Fprintf(&text, "  %-11s %s\n", c.Name, c.Summary)
	}
	text.WriteString("\nEdit some Go code, then run \"tare ab\". \"tare help ab\" has more examples.\n")
	return text.String()
}

func manual(c command.Command) string {
	var text strings.Builder
	fmt.Fprintf(&text, "Usage: %s\n\n%s", strings.TrimSpace("tare "+c.Name+" "+c.Usage), c.Help)
	flags, _ := declare(c)
	if len(flagNames(flags.FlagSet)) > 0 {
		text.WriteString("\nFlags:\n\n")
	}
	flags.VisitAll(func(f *flag.Flag) {
		value, usage := flag.UnquoteUsage(f)
		fmt.Fprintf(&text, "  %s\n        %s\n", strings.TrimSpace("-"+f.Name+" "+value), usage)
	})
	return text.String()
}

func versionCommand() command.Command {
	return command.Command{
		Name:    "version",
		Summary: "print the version of tare",
		Help: `Version prints the version of tare, and of the Go that built it.

Example:

  tare version
`,
		Declare: func(*command.Flags) command.Action {
			return func(_ context.Context, c *command.Call) error {
				_, err := fmt.Fprintf(c.Stdout, "tare %s %s %s/%s\n", command.Version(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
				return err
			}
		},
	}
}
