package measure

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/tare/tare/internal/measure/method"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/subject"
)

// A benchmark does less work by itself if it took dependence times as long after the others,
// and timerSlack more, which leaves room for cold caches. That must show again in each of
// confirmations tries, since a stall seldom falls on the same side each time.
const (
	dependence    = 3
	timerSlack    = 2 * time.Microsecond
	confirmations = 2
)

// checkOrder finds a benchmark that works on what an earlier one left, and that by itself
// finds nothing and passes. It repeats the run from the listing; if that is much quicker now,
// it compares runs with and without the earlier benchmarks. Cold is its first run by itself.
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
	work := method.Work{Sample: t.pilotRequest(n)}
	repeat, err := t.Pilot(ctx, work.Sample)
	if err != nil {
		return err
	}
	suspects := slices.DeleteFunc(slices.Clone(t.Order), func(side int) bool {
		listed := t.listed(side)
		return !listed.Follows || !doesMore(listed.Timed*time.Duration(n), repeat.Samples[side])
	})

	// A first run may hold a set-up that the earlier benchmarks would have done. So it is left
	// out, unless it is itself the one that does more.
	startsSlower := func(side int) bool { return doesMore(t.listed(side).Timed, cold.Samples[side]) }
	if !slices.ContainsFunc(suspects, startsSlower) {
		work.WarmUp = []result.Request{t.pilotRequest(1)}
	}
	for try := 0; try < confirmations && len(suspects) > 0; try++ {
		// Each try has its own run alone, since some processes wake their threads far sooner than others.
		alone, err := t.sampleAfresh(ctx, subject.Opening{}, work)
		if err != nil {
			return err
		}
		after, err := t.sampleAfresh(ctx, subject.Opening{InOrder: true}, work)
		if err != nil {
			return err
		}
		suspects = slices.DeleteFunc(suspects, func(side int) bool { return !doesMore(after[side].Wall, alone[side]) })
	}
	if len(suspects) == 0 {
		return nil
	}
	t.runInOrder("it does less work unless the benchmarks before it have run")
	return errDropped
}

func doesMore(after time.Duration, alone *result.Sample) bool {
	return after > dependence*alone.Wall+timerSlack
}

// sampleAfresh takes samples in new processes, with no other process alive.
func (t *trial) sampleAfresh(ctx context.Context, how subject.Opening, work method.Work) ([]*result.Sample, error) {
	t.Processes.Close(ctx)
	fresh, err := open(ctx, how, []*trial{t})
	if err != nil {
		return nil, err
	}
	fresh.Exclusive = true
	samples, errs := fresh.Run(ctx, t.Benchmark, t.Order, false, work)
	for _, err := range errs {
		if outcome, ok := errors.AsType[*result.Outcome](err); ok {
			t.retry(outcome.Reason)
			return nil, errDropped
		}
	}
	return samples, errors.Join(errs...)
}
