package measure

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/tare/tare/internal/measure/method"
	"github.com/tare/tare/internal/measure/size"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
)

// pilot finds the benchmark's pace, and chooses the size of its samples and its method.
func (t *trial) pilot(ctx context.Context) error {
	t.shuffle()
	if t.inOrder && t.Can.Plain && !t.retrying {
		// The benchmarks before it would get its count, so all must find their own.
		t.useGoTest(max(t.Length, t.Size.Short))
	}
	if t.traits().OwnCount {
		return t.tryAsGoTest(ctx)
	}
	if !t.group.Sized {
		if err := t.chooseSize(ctx); err != nil {
			return err
		}
	}
	err := t.chooseMethod(ctx)
	t.piloted = err == nil
	return err
}

const (
	// A sample lasts fixedDilution times its timed set-up, so that a cost that go test spreads
	// over a second looms little larger here, and at least its untimed set-up over setupDivisor.
	fixedDilution = 50
	setupDivisor  = 4

	// Of a sample with tailLaps, the shortest variation still has the hundred that a p99 needs.
	tailLaps = 150

	// A sample holds sampleCollections of a large heap. Package testing collects before
	// each, so a shorter one would pay too little for its garbage.
	sampleCollections = 8
)

// chooseSize calibrates the benchmark, and sets the length of its samples.
func (t *trial) chooseSize(ctx context.Context) error {
	c, err := t.calibrate(ctx)
	if err != nil {
		return err
	}
	t.Calibration = []result.Round{c.cold, c.last}
	pace, long := t.Size.Pace, t.Size.Long
	length := max(t.Size.Short, min(fixedDilution*pace.Fixed, size.GoTestLength), min(pace.Setup/setupDivisor, long))
	for _, side := range c.last.Order {
		s := c.last.Samples[side]
		switch period := size.CollectorPeriod(s); {
		case period >= size.GoTestLength:
		case s.HeapGoal > size.SmallHeap:
			length = max(length, min(sampleCollections*period, long/2))
		default:
			t.Size.Collects = true
		}
	}
	if _, timesLaps := c.last.Value(c.last.Order[0], metric.Percentile(50)); timesLaps {
		length = max(length, min(time.Duration(tailLaps*pace.Op), size.GoTestLength))
	}
	if t.single() {
		length = max(length, t.singleLength(c.last.Samples[0]))
	}
	if t.Length > 0 {
		length = t.Length
	}
	t.Size.Length, t.warm = length, c.needsWarmUp(length)
	t.Size.Checked = t.needsLongRounds()
	_, firstSetup := meanTimes(c.cold)
	t.Size.SlowWarmUp = size.Pace{Setup: firstSetup}.SlowSetup()
	return nil
}

// mostBatchedOp is the operation under which handing out batches of the wrong size shows in its time.
const mostBatchedOp = 10 * time.Microsecond

// chooseMethod takes the first that is sound.
func (t *trial) chooseMethod(ctx context.Context) error {
	b := t.Benchmark
	switch {
	case t.group.Sized || t.Iterations > 0:
	case t.mostlyUntimed():
		b.Warn("mostly-untimed",
			fmt.Sprintf("it spends %.0f times as long with its timer stopped as running, so samples end at the wall-time budget with few iterations",
				t.Size.Pace.Untimed/t.Size.Pace.Op),
			"prepare the inputs before the loop, or time a batch of operations between StopTimer and StartTimer")
	case t.Can.Batched && t.Size.Pace.Op < float64(mostBatchedOp):
		t.method, t.warm = method.Turns{AsGoTest: true}, false
	}
	b.Method = t.traits().Name

	if !t.worthSampling() || b.Unreached {
		// One round gives its values, and there is nothing to compare.
		_, err := t.method.Round(ctx, &t.Trial, method.Work{Role: result.Counted, Sample: t.request(t.Size.Length)})
		return err
	}
	if !t.apart {
		b.Why = t.Can.Lacks
	}
	if !t.apart && !t.single() {
		t.untried = method.Candidates(t.Can)
	}
	if t.earlier != nil && t.earlier.Method != "" {
		t.untried = slices.DeleteFunc(t.untried, func(m method.Method) bool { return m.Traits(&t.Trial).Name != t.earlier.Method })
	}
	return t.tryCandidates(ctx)
}

// tryCandidates takes the first of the untried methods that is sound, if any is.
func (t *trial) tryCandidates(ctx context.Context) error {
	for len(t.untried) > 0 {
		candidate := t.untried[0]
		unsound, err := candidate.Try(ctx, &t.Trial)
		if err != nil {
			return err
		}
		t.untried = t.untried[1:]
		if unsound == "" {
			t.method, t.choosing = candidate, false
			t.Benchmark.Method = t.traits().Name
			return nil
		}
		t.Benchmark.Why = unsound
	}
	// Samples that set themselves up are best taken with no other side alive.
	t.apart, t.choosing = t.apart || t.group.Sized, false
	return nil
}

// mostlyUntimed reports whether the work with the timer stopped cuts a sample to under half its length.
func (t *trial) mostlyUntimed() bool {
	pace, length := t.Size.Pace, t.Size.Length
	return t.Size.Request(length).Expect < (length-pace.Fixed)/2 && pace.Untimed > size.UntimedAllowance*pace.Op
}
