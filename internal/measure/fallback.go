package measure

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/tare/tare/internal/measure/method"
	"github.com/tare/tare/internal/measure/size"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/sys/awake"
)

// A fallback says how much of go test's way a benchmark has turned out to need. Go test runs
// one process at a time, all of its benchmarks in order, at counts of its own choosing. Tare
// does none of that unless it must, since each is slower.
type fallback struct {
	apart    bool   // one side's process ends before the next one's starts
	inOrder  bool   // and each first runs the benchmarks before this one
	retrying bool   // it failed, and now runs in a process that finds its own count
	failure  string // how it had failed
}

// errStuck is the end of a step that took far longer than it does alone.
var errStuck = errors.New("it is stuck")

// A side is stuck after leastPatience and stuckFactor times what it should need. That is
// well above a busy machine's delays, and a mistake costs only precision.
const (
	leastPatience = 3 * time.Second
	stuckFactor   = 10
)

// Attempt implements method.Loop. It returns errDropped if the work was in vain.
func (t *trial) Attempt(
	ctx context.Context, expected time.Duration, work func(context.Context) ([]*result.Sample, []error),
) ([]*result.Sample, error) {
	// A side that waits for another's lock or port, or for an earlier benchmark, would
	// otherwise wait out the whole timeout.
	if t.group.Listed != nil && !t.inOrder && t.failure == "" {
		var all time.Duration
		for _, side := range t.Sides() {
			all += t.listed(side).Cost + expected
		}
		var cancel context.CancelFunc
		ctx, cancel = awake.WithTimeoutCause(ctx, leastPatience+stuckFactor*all, errStuck)
		defer cancel()
	}
	suspended := t.engine.Suspended()
	samples, errs := work(ctx)
	var stuck, failed bool
	for _, err := range errs {
		_, own := errors.AsType[*result.Outcome](err)
		switch {
		case errors.Is(err, errStuck):
			stuck = true
		case own:
			failed = true
		case err != nil:
			return nil, err
		}
	}
	switch {
	case t.engine.Suspended() != suspended, t.avoidConflict():
	case stuck:
		t.runInOrder("it waited far longer than when the sides ran one after another")
	case failed:
		t.absorb(errs)
	default:
		return samples, t.noteLoops(samples)
	}
	return nil, errDropped
}

// noteLoops takes in the samples' use of b.Loop. A function that reports results of its own
// must not pause. If it gave none when it was listed, for want of iterations, the trial starts again.
func (t *trial) noteLoops(samples []*result.Sample) error {
	for _, s := range samples {
		if s == nil {
			continue
		}
		t.Size.Loops = t.Size.Loops || s.Loop.Used
		if s.Loop.Reports && t.Size.Pauses {
			t.Size.Pauses = false
			t.restart("")
			return errDropped
		}
	}
	return nil
}

// absorb deals with the sides that gave an outcome in place of a sample.
func (t *trial) absorb(errs []error) {
	final := t.failure != "" || !t.Can.GoTest
	for side, err := range errs {
		outcome, ok := errors.AsType[*result.Outcome](err)
		switch {
		case !ok:
		case final:
			t.Benchmark.Outcomes[side] = *outcome
		default:
			t.retry(outcome.Reason)
		}
	}
}

// restart goes back to the pilot.
func (t *trial) restart(reason string) {
	t.forgetPilot()
	t.recount(reason)
	t.spent, t.Benchmark.Method = 0, ""
}

// avoidConflict starts again with the sides apart, if they have been found to get in
// each other's way. It reports whether it did.
func (t *trial) avoidConflict() bool {
	if t.apart || t.retrying || t.single() || t.group.Conflict == nil {
		return false
	}
	reason := t.group.Conflict(t.Benchmark)
	if reason != "" {
		t.apart = true
		t.restart(reason)
	}
	return t.apart
}

// runInOrder starts again with the sides apart, each after the benchmarks before this one.
func (t *trial) runInOrder(reason string) {
	t.apart, t.inOrder, t.retrying = true, true, false
	t.restart(reason)
}

// retry starts again as go test would run the benchmark. It may have failed, hung
// or skipped itself only at an iteration count that go test never picks, or
// because the other side held a port or a lock.
func (t *trial) retry(failure string) {
	t.restart("it failed when run in any other way")
	t.useGoTest(size.GoTestLength)
	t.retrying, t.failure = true, cmp.Or(failure, "no reason given")
	t.Benchmark.Unreached, t.Benchmark.Identical = false, false // whatever its source, it may not behave alike
}

func (t *trial) useGoTest(length time.Duration) {
	t.method, t.Size.Length = method.Turns{AsGoTest: true}, length
	t.Benchmark.Method = t.traits().Name
}

// tryAsGoTest is the pilot of a benchmark that finds its own count.
func (t *trial) tryAsGoTest(ctx context.Context) error {
	b := t.Benchmark
	before := slices.Clone(b.Outcomes)
	for _, side := range t.Order {
		b.Outcomes[side] = result.Outcome{State: result.Runs}
	}
	work := method.Work{Role: result.Pilot, Sample: t.request(t.nextLength())}
	if !t.worthSampling() {
		work.Role = result.Counted
	}
	_, err := t.method.Round(ctx, &t.Trial, work)
	failed := slices.DeleteFunc(slices.Clone(t.Order), func(side int) bool { return b.Outcomes[side].State == result.Runs })
	// It ran when it was listed, after others.
	mayDepend := slices.DeleteFunc(slices.Clone(failed), func(side int) bool { return !t.listed(side).Follows })
	switch {
	case err != nil && len(failed) == 0:
		b.Outcomes = before // it was cut short, and showed nothing
	case len(mayDepend) > 0 && !t.inOrder:
		for _, side := range mayDepend {
			b.Outcomes[side] = result.Outcome{State: result.Runs}
		}
		t.runInOrder("it fails unless the benchmarks before it have run")
	default:
		t.piloted = true
	}
	return err
}

func (t *trial) listed(side int) Listed {
	if t.group.Listed == nil {
		return Listed{}
	}
	return t.group.Listed(t.Benchmark, side)
}
