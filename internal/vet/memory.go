package vet

import (
	"context"
	"time"

	"github.com/tare/tare/internal/result"
)

// capped returns a recorder that ends a run whose processes outgrow limit. It is for
// the benchmark whose appetite jumps: steady growth is foreseen, and never let start.
func capped(record recorder, limit uint64) recorder {
	return func(ctx context.Context, r result.Recording) (*result.Sample, error) {
		ctx, cancel := context.WithCancelCause(ctx)
		defer cancel(nil)
		go func() {
			ticks := time.NewTicker(10 * time.Millisecond)
			defer ticks.Stop()
			for ctx.Err() == nil {
				if <-ticks.C; residentBeneath() > limit {
					cancel(errMemory)
				}
			}
		}()
		s, err := record(ctx, r)
		if err != nil && ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		return s, err
	}
}
