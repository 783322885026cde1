package cli

import (
	"context"
	"embed"
	"errors"
	"flag"
	"slices"
	"strings"
	"text/template"

	"github.com/tare/tare/internal/command"
)

//go:embed completion/*
var completionScripts embed.FS

func shells() []string { return []string{"bash", "zsh", "fish"} }

func completionCommand() command.Command {
	return command.Command{
		Name:    "completion",
		Usage:   "bash|zsh|fish",
		Summary: "print a script that completes tare's commands and flags",
		Help: `Completion prints a script for your shell to load when it starts.

Examples:

  source <(tare completion bash)     in ~/.bashrc
  source <(tare completion zsh)      in ~/.zshrc, after compinit
  tare completion fish | source      in ~/.config/fish/config.fish
`,
		Declare: func(*command.Flags) command.Action {
			return func(_ context.Context, c *command.Call) error {
				if len(c.Args) != 1 || !slices.Contains(shells(), c.Args[0]) {
					return errors.New("name one shell: tare completion bash, zsh or fish")
				}
				script, err := template.ParseFS(completionScripts, "completion/tare."+c.Args[0])
				if err != nil {
					return err
				}
				return script.Execute(c.Stdout, completions())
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
		names = append(names, c.Name)
	}
	words := map[string][]string{"help": names, "completion": shells()}
	// The scripts put summaries between single quotes.
	plain := strings.NewReplacer("'", "", ":", ",")

	var all []completion
	for _, c := range commands() {
		entry := completion{Name: c.Name, Summary: plain.Replace(c.Summary), Words: strings.Join(words[c.Name], " ")}
		flags, _ := declare(c)
		flags.VisitAll(func(f *flag.Flag) {
			value, usage := flag.UnquoteUsage(f)
			var choices []string
			if f.Name == "format" {
				choices = flags.Output.Formats
			}
			entry.Flags = append(entry.Flags, completion{
				Name: f.Name, Summary: plain.Replace(usage), Words: strings.Join(choices, " "),
				TakesValue: !command.IsSwitch(f), Revision: value == "revision",
			})
		})
		all = append(all, entry)
	}
	return all
}
