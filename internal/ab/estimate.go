package ab

import (
	"fmt"
	"slices"
	"time"

	"github.com/tare/tare/internal/phrase"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/stats"
)

// estimate tells the user how long measuring will take, sets aside the benchmarks
// that are too slow for it, and returns the number of the rest.
func (j *job) estimate() (count int) {
	var least, most time.Duration
	for _, s := range j.suites {
		for _, b := range s.benchmarks {
			var cost, timed time.Duration
			var sides int
			for _, p := range s.parts {
				if p != nil && p.leaves[b].Outcome.State == result.Runs {
					cost, timed, sides = cost+p.leaves[b].Cost, timed+p.leaves[b].Timed, sides+1
				}
			}
			n := time.Duration(max(sides, 1))
			low, high, feasible := j.Sampling.Estimate(cost/n, timed/n, sides)
			if !feasible && !slices.ContainsFunc(b.Outcomes, func(o result.Outcome) bool { return o.State == result.Failed }) {
				j.tooSlow(b, cost, sides)
				continue
			}
			if count++; sides > 1 || j.Single {
				least, most = least+low, most+high
			}
		}
	}
	if count == 0 {
		return 0
	}
	if j.MaxTime > 0 {
		least, most = min(least, time.Until(j.deadline)), min(most, time.Until(j.deadline))
	}
	what := "benchmark"
	if j.whole {
		what = "program"
	}
	span := phrase.Roughly(least)
	if phrase.Roughly(most) != span {
		span += " to " + phrase.Roughly(most)
	}
	j.Progress.Say(fmt.Sprintf("measuring %s, which should take about %s", phrase.Count(count, what), span))
	return count
}

// tooSlow ends a benchmark that takes cost for one iteration on all its sides.
func (j *job) tooSlow(b *result.Benchmark, cost time.Duration, sides int) {
	b.End, b.RoundSeconds = result.OutOfTime, cost.Seconds()
	if sides < 2 && !j.Single {
		return
	}
	need := phrase.Roughly(cost * (stats.FirstLook + 2))
	b.Warnings = append(b.Warnings, result.Warning{
		Message: fmt.Sprintf("too slow for the budget: one run takes %s, so a verdict needs about %s", phrase.Roughly(cost/time.Duration(sides)), need),
		Remedy:  "measure it by itself with -bench and -time " + need,
	})
}
