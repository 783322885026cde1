package cli

import (
	"context"
	"embed"
	"errors"
	"flag"
	"slices"
	"strings"
	"text/template"
)

//go:embed completion/*
var completionScripts embed.FS

func shells() []string { return []string{"bash", "zsh", "fish"} }

func completionCommand() command {
	return command{
		name:    "completion",
		usage:   "bash|zsh|fish",
		summary: "print a script that completes tare's commands and flags",
		help: `Completion prints a script for your shell to load when it starts.

Examples:

  source <(tare completion bash)     in ~/.bashrc
  source <(tare completion zsh)      in ~/.zshrc, after compinit
  tare completion fish | source      in ~/.config/fish/config.fish
`,
		setUp: func(*flag.FlagSet) action {
			return func(_ context.Context, c *call) error {
				if len(c.args) != 1 || !slices.Contains(shells(), c.args[0]) {
					return errors.New("name one shell: tare completion bash, zsh or fish")
				}
				script, err := template.ParseFS(completionScripts, "completion/tare."+c.args[0])
				if err != nil {
					return err
				}
				return script.Execute(c.stdout, completions())
			}
		},
	}
}

// A completion is a command or a flag, as the scripts need it.
type completion struct {
	Name, Summary string
	Words         string       // what may follow it, if that is a fixed set
	TakesValue    bool         // of a flag
	Revision      bool         // of a flag: its value is one
	Flags         []completion // of a command
}

func completions() []completion {
	var names []string
	for _, c := range commands() {
		names = append(names, c.name)
	}
	words := map[string][]string{"help": names, "completion": shells()}
	// The scripts put summaries between single quotes.
	plain := strings.NewReplacer("'", "", ":", ",")

	var all []completion
	for _, c := range commands() {
		entry := completion{Name: c.name, Summary: plain.Replace(c.summary), Words: strings.Join(words[c.name], " ")}
		flags, _ := c.declare()
		flags.VisitAll(func(f *flag.Flag) {
			value, usage := flag.UnquoteUsage(f)
			var choices []string
			if format, ok := f.Value.(*format); ok {
				choices = format.known
			}
			entry.Flags = append(entry.Flags, completion{
				Name: f.Name, Summary: plain.Replace(usage), Words: strings.Join(choices, " "),
				TakesValue: !isSwitch(f), Revision: value == "revision",
			})
		})
		all = append(all, entry)
	}
	return all
}
