package measure

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/tare/tare/internal/judge/stats"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
)

const (
	// goTestLength is go test's own sample length: the one whose result tare
	// sets out to find, and so the longest that it needs.
	goTestLength = time.Second
	// mostIterations is go test's limit too.
	mostIterations = 1e9
	// stirredSlice is shorter than the pause between stirs, so that each stir
	// finds the running thread's time used up.
	stirredSlice = 600 * time.Microsecond
)

// A plan says how a benchmark's samples are taken.
type plan struct {
	method result.Method
	pace   pace
	length time.Duration // of a typical sample
	warm   bool          // a process runs the benchmark once before it counts

	// missed is the part of the wall time that the thread's clock did not see in
	// the pilot, and collects says that collections fall within a sample.
	missed   float64
	collects bool

	// light says that the sides hold too little data to crowd another core's out of
	// a cache, and writes that they write files. setAt is the start of the timer
	// at which they wait for each other: the last one, after any set-up.
	light, writes bool
	setAt         int

	// loops says that the benchmark uses b.Loop.
	loops bool

	// goTest is the size of a long round, once one has been taken. With full, the
	// counted ones have that size too.
	goTest goTestRun
	full   bool

	disputed bool // every long round so far has disagreed with the short ones
}

// request returns the request for a sample of about the given length.
func (t *trial) request(length time.Duration) result.Request {
	r := result.Request{N: t.Iterations, Procs: t.bench.Procs}
	if t.plan.method == result.GoTest {
		r.Length = length
		return r
	}
	if r.N == 0 {
		r.N = t.plan.pace.iterations(length)
	}
	r.Expect = time.Duration(float64(r.N) * t.plan.pace.op)
	return r
}

// round takes a counted round, and those that check it.
func (t *trial) round(ctx context.Context, c *crew) error {
	t.shuffle()
	warmUp, request := t.nextRequests()
	// The first round cannot know whether it will be repeated.
	request.Pause = t.mayPause() && t.plan.method == result.Shared && (len(t.counted) == 0 || t.sharingInDoubt())
	counted, err := t.warmAndTake(ctx, c, result.Counted, warmUp, &request)
	if err != nil {
		return err
	}
	t.counted = append(t.counted, counted)
	t.plan.pace.refine(counted)

	// A call that could have paused and did not would be repeated cold.
	ended := t.plan.loops && t.mayPause() && !request.Pause
	if t.sharingInDoubt() && !ended {
		if err := t.repeatAlone(ctx, c, counted, request); err != nil {
			return err
		}
	}
	if why := t.checkSharing(); why != "" {
		t.useTurns(why)
		return nil
	}
	t.checkLength()
	return nil
}

// nextRequests returns the requests for a counted sample.
func (t *trial) nextRequests() (warmUp []result.Request, sample result.Request) {
	if t.plan.full {
		// Counts vary a little, so that none falls in step with a cost that comes every so many.
		const spread = 0.25
		return t.goTestRequests(1 + spread*t.random.Float64())
	}
	sample = t.request(t.nextLength())
	return t.warmUp(sample), sample
}

// mayPause reports whether a function that uses b.Loop may give several samples in one call.
// With a fixed count it may not, since its input may last for no more.
func (t *trial) mayPause() bool { return !t.reports && t.Iterations == 0 }

// warmAndTake takes a round by the plan's method, and completes the request for that.
func (t *trial) warmAndTake(ctx context.Context, c *crew, role result.Role, warmUp []result.Request, request *result.Request) (result.Round, error) {
	if t.plan.method != result.Shared {
		return t.take(ctx, c, role, t.plan.method, append(warmUp, *request)...)
	}
	request.Watch, request.Pin, request.Core = true, true, c.core
	request.Collects = t.plan.collects
	// Warming up apart lets the samples themselves start together.
	for _, r := range warmUp {
		r.Watch, r.Collects = true, t.plan.collects
		if _, err := t.sample(ctx, c, manner{together: true, shares: t.shares(role)}, r); err != nil {
			return result.Round{}, err
		}
	}
	return t.take(ctx, c, role, result.Shared, *request)
}

// sample runs the requests on every side, in the current order, and returns the samples from the last.
func (t *trial) sample(ctx context.Context, c *crew, how manner, requests ...result.Request) (samples []*result.Sample, err error) {
	var expected time.Duration
	for _, r := range requests {
		expected += r.Length + time.Duration(float64(r.N)*(t.plan.pace.op+t.plan.pace.untimed))
	}
	err = t.attempt(ctx, expected, func(ctx context.Context) (errs []error) {
		samples, errs = c.sample(ctx, t.bench, t.order, how, requests...)
		return errs
	})
	if err != nil {
		return nil, err
	}
	for _, side := range t.order {
		loop := samples[side].Loop
		t.plan.loops = t.plan.loops || loop.Used
		// It gave none when it was listed, perhaps for want of iterations.
		if loop.Reports && t.mayPause() {
			t.reports = true
			t.restart("")
			return nil, errDropped
		}
	}
	return samples, nil
}

// warmUp returns a run, if any is wanted, that fills caches, grows the heap and does whatever
// the benchmark does only once, as go test's search for an iteration count does.
func (t *trial) warmUp(sample result.Request) []result.Request {
	if !t.plan.warm || t.plan.loops && !t.mayPause() {
		return nil
	}
	n := min(sample.N, t.plan.pace.iterations(t.shortLength()))
	if t.Iterations > 0 {
		n = 1 // all that go test does for a fixed count
	}
	return []result.Request{{N: max(n/4, 1), Procs: sample.Procs, Pause: true}}
}

// shuffle sets the order of the sides for the next round.
func (t *trial) shuffle() {
	var earlier [][]int
	for _, r := range t.counted {
		earlier = append(earlier, r.Order)
	}
	t.order = Order(t.random, t.sides(), earlier)
}

// take runs the requests on every side, in the current order, and records the
// samples from the last as a round.
func (t *trial) take(ctx context.Context, c *crew, role result.Role, method result.Method, requests ...result.Request) (result.Round, error) {
	last := &requests[len(requests)-1]
	how := manner{together: role == result.Pilot && !last.Watch && t.plan.pace.slowSetup()}
	how.shares = t.shares(role)
	if method == result.Shared {
		how.together, how.nice, how.patience = true, t.handicaps(how.shares), time.Second+2*t.plan.pace.setup
		last.Collects, last.SetAt = t.plan.collects, t.plan.setAt
		// Changing places often cancels more of the machine's noise, and keeps a
		// collection from waiting milliseconds for the benchmark's thread. But each
		// change costs a side what it had in the core's caches.
		if t.plan.collects || t.plan.light {
			last.Slice = stirredSlice
			defer t.Stir(last.Core)()
		}
	}
	stolen := func() time.Duration {
		if t.Stolen == nil || role != result.Long || !last.Pin {
			return 0
		}
		return t.Stolen(last.Core)
	}
	before := stolen()
	samples, err := t.sample(ctx, c, how, requests...)
	if c.waitedInVain.Swap(false) {
		t.plan.setAt = 1
	}
	if err != nil {
		return result.Round{}, err
	}
	round := result.Round{Role: role, Method: method, Layout: c.layout, Order: t.order, Samples: samples, Stolen: stolen() - before}
	if last.Pin {
		round.Clock = result.ThreadClock
	}
	t.bench.Rounds = append(t.bench.Rounds, round)
	return round, nil
}

// handicaps returns, by side, the steps of niceness that make all sides of a shared
// round end at about the same time. A slower side would otherwise run on alone,
// and meet changes in the machine's speed that the others did not.
func (t *trial) handicaps(shares []float64) []int {
	const step, most = 1.25, 10
	rounds := t.counted
	if len(rounds) == 0 {
		rounds = t.bench.Rounds[max(len(t.bench.Rounds)-3, 0):]
	}
	logs := make([]float64, len(t.bench.Outcomes))
	for _, side := range t.order {
		base, own := result.Pairs(rounds, side, metric.Time)
		for i := range own {
			own[i] = math.Log(own[i] / base[i])
		}
		logs[side] = stats.Median(own)
		if shares != nil {
			logs[side] += math.Log(shares[side])
		}
	}
	nice := make([]int, len(logs))
	for _, side := range t.order {
		if steps := (slices.Max(logs) - logs[side]) / math.Log(step); steps > 0.6 {
			nice[side] = int(math.Round(min(steps, most)))
		}
	}
	return nice
}

// useTurns falls back to the method that is always right.
func (t *trial) useTurns(why string) {
	p := t.plan
	p.method = result.Turns
	t.replan(p, why)
}
