package method

import (
	"context"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/subject"
)

// SharedCore runs the sides at once with their benchmark threads pinned to one core, and
// charges each its own thread's CPU time. It is sound for a benchmark whose wall time is the
// CPU time of one thread, and whose speed does not depend on having the core to itself.
// The pilot tests the first (shared_pilot.go), and the rounds go on testing both
// (shared_check.go, shared_alone.go).
type SharedCore struct {
	// missed is the part of the wall time that the thread's clock did not see in the pilot.
	missed float64

	collects bool // collections fall within a sample
	small    bool // the sides hold too little data to crowd another core's out of a cache
	writes   bool // they write files

	// startAt is the start of the timer at which the sides wait for each other: the last
	// one, after any set-up.
	startAt int

	last      Work     // of the last counted round
	repeats   []repeat // of counted rounds, with each side alone
	confirmed bool     // by those
}

func (m *SharedCore) Traits(t *Trial) Traits {
	traits := Traits{Name: result.Shared, Placement: OneCore, Steady: true, Missed: m.missed}
	cores, parallel := len(t.Machine.Cores), len(t.Machine.ParallelCores)
	collectorRuns := !m.collects || t.Machine.ShortSlices || cores > parallel
	// A benchmark that writes files might write another's.
	if parallel > 1 && m.small && !m.writes && collectorRuns {
		traits.Placement = BesideOthers
	}
	return traits
}

// interleavedSlice is shorter than the pause between the wake-ups of Machine.Interleave,
// so that each finds the running thread's time used up.
const interleavedSlice = 600 * time.Microsecond

func (m *SharedCore) Round(ctx context.Context, t *Trial, w Work) (result.Round, error) {
	core := t.Processes.Core
	w.Sample.Watch, w.Sample.Pin, w.Sample.Core, w.Sample.Collects = true, true, core, m.collects
	if w.Role == result.Counted {
		// The first round cannot know whether it will be repeated.
		w.Sample.Pause = t.Size.Pauses && (len(t.Counted) == 0 || m.inDoubt(t))
		m.last = Work{Role: result.Alone, Sample: w.Sample, Shares: w.Shares}
		// A repeat has no set-up to outweigh.
		if usual := t.Size.Request(t.Size.Length); t.Size.Checked && w.Sample.N > 2*usual.N {
			m.last.Sample.N, m.last.Sample.Expect = usual.N, usual.Expect
		}
	}
	// Warming up first lets the samples themselves start together.
	for _, request := range w.WarmUp {
		request.Watch, request.Collects = true, m.collects
		if _, err := t.run(ctx, true, Work{Sample: request, Shares: w.Shares}); err != nil {
			return result.Round{}, err
		}
	}
	// Changing places often cancels more of the machine's noise, and keeps a collection from
	// waiting milliseconds for the benchmark's thread. But each change costs a side what it
	// had in the core's caches.
	if m.collects || m.small {
		w.Sample.Slice = interleavedSlice
		defer t.Machine.Interleave(core)()
	}
	stolen := func() time.Duration {
		if w.Role != result.Long {
			return 0
		}
		return t.Machine.Stolen(core)
	}
	before := stolen()
	samples, err := t.Attempt(ctx, t.Size.Expect([]result.Request{w.Sample}), func(ctx context.Context) ([]*result.Sample, []error) {
		return m.runTogether(ctx, t, w)
	})
	if err != nil {
		return result.Round{}, err
	}
	round := result.Round{Role: w.Role, Method: result.Shared, Clock: result.ThreadClock, Samples: samples, Stolen: stolen() - before}
	return t.Record(round), nil
}

// runTogether takes the samples, with their timers starting at the same moment.
func (m *SharedCore) runTogether(ctx context.Context, t *Trial, w Work) ([]*result.Sample, []error) {
	// The others may be waiting for a lock that a side took in its set-up.
	patience := time.Second + 2*t.Size.Pace.Setup
	nice := niceness(t, w.Shares)
	samples := make([]*result.Sample, len(t.Processes.BySide))
	var arrivals atomic.Int32
	var waitedInVain atomic.Bool
	all := make(chan struct{})
	errs := t.Processes.Each(t.Order, true, func(side int) (err error) {
		arrive := sync.OnceFunc(func() {
			if int(arrivals.Add(1)) == len(t.Order) {
				close(all)
			}
		})
		// A side that ends before its timer starts must not keep the others waiting.
		defer arrive()
		request := w.forSide(side, w.Sample)
		request.Nice, request.SetAt = nice[side], m.startAt
		request.Set = func() {
			arrive()
			select {
			case <-all:
			case <-time.After(patience):
				waitedInVain.Store(true)
			}
		}
		samples[side], err = subject.Run(ctx, t.Processes.BySide[side], t.Benchmark, request)
		return err
	})
	if waitedInVain.Load() {
		m.startAt = 1
	}
	return samples, errs
}

const (
	// niceFactor is what one step of nice(2) does to a thread's share of a core.
	niceFactor = 1.25
	// mostNice leaves a side about a tenth of the core, so that it is still interleaved.
	mostNice = 10
	// leastSteps keeps noise from making one of two equal sides nicer.
	leastSteps = 0.6
)

// niceness returns, by side, the steps of nice(2) that make all end at about the same time. A
// slower side would otherwise run on alone, and meet swings of the machine that the others did not.
func niceness(t *Trial, shares []float64) []int {
	logs := t.logDurations(shares)
	nice := make([]int, len(logs))
	for _, side := range t.Order {
		steps := (slices.Max(logs) - logs[side]) / math.Log(niceFactor)
		if steps > leastSteps {
			nice[side] = int(math.Round(min(steps, mostNice)))
		}
	}
	return nice
}
