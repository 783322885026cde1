package inspect

import (
	"context"
	"errors"
	"math"
	"os"
	"time"

	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/sys/awake"
	"github.com/tare/tare/internal/sys/procfs"
)

// What can end a trial before it has seen enough.
var (
	errTime   = errors.New("out of time")
	errMemory = errors.New("out of memory")
)

const (
	mostIterations = 1_000_000_000         // as in package testing
	telling        = 5 * time.Millisecond  // the least work whose time means something
	enough         = 40 * time.Millisecond // more would tell no more
	fewestRuns     = 3                     // one step may be a cache that is outgrown; a trend takes two
	manyIterations = 64                    // from here on, the operations would show beside a fixed cost
)

// A trial runs one benchmark at growing iteration counts, within a time and a memory
// cap, and looks for symptoms.
type trial struct {
	// record runs the benchmark once, in a fresh process.
	record func(context.Context, result.Recording) (*result.Sample, error)

	cycle    func() float64 // of the processor, in seconds
	time     time.Duration
	memory   int64
	sizedByN bool // its memory is meant to grow with the count

	runs    []*result.Sample // by count
	reached int              // the last count that was tried
}

// run returns the symptoms that held on repetition. If it could not see enough to
// clear the benchmark, it also says why.
func (t *trial) run(ctx context.Context) ([]result.Diagnostic, error) {
	ctx, cancel := awake.WithTimeoutCause(ctx, t.time, errTime)
	defer cancel()
	// Some of the time is kept for repeating what looks wrong.
	raising, stop := awake.WithTimeoutCause(ctx, t.time*2/3, errTime)
	defer stop()
	stopped := t.raiseCount(raising)
	if len(t.runs) == 0 {
		return nil, stopped
	}
	var symptoms []result.Diagnostic
	for _, check := range []func(context.Context) (*result.Diagnostic, error){t.checkEmpty, t.checkCost, t.checkMemory, t.checkGoroutines} {
		if s, err := check(ctx); s != nil {
			symptoms = append(symptoms, *s)
		} else if stopped == nil {
			stopped = err
		}
	}
	return symptoms, stopped
}

// raiseCount raises the count for as long as the next run is likely to fit.
func (t *trial) raiseCount(ctx context.Context) error {
	for n := 1; ; {
		t.reached = n
		s, err := t.sample(ctx, result.Recording{N: n})
		if errors.Is(err, errTime) && len(t.runs) >= fewestRuns && work(t.top()) >= telling {
			return nil // the machine is busy, and what there is will do
		} else if err != nil {
			return err
		}
		t.runs = append(t.runs, s)
		var full error
		n, full = t.next()
		if n == 0 && len(t.runs) < fewestRuns {
			return full
		} else if n == 0 {
			return nil
		}
	}
}

// sample makes one run. Its limit on memory is for the benchmark whose appetite jumps:
// steady growth is foreseen, and never let start.
func (t *trial) sample(ctx context.Context, r result.Recording) (*result.Sample, error) {
	ctx, cancel := withMemoryLimit(ctx, t.memory)
	defer cancel()
	s, err := t.record(ctx, r)
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return s, err
}

// withMemoryLimit returns a context that ends with errMemory once the processes that
// tare has started outgrow limit. Only Linux tells; elsewhere the forecast alone holds a run within its cap.
func withMemoryLimit(ctx context.Context, limit int64) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	go func() {
		family := procfs.Family{Root: procfs.Root(), PID: os.Getpid()}
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(10 * time.Millisecond):
			}
			var resident uint64
			for _, p := range family.Descendants() {
				resident += p.Resident
			}
			if resident > uint64(limit) {
				cancel(errMemory)
			}
		}
	}()
	return ctx, func() { cancel(nil) }
}

// next returns the count to try next, or 0 and the cap that forbids one, if any.
func (t *trial) next() (int, error) {
	last := t.top()
	// Work that is left behind is on no clock, so no forecast could hold more of it.
	if last.N >= mostIterations || len(t.runs) >= fewestRuns && (leftWork(last) || t.seenEnough()) {
		return 0, nil
	}
	// Counts creep while they are small, since the cost may be exponential in them.
	// Then they leap, until a run is long enough for its time to mean something.
	factor := 4.0
	switch {
	case t.fixedCost():
		factor = 16
	case last.N < 16:
	case last.N < manyIterations && work(last) < enough:
		factor = 2
	case work(last) < enough/1024:
		factor = 16
	}
	factor = min(factor, mostIterations/float64(last.N))
	err := t.fits(factor)
	if err != nil && len(t.runs) < fewestRuns {
		factor = 2
		err = t.fits(factor)
	}
	if err != nil {
		return 0, err
	}
	return int(math.Round(float64(last.N) * factor)), nil
}

// seenEnough reports whether the last run was long, and shows no trend that a longer one might confirm.
func (t *trial) seenEnough() bool {
	return work(t.top()) >= enough && !t.fixedCost() && !t.costMayRise() && !t.heapMayGrow()
}

// fits returns the cap that a run at factor times the last count would break, if any.
// One run may have a quarter of the time.
func (t *trial) fits(factor float64) error {
	if t.forecast(factor, func(s *result.Sample) float64 { return float64(max(s.PeakMemory, s.HeapGoal)) }) > float64(t.memory) {
		return errMemory
	}
	for _, clock := range []func(*result.Sample) time.Duration{work, busy} {
		if clock(t.top()) >= telling/5 &&
			t.forecast(factor, func(s *result.Sample) float64 { return clock(s).Seconds() }) > t.time.Seconds()/4 {
			return errTime
		}
	}
	return nil
}

// forecast returns what a measure would come to at factor times the last count. What
// it gained in the last step is taken to grow as a power, and at least in proportion.
func (t *trial) forecast(factor float64, measure func(*result.Sample) float64) float64 {
	before, last := measure(t.previous()), measure(t.top())
	if before <= 0 || last <= before {
		return last
	}
	step := float64(t.top().N) / float64(t.previous().N)
	linear := last + (last-before)*(factor-1)*step/(step-1)
	return max(linear, last*math.Pow(factor, math.Log(last/before)/math.Log(step)))
}

// work returns the timed part of a run, less any wait for a core. Other processes can
// stretch the wall clock but not the CPU clock; a benchmark's own parallel work can do
// the reverse.
func work(s *result.Sample) time.Duration {
	if s.CPU > 0 && s.CPU > s.Wall/50 {
		return min(s.Wall, s.CPU)
	}
	return s.Wall // it mostly sleeps, or the CPU clock is too coarse
}

// busy returns the whole of a run, timed or not, less waits for a core while timed.
func busy(s *result.Sample) time.Duration { return s.Total - s.Wall + work(s) }
