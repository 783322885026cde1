package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tare/tare/internal/command"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/store/saved"
	"github.com/tare/tare/internal/text/secret"
)

var (
	// afreshFlags may be given with -continue. Of those, keptFlags otherwise stay as they were.
	afreshFlags = slices.Concat(keptFlags, []string{"continue", "max-time", "format", "o", "v", "benchmem"})
	keptFlags   = []string{"time", "fail-over", "strict", "note", "why"}

	// spentFlags have done their work in the earlier run.
	spentFlags = []string{"test", "run", "shard", "costs"}
)

// recall opens the run that -continue names, if it was typed, and gives the call that run's command line.
func recall(ctx context.Context, c *command.Call) error {
	if !c.TypedOn("continue") {
		return nil
	}
	earlier, err := openEarlier(c)
	if err != nil {
		return err
	}
	then, err := settingsOf(ctx, c, earlier)
	if err != nil {
		return fmt.Errorf("read the command line of the saved run: %w", err)
	}

	// A saved run has no secrets, so the flags that held any must be given again.
	hidden := slices.DeleteFunc(slices.Sorted(maps.Keys(then.Settings)), func(flag string) bool {
		return !slices.ContainsFunc(then.Settings[flag].Values, func(value string) bool { return strings.Contains(value, secret.Mark) })
	})
	if flag := c.TypedOtherThan(slices.Concat(afreshFlags, hidden)...); flag != "" {
		return fmt.Errorf("-continue measures as the saved run did, so it takes no -%s; leave one of them out", flag)
	}
	for flag, setting := range then.Settings {
		lapses := slices.Contains(spentFlags, flag) || slices.Contains(afreshFlags, flag) && !slices.Contains(keptFlags, flag)
		switch {
		case c.Typed(flag) || lapses:
		case slices.Contains(hidden, flag):
			return fmt.Errorf("the run was saved without the secret in -%s; give that flag again", flag)
		default:
			if err := set(c, flag, setting); err != nil {
				return err
			}
		}
	}
	c.Args, c.Earlier = then.Args, earlier
	return nil
}

// settingsOf returns the call that made a run, with the kept flags that were given when it last went on.
func settingsOf(ctx context.Context, c *command.Call, run *result.Run) (first *command.Call, err error) {
	for _, words := range append([][]string{run.Command}, run.Continued...) {
		flags, _ := declare(c.Command)
		call := &command.Call{Command: c.Command, Flags: flags.FlagSet, Dir: c.Dir}
		if err := parse(ctx, call, words[min(len(words), 1):]); err != nil {
			return nil, err
		}
		first = cmp.Or(first, call)
		for _, flag := range keptFlags {
			if call.Given(flag) {
				first.Settings[flag] = call.Settings[flag]
			}
		}
	}
	return first, nil
}

// openEarlier opens the run that a call's argument names, or else the latest of its command.
func openEarlier(c *command.Call) (*result.Run, error) {
	if len(c.Args) > 1 {
		return nil, errors.New("-continue takes one saved run, and measures that run's packages; tare report -list lists the runs")
	}
	dir, err := saved.DefaultDir()
	if err != nil {
		return nil, err
	}
	ofCommand := func(run *result.Run) bool { return len(run.Command) > 0 && run.Command[0] == c.Command.Name }
	which := strings.Join(c.Args, "")
	if which == "" {
		which = saved.Latest(dir, ofCommand)
	}
	path, err := saved.Find(dir, which)
	if err != nil {
		return nil, err
	}
	if command.SameFile(path, c.Flags.Lookup("o").Value.String()) {
		return nil, command.ReplacesInput("-o", path)
	}
	run, err := saved.Load(path)
	if err != nil {
		return nil, err
	}
	if !ofCommand(run) {
		return nil, fmt.Errorf("%s is not a run of tare %s; name one after -continue, from those that tare report -list lists", path, c.Command.Name)
	}
	return run, nil
}
