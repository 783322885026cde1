package measure

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/sys/awake"
)

// Go test runs one process at a time, all of its benchmarks in order, at counts of its own
// choosing. Tare does none of that unless it must. A benchmark that needs any of it starts
// again in a way that is slower, and closer to go test's:
//
//   - apart: one side's process ends before the next one's starts;
//   - in order: apart, and after the benchmarks before it;
//   - as go test: apart, in a process that finds its own count.

// errStuck is the end of a step that took far longer than it does alone.
var errStuck = errors.New("it is stuck")

// A side is stuck after leastPatience and stuckFactor times what it should need. That is
// well above a busy machine's delays, and a mistake costs only precision.
const (
	leastPatience = 3 * time.Second
	stuckFactor   = 10
)

// attempt has the sides do some work, which beyond reaching the benchmark should take each
// about the expected time. It returns errDropped if that was in vain.
func (t *trial) attempt(ctx context.Context, expected time.Duration, work func(context.Context) []error) error {
	// A side that waits for another's lock or port, or for an earlier benchmark, would
	// otherwise wait out the whole timeout.
	if t.group.Listed != nil && !t.inOrder && t.failure == "" {
		var all time.Duration
		for _, side := range t.sides() {
			all += t.listed(side).Cost + expected
		}
		var cancel context.CancelFunc
		ctx, cancel = awake.WithTimeoutCause(ctx, leastPatience+stuckFactor*all, errStuck)
		defer cancel()
	}
	suspended := t.suspended()
	errs := work(ctx)
	var outcomes bool
	for _, err := range errs {
		_, own := errors.AsType[*result.Outcome](err)
		if err != nil && !own && !errors.Is(err, errStuck) {
			return err
		}
		outcomes = outcomes || own
	}
	switch {
	case t.suspended() != suspended, t.avoidConflict():
	case slices.ContainsFunc(errs, func(err error) bool { return errors.Is(err, errStuck) }):
		t.runInOrder("it waited far longer than when the sides ran one after another")
	case outcomes:
		t.absorb(errs)
	default:
		return nil
	}
	return errDropped
}

// absorb deals with the sides that gave an outcome in place of a sample.
func (t *trial) absorb(errs []error) {
	final := t.failure != "" || t.group.Whole
	for side, err := range errs {
		outcome, ok := errors.AsType[*result.Outcome](err)
		switch {
		case !ok:
		case final:
			t.bench.Outcomes[side] = *outcome
		default:
			t.retry(outcome.Reason)
		}
	}
}

// restart goes back to the pilot.
func (t *trial) restart(why string) {
	t.replan(plan{}, why)
	t.piloted, t.spent, t.sharingChecked = false, 0, false
}

// avoidConflict starts again with the sides apart, if they have been found to get in
// each other's way. It reports whether it did.
func (t *trial) avoidConflict() bool {
	if t.apart || t.retrying || t.single() || t.group.Conflict == nil {
		return false
	}
	why := t.group.Conflict(t.bench)
	if why != "" {
		t.apart = true
		t.restart(why)
	}
	return t.apart
}

// runInOrder starts again with the sides apart, each after the benchmarks before this one.
func (t *trial) runInOrder(why string) {
	t.apart, t.inOrder, t.retrying = true, true, false
	t.restart(why)
}

// retry starts again as go test would run the benchmark. It may have failed, hung
// or skipped itself only at an iteration count that go test never picks, or
// because the other side held a port or a lock.
func (t *trial) retry(failure string) {
	t.restart("it failed when run in any other way")
	t.plan = plan{method: result.GoTest, length: goTestLength}
	t.bench.Method = result.GoTest
	t.retrying, t.failure = true, cmp.Or(failure, "no reason given")
	t.bench.Identical = false // whatever its source, it may not behave alike
}

// tryAsGoTest is the pilot of a benchmark that finds its own count.
func (t *trial) tryAsGoTest(ctx context.Context, c *crew) error {
	before := slices.Clone(t.bench.Outcomes)
	for _, side := range t.order {
		t.bench.Outcomes[side] = result.Outcome{State: result.Runs}
	}
	role := result.Pilot
	if !t.worthSampling() {
		role = result.Counted
	}
	_, err := t.take(ctx, c, role, result.GoTest, t.request(t.nextLength()))
	failed := slices.DeleteFunc(slices.Clone(t.order), func(side int) bool { return t.bench.Outcomes[side].State == result.Runs })
	// It ran when it was listed, after others.
	mayDepend := slices.DeleteFunc(slices.Clone(failed), func(side int) bool { return !t.listed(side).Follows })
	switch {
	case err != nil && len(failed) == 0:
		t.bench.Outcomes = before // it was cut short, and showed nothing
	case len(mayDepend) > 0 && !t.inOrder:
		for _, side := range mayDepend {
			t.bench.Outcomes[side] = result.Outcome{State: result.Runs}
		}
		t.runInOrder("it fails unless the benchmarks before it have run")
	default:
		t.piloted = true
	}
	return err
}

// A benchmark does less work by itself if it took dependence times as long after the
// others, and timerSlack more. That leaves room for cold caches and for a stall.
const (
	dependence = 3
	timerSlack = 2 * time.Microsecond
)

// checkOrder finds a benchmark that works on what an earlier one left, and that by itself
// finds nothing and passes. It repeats the run from the listing; if that is much quicker now,
// it repeats it again after the earlier benchmarks.
func (t *trial) checkOrder(ctx context.Context, c *crew) error {
	if t.inOrder {
		return nil
	}
	var n int
	for _, side := range t.order {
		if listed := t.listed(side); listed.Follows && (n == 0 || listed.N < n) {
			n = listed.N
		}
	}
	if n == 0 {
		return nil
	}
	alone, err := t.take(ctx, c, result.Pilot, result.Turns, t.pilotRequest(n))
	if err != nil {
		return err
	}
	slower := func(side int, timed time.Duration) bool {
		return timed > dependence*alone.Samples[side].Wall+timerSlack
	}
	suspects := slices.DeleteFunc(slices.Clone(t.order), func(side int) bool {
		listed := t.listed(side)
		return !listed.Follows || !slower(side, listed.Timed*time.Duration(n))
	})
	// A stall seldom falls on the same side each time.
	const confirmations = 2
	for range confirmations {
		if len(suspects) == 0 {
			return nil
		}
		after, err := t.takeInOrder(ctx, c, n)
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

// takeInOrder takes samples of n iterations after the earlier benchmarks, with c's processes ended.
func (t *trial) takeInOrder(ctx context.Context, c *crew, n int) ([]*result.Sample, error) {
	c.close(ctx)
	ordered, err := openCrew(ctx, Opening{InOrder: true}, []*trial{t})
	if err != nil {
		return nil, err
	}
	defer ordered.close(ctx)
	samples, errs := ordered.sample(ctx, t.bench, t.order, manner{}, t.pilotRequest(n))
	for _, err := range errs {
		outcome, ok := errors.AsType[*result.Outcome](err)
		if ok {
			t.retry(outcome.Reason)
			return nil, errDropped
		}
	}
	return samples, errors.Join(errs...)
}

func (t *trial) listed(side int) Listed {
	if t.group.Listed == nil {
		return Listed{}
	}
	return t.group.Listed(t.bench, side)
}
