package method

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/tare/tare/internal/judge/stats"
	"github.com/tare/tare/internal/measure/size"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
	"github.com/tare/tare/internal/subject"
)

// A Machine is what the methods may use of the one that they run on.
type Machine struct {
	// Cores are those that a thread may be pinned to.
	Cores []int

	// FastCores are those of the fastest kind, where go test's busy thread would run.
	FastCores []int

	// ParallelCores are those of them that may each serve a benchmark at the same time.
	ParallelCores []int

	// ShortSlices says that the kernel heeds Request.Slice, so that a collector needs no core of its own.
	ShortSlices bool

	// Interleave makes the threads on a core change places often, until it is told to stop.
	Interleave func(core int) (stop func())

	// Occupy keeps the calling goroutine on a core, until it is released.
	Occupy func(core int) (release func())

	// Stolen returns how long a host has kept a core waiting so far.
	Stolen func(core int) time.Duration
}

// A Trial is the measurement of one benchmark, as far as a method sees it. The loop keeps it up to date.
type Trial struct {
	Loop
	Machine   Machine
	Can       subject.Capabilities
	Tolerance float64
	Benchmark *result.Benchmark
	Random    *rand.Rand

	Size        size.Plan
	Calibration []result.Round // the pilot's first and last, which differ in their counts
	Counted     []result.Round // since counting last began
	Long        []result.Round // that check those

	// Crowds says that a method was given up as Crowded.
	Crowds bool

	// Overhead is what the last counted round took besides its samples and checks. Linking is the
	// part of that which is the trial's share of a new layout.
	Overhead, Linking time.Duration

	// These are for the step under way.
	Order     []int
	Processes *Processes
}

// A Loop is what a method may ask of the sampling loop.
type Loop interface {
	// Sides returns those that still run the benchmark, the base first.
	Sides() []int

	// Attempt has the sides do some work, which should take each about the expected time and
	// returns samples and errors by side. The loop deals with a side that fails or is stuck,
	// and with a suspension. A method must hand any error from here back to it.
	Attempt(ctx context.Context, expected time.Duration, work func(context.Context) ([]*result.Sample, []error)) ([]*result.Sample, error)
}

// Heads returns the sides that are compared with the base.
func (t *Trial) Heads() []int { return t.Sides()[1:] }

// Change returns the logarithm of a head's time over the base's, so far.
func (t *Trial) Change(head int) float64 {
	return stats.LogRatio(result.Pairs(t.Counted, head, metric.Time)).Value
}

// The sides' paces come from the last roundsForPace counted rounds, or until then from the last pilotsForPace.
const roundsForPace, pilotsForPace = 16, 3

// logDurations returns, by side, the logarithm of how long its share of a sample should take,
// over how long the base takes for a whole one.
func (t *Trial) logDurations(shares []float64) []float64 {
	rounds := t.Counted[max(len(t.Counted)-roundsForPace, 0):]
	if len(rounds) == 0 {
		all := t.Benchmark.Rounds
		rounds = all[max(len(all)-pilotsForPace, 0):]
	}
	logs := make([]float64, len(t.Benchmark.Outcomes))
	for _, side := range t.Order {
		var ratios []float64
		for _, r := range rounds {
			if base, own := r.Samples[0], r.Samples[side]; base != nil && own != nil {
				ratios = append(ratios, math.Log(r.Pace(side)/r.Pace(0)))
			}
		}
		logs[side] = stats.Median(ratios)
		if shares != nil {
			logs[side] += math.Log(shares[side])
		}
	}
	return logs
}

// Record completes a round of the step under way, and adds it to the benchmark.
func (t *Trial) Record(r result.Round) result.Round {
	r.Layout, r.Order = t.Processes.Layout, t.Order
	t.Benchmark.Rounds = append(t.Benchmark.Rounds, r)
	return r
}

// Pilot takes a pilot round in turns. Where set-up is slow and no thread is watched, the
// sides run at once, since only their pace is wanted.
func (t *Trial) Pilot(ctx context.Context, request result.Request) (result.Round, error) {
	atOnce := !request.Watch && t.Size.Pace.SlowSetup()
	samples, err := t.run(ctx, atOnce, Work{Sample: request})
	if err != nil {
		return result.Round{}, err
	}
	return t.Record(result.Round{Role: result.Pilot, Method: result.Turns, Samples: samples}), nil
}

// warmUp has the sides do the warm-up of some work, and returns the rest of that.
func (t *Trial) warmUp(ctx context.Context, atOnce bool, w Work) (Work, error) {
	for _, request := range w.WarmUp {
		if _, err := t.run(ctx, atOnce, Work{Sample: request, Shares: w.Shares}); err != nil {
			return w, err
		}
	}
	w.WarmUp = nil
	return w, nil
}

// run has each side do the work whole, and returns the samples.
func (t *Trial) run(ctx context.Context, atOnce bool, w Work) ([]*result.Sample, error) {
	return t.Attempt(ctx, t.Size.Expect(w.requests()), func(ctx context.Context) ([]*result.Sample, []error) {
		return t.Processes.Run(ctx, t.Benchmark, t.Order, atOnce, w)
	})
}

func (w Work) requests() []result.Request { return append(slices.Clip(w.WarmUp), w.Sample) }

// clock returns the one that counts for the work's samples.
func (w Work) clock() result.Clock {
	if w.Sample.Pin {
		return result.ThreadClock
	}
	return result.WallClock
}

// forSide returns a request with a side's share of its iterations.
func (w Work) forSide(side int, r result.Request) result.Request {
	if w.Shares != nil {
		r.N = int(math.Ceil(float64(r.N) * w.Shares[side]))
	}
	return r
}

// Processes are one process for each side, all in the same layout.
type Processes struct {
	BySide []subject.Process // nil for a side that has nothing to run
	Layout int
	Core   int // for a method that is placed on one

	// Exclusive says that one must end before the next starts.
	Exclusive bool
}

// Each calls do for the sides, in order or all at once, and returns the errors by side.
func (p *Processes) Each(sides []int, atOnce bool, do func(side int) error) []error {
	errs := make([]error, len(p.BySide))
	var wg sync.WaitGroup
	for _, side := range sides {
		if atOnce {
			wg.Go(func() { errs[side] = do(side) })
		} else {
			errs[side] = do(side)
		}
	}
	wg.Wait()
	return errs
}

// Run has the sides do the work whole, and returns their samples and errors by side.
func (p *Processes) Run(ctx context.Context, b *result.Benchmark, sides []int, atOnce bool, w Work) ([]*result.Sample, []error) {
	samples := make([]*result.Sample, len(p.BySide))
	errs := p.Each(sides, atOnce && !p.Exclusive, func(side int) (err error) {
		if p.Exclusive {
			defer p.BySide[side].Close(ctx)
		}
		for _, request := range w.requests() {
			samples[side], err = subject.Run(ctx, p.BySide[side], b, w.forSide(side, request))
			if err != nil {
				return err
			}
		}
		return nil
	})
	return samples, errs
}

// Close ends the processes. They start anew if they are used again.
func (p *Processes) Close(ctx context.Context) {
	var wg sync.WaitGroup
	for _, process := range p.BySide {
		if process != nil {
			wg.Go(func() { process.Close(ctx) })
		}
	}
	wg.Wait()
}
