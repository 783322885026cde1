package measure

import (
	"cmp"
	"slices"
	"time"

	"github.com/tare/tare/internal/judge/stats"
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
func (o Options) goTestGoal() time.Duration { return min(goTestLength, o.Budget/2) }

// GoTestCount returns the iterations that go test would run of a benchmark with the given pace.
func (o Options) GoTestCount(each time.Duration) int {
	if o.Iterations > 0 {
		return o.Iterations
	}
	return pace{op: float64(max(each, 1))}.iterations(overshoot(cmp.Or(o.Length, o.goTestGoal())))
}

// overshoot returns what package testing aims at, to be sure of reaching its goal.
func overshoot(goal time.Duration) time.Duration { return goal * 6 / 5 }

// mostGrowth is how many times more iterations package testing runs than the time before.
const mostGrowth = 100

// alikePaces is the ratio within which sides get the same count, so that a cost
// that both have does not fall within one's count alone.
const alikePaces = 1.5

// sizeGoTest works out go test's counts from the rounds so far.
func (t *trial) sizeGoTest() goTestRun {
	paces := make([]float64, len(t.bench.Outcomes))
	var running []float64
	for _, side := range t.sides() {
		paces[side] = stats.Median(each(t.counted, func(r result.Round) float64 { return ownTime(r.Samples[side]) }))
		running = append(running, paces[side])
	}
	fastest := slices.Min(running)
	p := t.plan.pace
	run := goTestRun{shares: slices.Repeat([]float64{1}, len(paces))}
	if fastest > 0 {
		p.op *= fastest / stats.Mean(running)
		for _, side := range t.sides() {
			if paces[side] > alikePaces*fastest {
				run.shares[side] = fastest / paces[side]
			}
		}
	}
	run.n = p.iterations(overshoot(t.goTestGoal()))
	for n := 1; n < p.iterations(t.goTestGoal()); n *= mostGrowth {
		run.ramp += n
	}
	return run
}

// ownTime returns the seconds for one iteration of s, whatever the benchmark reported.
func ownTime(s *result.Sample) float64 {
	return (s.Wall - s.Queued).Seconds() / float64(s.N)
}

// goTestRequests returns the requests for a sample of go test's size, times a stretch.
func (t *trial) goTestRequests(stretch float64) (warmUp []result.Request, sample result.Request) {
	sample = t.request(t.goTestGoal())
	if t.plan.method == result.GoTest {
		return nil, sample
	}
	run := t.plan.goTest
	sample.N = int(min(float64(run.n)*stretch, mostIterations))
	sample.Expect = time.Duration(float64(sample.N) * t.plan.pace.op)
	switch {
	case run.cold:
		return nil, sample
	case t.plan.loops || t.group.Plain || run.ramp == 0:
		// The search of a b.Loop is part of the run that it reports.
		return t.warmUp(sample), sample
	}
	return []result.Request{{N: run.ramp, Procs: sample.Procs, Pause: true}}, sample
}

// shares returns the part of a round's iterations that each side runs, or nil if each runs all.
func (t *trial) shares(role result.Role) []float64 {
	if role == result.Long || t.plan.full {
		return t.plan.goTest.shares
	}
	return nil
}
