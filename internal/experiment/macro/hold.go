package macro

import (
	"context"
	"fmt"
	"io"
	"strings"
)

// Hold starts one scenario, writes where all of it is, and leaves it running until
// ctx ends or some part of it does. Of sides that cannot both be up, it starts the last.
func Hold(ctx context.Context, opts Options, w io.Writer) error {
	if chosen, err := choose(opts.File, opts.Scenarios); err == nil && len(chosen) > 1 {
		return fmt.Errorf("-hold starts one scenario; name it, as in tare macro -hold %s", chosen[0].Name)
	}
	return with(ctx, opts, func(j *job) error {
		t, err := j.newTrial(ctx, j.scenarios[0])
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
	t.shared.List(&listing, "shared")
	ended := make(chan *instance, len(sides))
	for _, side := range sides {
		in, err := t.start(side, 0)
		if err != nil {
			return fmt.Errorf("in %s, %w", t.Run.Role(side), err)
		}
		defer in.Stop()
		in.List(&listing, t.Run.Role(side))
		context.AfterFunc(in.Alive, func() { ended <- in })
	}
	t.Environment.Progress.Status("")
	if err := t.runtime.Tabulate(w, listing.String()); err != nil {
		return err
	}
	if !t.sayIfUnconfined() {
		t.Environment.Progress.Say("warning: " + t.Run.Warnings[len(t.Run.Warnings)-1].Message)
	}
	t.Environment.Progress.Say(t.bench.Name + " is running; Ctrl-C stops it")
	in := <-ended
	if err := in.Died(""); err != nil {
		return fmt.Errorf("in %s, %w", t.Run.Role(in.side), err)
	}
	return in.Alive.Err()
}
