package measure

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/tare/tare/internal/judge/stats"
	"github.com/tare/tare/internal/measure/method"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/subject"
)

// A benchmark does less work by itself if it took dependence times as long after the others,
// and timerSlack more, which leaves room for cold caches. That must show again in each of
// confirmations tries, since a stall seldom falls on the same side each time. Its time by itself
// is the median of aloneRuns, since one that wakes a thread is now and then far quicker.
const (
	dependence    = 3
	timerSlack    = 2 * time.Microsecond
	confirmations = 2
	aloneRuns     = 3
)

// coldSlack is by how much a first run may vary, as it starts threads and faults in its code.
const coldSlack = time.Millisecond

// checkOrder finds a benchmark that works on what an earlier one left, and that by itself
// finds nothing and passes. It repeats the run from the listing; if that is much quicker now,
// it repeats it again after the earlier benchmarks. Cold is its first run by itself.
func (t *trial) checkOrder(ctx context.Context, cold result.Round) error {
	var n int
	for _, side := range t.Order {
		if listed := t.listed(side); listed.Follows && (n == 0 || listed.N < n) {
			n = listed.N
		}
	}
	if n == 0 || t.inOrder {
		return nil
	}
	var alone []result.Round
	slower := func(side int, timed time.Duration) bool {
		walls := result.Each(alone, func(r result.Round) float64 { return float64(r.Samples[side].Wall) })
		return timed > dependence*time.Duration(stats.Median(walls))+timerSlack
	}
	var suspects []int
	for len(alone) == 0 || len(suspects) > 0 && len(alone) < aloneRuns {
		round, err := t.Pilot(ctx, t.pilotRequest(n))
		if err != nil {
			return err
		}
		alone = append(alone, round)
		suspects = slices.DeleteFunc(slices.Clone(t.Order), func(side int) bool {
			listed := t.listed(side)
			return !listed.Follows || !slower(side, listed.Timed*time.Duration(n))
		})
	}
	// The runs by itself were warm, so these are too, unless the first is itself the one that does more.
	work := method.Work{Sample: t.pilotRequest(n)}
	startsSlower := func(side int) bool { return t.listed(side).Timed > dependence*cold.Samples[side].Wall+coldSlack }
	if !slices.ContainsFunc(suspects, startsSlower) {
		work.WarmUp = []result.Request{t.pilotRequest(1)}
	}
	for try := 0; try < confirmations && len(suspects) > 0; try++ {
		after, err := t.sampleInOrder(ctx, work)
		if err != nil {
			return err
		}
		suspects = slices.DeleteFunc(suspects, func(side int) bool { return !slower(side, after[side].Wall) })
	}
	if len(suspects) == 0 {
		return nil
	}
	t.runInOrder("it does less work unless the benchmarks before it have run")
	return errDropped
}

// sampleInOrder takes samples after the earlier benchmarks, with no other process alive.
func (t *trial) sampleInOrder(ctx context.Context, work method.Work) ([]*result.Sample, error) {
	t.Processes.Close(ctx)
	ordered, err := open(ctx, subject.Opening{InOrder: true}, []*trial{t})
	if err != nil {
		return nil, err
	}
	samples, errs := ordered.Run(ctx, t.Benchmark, t.Order, false, work)
	for _, err := range errs {
		if outcome, ok := errors.AsType[*result.Outcome](err); ok {
			t.retry(outcome.Reason)
			return nil, errDropped
		}
	}
	return samples, errors.Join(errs...)
}
