package inspect

import (
	"context"
	"os"
	"time"

	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/sys/procfs"
)

// capped returns a recorder that ends a run whose processes outgrow limit. It is for
// the benchmark whose appetite jumps: steady growth is foreseen, and never let start.
func capped(record recorder, limit uint64) recorder {
	return func(ctx context.Context, r result.Recording) (*result.Sample, error) {
		ctx, cancel := withMemoryLimit(ctx, limit)
		defer cancel()
		s, err := record(ctx, r)
		if err != nil && ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		return s, err
	}
}

// withMemoryLimit returns a context that ends with errMemory once the processes that
// tare has started outgrow limit. Only Linux tells; elsewhere the forecast alone holds a run within its cap.
func withMemoryLimit(ctx context.Context, limit uint64) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	go func() {
		ticks := time.NewTicker(10 * time.Millisecond)
		defer ticks.Stop()
		family := procfs.Family{Root: procfs.Root(), PID: os.Getpid()}
		for ctx.Err() == nil {
			<-ticks.C
			var resident uint64
			for _, p := range family.Descendants() {
				resident += p.Resident
			}
			if resident > limit {
				cancel(errMemory)
			}
		}
	}()
	return ctx, func() { cancel(nil) }
}
