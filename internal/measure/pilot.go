package measure

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
)

// shortLength returns the length of a sample where nothing calls for more. Short
// samples buy the most processes and layouts, which is where most variance lies.
// A large budget goes to longer samples, not to hundreds of links.
func (o Options) shortLength() time.Duration {
	return max(min(40*time.Millisecond, o.Budget/50), o.Budget/400, time.Millisecond)
}

// longLength returns the most that samples are lengthened to on the pilot's word.
func (o Options) longLength() time.Duration {
	return max(min(goTestLength/2, o.Budget/6), min(goTestLength, o.Budget/20))
}

// Estimate returns about the least and the most time that a benchmark will take
// on the given number of sides, if running it for one iteration takes cost, of
// which timed is measured. If even its first rounds would overrun the budget,
// feasible is false.
func (o Options) Estimate(cost, timed time.Duration, sides int) (least, most time.Duration, feasible bool) {
	const pilotRuns, firstRounds = 3, 8
	n := time.Duration(sides)
	sample := max(o.Length, o.shortLength()) + cost
	if o.Iterations > 0 {
		sample = cost + timed*time.Duration(o.Iterations-1)
	}
	least = n * (pilotRuns*cost + o.goTestGoal()*6/5 + time.Duration(max(firstRounds, o.Count))*sample*3/2)
	limit := max(o.Budget, o.Stretch)
	if o.Count == 0 {
		least = min(least, limit)
	}
	return least, max(least, o.Budget), o.Count > 0 || 2*n*cost <= limit
}

// A pace is how a benchmark's time grows with its iterations, averaged over the sides.
type pace struct {
	op      float64       // timed nanoseconds for each iteration
	untimed float64       // and those with the timer stopped
	fixed   time.Duration // timed whatever the count: set-up without a ResetTimer
	setup   time.Duration // untimed whatever the count
}

// untimedAllowance is how many times its length a sample may spend untimed.
const untimedAllowance = 4

// iterations returns the count that fills length, or as much of it as the
// untimed work in between allows.
func (p pace) iterations(length time.Duration) int {
	n := float64(length-p.fixed) / p.op
	if p.untimed > 0 {
		n = min(n, float64(max(untimedAllowance*length, p.setup))/p.untimed)
	}
	if !(n < mostIterations) {
		return mostIterations
	}
	return max(int(n+0.5), 1)
}

// refine moves the pace toward what a round showed, in case the pilot met the
// machine at a bad moment.
func (p *pace) refine(r result.Round) {
	var op float64
	for _, side := range r.Order {
		seconds, _ := r.Value(side, metric.Time)
		op += seconds * 1e9 / float64(len(r.Order))
	}
	if s := r.Samples[r.Order[0]]; op > 0 && p.fixed < s.Wall/10 && !slices.Contains(s.Reported, metric.Time) && !s.Truncated {
		p.op += (op - p.op) / 3
	}
}

// slowSetup reports whether it pays to let the sides do pilot runs at once.
func (p pace) slowSetup() bool { return p.setup > 50*time.Millisecond }

// pilot finds the benchmark's pace and chooses its method.
func (t *trial) pilot(ctx context.Context, c *crew) error {
	t.shuffle()
	if t.retrying {
		return t.tryAsGoTest(ctx, c)
	}
	if t.inOrder && t.group.Plain {
		// The benchmarks before it would get its count, so all must find their own.
		t.replan(plan{method: result.GoTest, length: max(t.Length, t.shortLength())}, "")
		return t.tryAsGoTest(ctx, c)
	}
	err := t.choosePlan(ctx, c)
	t.piloted = err == nil
	return err
}

func (t *trial) choosePlan(ctx context.Context, c *crew) error {
	cold, warm, last, err := t.calibrate(ctx, c)
	if err != nil {
		return err
	}
	p := &t.plan
	// A cost that go test spreads over a second must not loom larger here.
	p.length = max(t.shortLength(), min(50*p.pace.fixed, goTestLength), min(p.pace.setup/4, t.longLength()))
	p.length = max(p.length, min(collectorLength(last), t.longLength()/2))
	if _, timesLaps := last.Samples[last.Order[0]].Value(metric.Percentile(50)); timesLaps {
		const laps = 150 // of which the shortest sample still has the hundred that a p99 needs
		p.length = max(p.length, min(time.Duration(laps*p.pace.op), goTestLength))
	}
	if t.single() {
		p.length = max(p.length, t.singleLength(last.Samples[0]))
	}
	if t.Length > 0 {
		p.length = t.Length
	}
	p.warm = needsWarmUp(cold, warm, p.length)
	p.method = result.Turns

	request := t.request(p.length)
	starved := t.Iterations == 0 && request.Expect < (p.length-p.pace.fixed)/2 && p.pace.untimed > untimedAllowance*p.pace.op
	switch {
	case starved:
		t.warn(fmt.Sprintf("it spends %.0f times as long with its timer stopped as running, so samples end at the wall-time budget with few iterations", p.pace.untimed/p.pace.op),
			"prepare the inputs before the loop, or time a batch of operations between StopTimer and StartTimer")
	case t.group.Batched && t.Iterations == 0 && p.pace.op < float64(10*time.Microsecond):
		p.method, p.warm = result.GoTest, false
	}

	if !t.worthSampling() || t.bench.Identical {
		t.bench.Method = p.method
		_, err := t.take(ctx, c, result.Counted, p.method, t.request(p.length))
		return err
	}
	if !t.apart {
		t.bench.Why = t.group.NoSharing
	}
	if t.bench.Why == "" && !t.single() {
		why, err := t.classify(ctx, c, cold, last)
		if err != nil {
			return err
		}
		t.bench.Why = why
		if why == "" {
			p.method = result.Shared
		}
	}
	t.bench.Method = p.method
	return nil
}

// calibrate runs the benchmark at growing counts until its pace is clear. It
// returns the first run, a second of one iteration, and the last.
func (t *trial) calibrate(ctx context.Context, c *crew) (cold, warm, last result.Round, err error) {
	run := func(n int) (result.Round, error) {
		return t.take(ctx, c, result.Pilot, result.Turns, t.pilotRequest(n))
	}
	if cold, err = run(1); err != nil {
		return cold, cold, cold, err
	}
	p := &t.plan.pace
	first, setup := meanTimes(cold)
	*p = pace{op: float64(first), setup: setup}
	if first >= max(goTestLength, t.Length) {
		return cold, cold, cold, nil // where go test would stop too
	}
	if warm, err = run(1); err != nil {
		return cold, cold, cold, err
	}
	if err = t.checkOrder(ctx, c); err != nil {
		return cold, cold, cold, err
	}
	first, setup = meanTimes(warm)
	*p = pace{op: float64(first), setup: setup}
	if t.plan.loops && t.mayPause() {
		_, p.setup = meanTimes(cold) // a call that goes on has none, but each round has a new call
	}

	last = warm
	target := t.shortLength() / 6
	for n := 1; n < mostIterations; {
		// Aim for a run in which the iterations outweigh any fixed cost.
		aim := p.iterations(max(target, first)*3/2 + p.fixed)
		n = min(max(aim, 3*n), 100*n, mostIterations)
		if t.Iterations > 0 {
			n = t.Iterations
		}
		if n == 1 {
			break
		}
		if last, err = run(n); err != nil {
			break
		}
		timed, untimed := meanTimes(last)
		grown := max(timed-first, first/20, 1)
		p.op = float64(grown) / float64(n-1)
		p.untimed = float64(max(untimed-setup, 0)) / float64(n-1)
		p.fixed = 0
		if float64(first) > 5*p.op {
			p.fixed = first
		} else {
			p.op = float64(timed) / float64(n)
		}
		if grown >= max(target, first) || timed >= goTestLength || untimed-setup >= max(untimedAllowance*target, setup/2) || t.Iterations > 0 {
			break
		}
	}
	return cold, warm, last, err
}

func (t *trial) pilotRequest(n int) result.Request {
	return result.Request{N: n, Procs: t.bench.Procs, Pause: t.mayPause()}
}

// meanTimes returns how long the samples of r took with the timer on, and with it off.
func meanTimes(r result.Round) (timed, untimed time.Duration) {
	for _, side := range r.Order {
		s := r.Samples[side]
		wall := s.Wall
		if _, ok := s.Value(metric.Time); !ok && wall == 0 {
			wall = s.Total // it hides its time
		}
		timed += wall
		untimed += max(s.Total-wall, 0)
	}
	sides := time.Duration(len(r.Order))
	return max(timed/sides, 1), untimed / sides
}

// smallHeap is the largest heap goal, in bytes, whose collections are too cheap
// for one more or less to matter. The runtime's least goal is 4 MiB.
const smallHeap = 8 << 20

// collectorPeriod returns about how long s would run between two collections.
func collectorPeriod(s *result.Sample) time.Duration {
	allocated := s.Values[metric.Bytes] * float64(s.N)
	periods := float64(s.HeapGoal/2) / allocated
	if !(periods*float64(s.Wall) < float64(time.Hour)) || s.HeapGoal == 0 {
		return time.Hour
	}
	return time.Duration(periods * float64(s.Wall))
}

// collectorLength returns the length that holds several collections of a large
// heap. Package testing collects before each sample, so a short one gets a free ride.
func collectorLength(r result.Round) (length time.Duration) {
	for _, side := range r.Order {
		if s := r.Samples[side]; s.HeapGoal > smallHeap && collectorPeriod(s) < goTestLength {
			length = max(length, 8*collectorPeriod(s))
		}
	}
	return length
}

// needsWarmUp reports whether a fresh process should run the benchmark once
// before the run that counts: always, unless that is slow and changes nothing.
func needsWarmUp(cold, warm result.Round, length time.Duration) bool {
	for _, side := range cold.Order {
		c, w := cold.Samples[side], warm.Samples[side]
		if c.Truncated {
			return false // every sample is a fresh process, which warms itself up
		}
		if w.Total < 100*time.Millisecond ||
			c.Wall-w.Wall > max(w.Wall/5, length/50) ||
			c.Values[metric.Bytes] > 1.01*w.Values[metric.Bytes]+1024 {
			return true
		}
	}
	return false
}
