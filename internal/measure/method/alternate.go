package method

import (
	"context"
	"slices"
	"time"

	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/subject"
)

// alternate takes a sample of each side, a slice at a time and with no warm-up. Next chooses each slice, from among
// the sides that are not done. It stops at the first error, since the others would have nothing to be paired with.
func alternate(
	ctx context.Context, t *Trial, w Work, next func(left []int) (side int, slice time.Duration),
) ([]*result.Sample, []error) {
	processes, b := t.Processes.BySide, t.Benchmark
	running := make([]subject.Running, len(processes))
	samples := make([]*result.Sample, len(processes))
	errs := make([]error, len(processes))
	each := func(do func(side int) error) bool {
		for _, side := range t.Order {
			errs[side] = do(side)
			if errs[side] != nil {
				return false
			}
		}
		return true
	}
	seek := func(side int) error { return processes[side].Seek(ctx, b) }
	start := func(side int) (err error) {
		running[side], err = processes[side].Start(ctx, b, w.forSide(side, w.Sample))
		return err
	}
	finish := func(side int) (err error) {
		samples[side], err = running[side].Sample()
		return err
	}

	if !each(seek) || !each(start) {
		return nil, errs
	}
	for left := slices.Clone(t.Order); len(left) > 0; {
		side, slice := next(left)
		done, err := running[side].Advance(ctx, slice)
		if err != nil {
			errs[side] = err
			return nil, errs
		}
		left = slices.DeleteFunc(left, func(other int) bool { return done && other == side })
	}
	if !each(finish) {
		return nil, errs
	}
	return samples, errs
}
