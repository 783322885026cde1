package measure

import (
	"cmp"
	"slices"
	"time"

	"github.com/tare/tare/internal/judge/stats"
	"github.com/tare/tare/internal/measure/method"
	"github.com/tare/tare/internal/measure/size"
	"github.com/tare/tare/internal/result"
)

// A goTestRun is the iterations that go test would run by default. A cost that it meets,
// however seldom, is part of what tare must report.
type goTestRun struct {
	ramp int // in its search for a count, for the fastest side
	n    int // in the run that it reports

	// shares is the part of those that each side would run, being slower.
	shares []float64

	// cold leaves out the warm-up of a b.Loop, as go test does.
	cold bool
}

// goTestGoal returns go test's goal of one second, or less if the user's budget is very small.
func (o Options) goTestGoal() time.Duration { return min(size.GoTestLength, o.Budget/2) }

// GoTestCount returns the iterations that go test would run of a benchmark with the given pace.
func (o Options) GoTestCount(each time.Duration) int {
	if o.Iterations > 0 {
		return o.Iterations
	}
	return size.Pace{Op: float64(max(each, 1))}.Iterations(overshoot(cmp.Or(o.Length, o.goTestGoal())))
}

// overshoot returns what package testing aims at, to be sure of reaching its goal.
func overshoot(goal time.Duration) time.Duration { return goal + goal/5 }

// alikePaces is the ratio within which sides get the same count, so that a cost
// that both have does not fall within one's count alone.
const alikePaces = 1.5

// sizeGoTest works out go test's counts from the rounds so far.
func (t *trial) sizeGoTest() goTestRun {
	paces := make([]float64, len(t.Benchmark.Outcomes))
	var running []float64
	for _, side := range t.Sides() {
		paces[side] = stats.Median(result.Each(t.Counted, func(r result.Round) float64 { return ownTime(r.Samples[side]) }))
		running = append(running, paces[side])
	}
	fastest := slices.Min(running)
	pace := t.Size.Pace
	run := goTestRun{shares: slices.Repeat([]float64{1}, len(paces))}
	if fastest > 0 {
		pace.Op *= fastest / stats.Mean(running)
		for _, side := range t.Sides() {
			if paces[side] > alikePaces*fastest && t.Benchmark.Late == 0 {
				run.shares[side] = fastest / paces[side]
			}
		}
	}
	run.n = max(pace.Iterations(overshoot(t.goTestGoal())), t.Benchmark.Late)
	for n := 1; n < pace.Iterations(t.goTestGoal()); n *= mostGrowth {
		run.ramp += n
	}
	return run
}

// ownTime returns the seconds for one iteration of s, whatever the benchmark reported.
func ownTime(s *result.Sample) float64 {
	return (s.Wall - s.Queued).Seconds() / float64(s.N)
}

// goTestWork returns that of a round of go test's size, times a stretch.
func (t *trial) goTestWork(role result.Role, stretch float64) method.Work {
	run := t.goTest
	w := method.Work{Role: role, Sample: t.request(t.goTestGoal()), Shares: run.shares}
	if t.traits().OwnCount {
		return w
	}
	w.Sample.N = int(min(float64(run.n)*stretch, size.MostIterations))
	w.Sample.Expect = time.Duration(float64(w.Sample.N) * t.Size.Pace.Op)
	switch {
	case run.cold:
	case t.Size.Loops || t.Can.Plain || run.ramp == 0:
		// The search of a b.Loop is part of the run that it reports.
		w.WarmUp = t.warmUp(w.Sample)
	default:
		w.WarmUp = []result.Request{{N: run.ramp, Procs: w.Sample.Procs, Pause: true}}
	}
	return w
}
