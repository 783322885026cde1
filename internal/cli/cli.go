// Package cli is the command line of tare: one file for each command, holding
// its flags, its help and the wiring to a workflow.
package cli

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"slices"
	"strings"
	"syscall"

	"github.com/tare/tare/internal/sys/atomicfile"
	"github.com/tare/tare/internal/text/near"
	"github.com/tare/tare/internal/text/phrase"
	"github.com/tare/tare/internal/text/secret"
)

// The exit statuses.
const (
	exitDone        = 0
	exitNo          = 1 // done, and the answer is no
	exitError       = 2
	exitInterrupted = 130
)

// errNo ends a command that has already explained why its answer is no.
var errNo = errors.New("the answer is no")

// An exitStatus ends tare silently, with the status of a command that it ran.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprint("exit status ", int(s)) }

// A command is one word of the command line.
type command struct {
	name    string
	usage   string // what follows the name
	summary string
	help    string

	// topic, if not nil, returns the text of "tare help COMMAND NAME".
	topic func(name string) (string, error)
	// wraps says that the arguments are a command line, whose flags are its own.
	wraps bool

	// setUp declares the command's flags, and returns what runs once they are set.
	setUp func(*flag.FlagSet) action
}

type action func(ctx context.Context, call *call) error

// A call is one use of a command.
type call struct {
	words  []string // the whole command line, without the program
	flags  *flag.FlagSet
	args   []string // those that are not flags
	passed []string // those after -args
	stdout io.Writer
	stderr *console

	values  map[string][]string // by flag, from the command line or tare.toml
	secrets *secret.Set
	target  atomicfile.Target // the file of -o, as it was before any work
}

func lookUp(name string) (command, error) {
	var names []string
	for _, c := range commands() {
		if c.name == name {
			return c, nil
		}
		names = append(names, c.name)
	}
	return command{}, fmt.Errorf("unknown command %q;%s tare help lists the commands", name, suggest("", name, names))
}

// suggest returns a sentence naming what typed may be a slip for, or nothing.
func suggest(prefix, typed string, names []string) string {
	if typos := near.Typos(typed, names); len(typos) > 0 {
		return fmt.Sprintf(" did you mean %s%s?", prefix, typos[0])
	}
	return ""
}

// Main runs a command line and returns its exit status. The end of ctx is the
// user's interrupt.
func Main(ctx context.Context, words []string, stdout, stderr io.Writer) int {
	secrets := findSecrets(words)
	console := newConsole(stderr)
	console.secrets = secrets
	err := dispatch(ctx, &call{words: words, stdout: stdout, stderr: console, secrets: secrets})
	console.Status("")
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	switch {
	case ctx.Err() != nil:
		console.Say("tare: interrupted")
		return exitInterrupted
	case err == nil:
		return exitDone
	case errors.Is(err, errNo):
		return exitNo
	}
	console.Say("tare: " + secrets.Output(strings.TrimSpace(err.Error())))
	// The go command and git report a full disk only in words.
	if errors.Is(err, syscall.ENOSPC) || strings.Contains(strings.ToLower(err.Error()), "no space left on device") {
		console.Say("the disk is full: free some with tare cache -clean and go clean -cache, or point TARE_CACHE and GOCACHE at another")
	}
	return exitError
}

func dispatch(ctx context.Context, c *call) error {
	if len(c.words) == 0 {
		c.stderr.Say(overview())
		return errors.New("no command given")
	}
	name := c.words[0]
	switch name {
	case "-h", "-help", "--help":
		name = "help"
	case "-version", "--version":
		name = "version"
	}
	cmd, err := lookUp(name)
	if err != nil {
		return err
	}
	flags, run := cmd.declare()
	c.flags = flags
	switch err := c.parse(c.words[1:], cmd.wraps); {
	case errors.Is(err, flag.ErrHelp):
		_, err = io.WriteString(c.stdout, cmd.manual())
		return err
	case err != nil:
		return fmt.Errorf("%w\ntare help %s lists the flags", err, name)
	}
	if err := c.guardOutput(); err != nil {
		return err
	}
	return run(ctx, c)
}

func (c command) declare() (*flag.FlagSet, action) {
	flags := flag.NewFlagSet(c.name, flag.ContinueOnError)
	return flags, c.setUp(flags)
}

// parse reads flags as go test does: with one dash or two, before or after other
// arguments, and up to -- or -args or, in a command that wraps another, up to that.
func (c *call) parse(words []string, wraps bool) error {
	for len(words) > 0 {
		word := words[0]
		words = words[1:]
		if word == "--" {
			c.args = append(c.args, words...)
			return nil
		}
		if len(word) < 2 || word[0] != '-' {
			c.args = append(c.args, word)
			if wraps {
				c.args = append(c.args, words...)
				return nil
			}
			continue
		}
		name, value, hasValue := strings.Cut(strings.TrimPrefix(word[1:], "-"), "=")
		f := c.flags.Lookup(name)
		switch {
		case name == "h" || name == "help":
			return flag.ErrHelp
		case f == nil:
			return unknownFlag(name, c.flags)
		case name == "args":
			c.passed = words
			return nil
		case hasValue:
		case isSwitch(f):
			value = "true"
		case len(words) == 0:
			return fmt.Errorf("-%s needs a value", name)
		default:
			value, words = words[0], words[1:]
		}
		if err := c.set(name, value); err != nil {
			return err
		}
	}
	return nil
}

// unknownFlag names the commands that have a flag, and what it may be a slip for.
func unknownFlag(name string, flags *flag.FlagSet) error {
	var owners []string
	for _, c := range commands() {
		if theirs, _ := c.declare(); theirs.Lookup(name) != nil {
			owners = append(owners, c.name)
		}
	}
	message := "unknown flag -" + name
	if owners != nil {
		message += "; it belongs to tare " + phrase.Some(owners)
	}
	if slip := suggest("-", name, flagNames(flags)); slip != "" {
		message += ";" + slip
	}
	return errors.New(message)
}

func (c *call) set(name, value string) error {
	err := c.flags.Set(name, value)
	if err != nil && isSwitch(c.flags.Lookup(name)) {
		err = errors.New("write true or false")
	}
	if err != nil {
		return fmt.Errorf("-%s cannot be %q: %w", name, value, err)
	}
	if c.values == nil {
		c.values = make(map[string][]string)
	}
	c.values[name] = append(c.values[name], value)
	return nil
}

// given reports whether the command line or tare.toml set a flag.
func (c *call) given(name string) bool {
	var set []string
	c.flags.Visit(func(f *flag.Flag) { set = append(set, f.Name) })
	return slices.Contains(set, name)
}

func flagNames(flags *flag.FlagSet) []string {
	var names []string
	flags.VisitAll(func(f *flag.Flag) { names = append(names, f.Name) })
	return names
}

func isSwitch(f *flag.Flag) bool {
	b, ok := f.Value.(interface{ IsBoolFlag() bool })
	return ok && b.IsBoolFlag()
}
