package macro

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
)

// Hold starts one scenario, writes where all of it is, and leaves it running until
// ctx ends or some part of it does. Of sides that cannot both be up, it starts the last.
func Hold(ctx context.Context, opts Options, w io.Writer) error {
	if chosen, err := choose(opts.File, opts.Scenarios); err == nil && len(chosen) > 1 {
		return fmt.Errorf("-hold starts one scenario; name it, as in tare macro -hold %s", chosen[0].Name)
	}
	return with(ctx, opts, func(j *job) error {
		t, err := j.newTrial(j.scenarios[0])
		if err != nil {
			return err
		}
		return t.withShared(ctx, func() error { return t.hold(w) })
	})
}

func (t *trial) hold(w io.Writer) error {
	sides := t.sides()
	if t.Exclusive || t.fixedAddress() {
		sides = sides[len(sides)-1:]
	}
	var listing strings.Builder
	t.shared.list(&listing, "shared")
	ended := make(chan *instance, len(sides))
	for _, side := range sides {
		in, err := t.start(side, 0)
		if err != nil {
			return fmt.Errorf("in %s, %w", t.Run.Role(side), err)
		}
		defer in.stop()
		in.list(&listing, t.Run.Role(side))
		context.AfterFunc(in.alive, func() { ended <- in })
	}
	t.Environment.Progress.Status("")
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprint(table, t.scrub(listing.String()))
	if err := table.Flush(); err != nil {
		return err
	}
	if !t.sayIfUnconfined() {
		t.Environment.Progress.Say("warning: " + t.Run.Warnings[len(t.Run.Warnings)-1].Message)
	}
	t.Environment.Progress.Say(t.bench.Name + " is running; Ctrl-C stops it")
	in := <-ended
	if err := in.died(""); err != nil {
		return fmt.Errorf("in %s, %w", t.Run.Role(in.side), err)
	}
	return in.alive.Err()
}

// list writes the addresses, folders and logs of a stack that has any servers.
func (s *stack) list(w io.Writer, owner string) {
	if len(s.servers) == 0 {
		return
	}
	if url := s.values["url"]; url != "" {
		fmt.Fprintf(w, "%s\turl\t%s\n", owner, url)
	}
	for _, key := range slices.Sorted(maps.Keys(s.values)) {
		if strings.HasPrefix(key, "port.") {
			fmt.Fprintf(w, "%s\t%s\t127.0.0.1:%s\n", owner, key, s.values[key])
		} else if strings.HasPrefix(key, "dir") {
			fmt.Fprintf(w, "%s\t%s\t%s\n", owner, key, s.values[key])
		}
	}
	for _, server := range s.servers {
		fmt.Fprintf(w, "%s\tlog\t%s\n", owner, server.LogFile)
	}
}
