package ab

import (
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/tare/tare/internal/compare"
	"github.com/tare/tare/internal/gotest"
	"github.com/tare/tare/internal/host"
	"github.com/tare/tare/internal/measure"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/samecode"
	"github.com/tare/tare/internal/stats"
)

// leastBudget is what a benchmark gets however tight the limit on the whole run:
// a few verdicts are worth more than many rows that are all unsure.
const leastBudget = 2 * time.Second

// measure samples every suite that was prepared.
func (j *job) measure(ctx context.Context) error {
	engine := &measure.Engine{
		Options: j.Sampling, Rules: j.run.Rules, Seed: j.run.Seed,
		Now: time.Now, Cores: host.Cores(), Stir: host.Stir,
	}
	total, finished := j.estimate(), 0
	start := time.Now()
	var shown time.Time
	engine.Progress = func(b *result.Benchmark, rounds int) {
		// A terminal that redraws all the time would disturb the samples.
		if time.Since(shown) < 250*time.Millisecond {
			return
		}
		shown = time.Now()
		left := ""
		if finished > 0 {
			left = fmt.Sprintf(", about %s left", result.Roughly(time.Since(start)/time.Duration(finished)*time.Duration(total-finished)))
		}
		j.Progress.Status(fmt.Sprintf("%d of %d done%s; round %d of %s", finished, total, left, rounds+1, b.Name))
	}
	for _, s := range j.suites {
		for _, g := range j.groups(s, len(engine.Cores) > 0) {
			if j.MaxTime > 0 {
				share := max(time.Until(j.deadline)/time.Duration(total-finished), leastBudget)
				engine.Budget, engine.Stretch = min(j.Sampling.Budget, share), min(j.Sampling.Stretch, 2*share)
			}
			if err := engine.Measure(ctx, g); err != nil || ctx.Err() != nil {
				return err
			}
			finished += len(g.Benchmarks)
		}
		j.remarkOnCode(s)
		for _, p := range s.parts {
			if p != nil && p.binary != nil {
				p.binary.DropLayouts()
			}
		}
		if err := j.Cache.Trim(j.CacheSize); err != nil {
			j.warn(err.Error(), "empty it with tare cache -clean")
		}
	}
	return nil
}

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
				tooSlow(b, cost, sides)
				continue
			}
			if count++; sides > 1 {
				least, most = least+low, most+high
			}
		}
	}
	if j.MaxTime > 0 {
		least, most = min(least, time.Until(j.deadline)), min(most, time.Until(j.deadline))
	}
	span := result.Roughly(least)
	if result.Roughly(most) != span {
		span += " to " + result.Roughly(most)
	}
	noun := "benchmarks"
	if count == 1 {
		noun = "benchmark"
	}
	j.Progress.Say(fmt.Sprintf("measuring %d %s, which should take about %s", count, noun, span))
	return count
}

// tooSlow ends a benchmark that takes cost for one iteration on all its sides.
func tooSlow(b *result.Benchmark, cost time.Duration, sides int) {
	b.End, b.RoundSeconds = result.OutOfTime, cost.Seconds()
	if sides < 2 {
		return
	}
	need := result.Roughly(cost * (stats.FirstLook + 2))
	b.Warnings = append(b.Warnings, result.Warning{
		Message: fmt.Sprintf("too slow for the budget: one run takes %s, so a verdict needs about %s", result.Roughly(cost/time.Duration(sides)), need),
		Remedy:  "measure it by itself with -bench and -time " + need,
	})
}

// groups divides a suite's benchmarks into those that share processes. Each
// function gets its own, so that it inherits nothing from another, unless
// starting one is slow. Groups stay small, so that a run that is cut short has
// finished some, unless their common set-up is slow.
func (j *job) groups(s *suite, canPin bool) []measure.Group {
	if len(s.benchmarks) == 0 {
		return nil
	}
	template := j.group(s, canPin)
	var groups []measure.Group
	var previous string
	for _, b := range s.benchmarks {
		if b.End != result.Cut {
			continue
		}
		function := gotest.Function(b.Name)
		var startup, setup time.Duration
		for _, p := range s.parts {
			if p != nil {
				startup = max(startup, p.listing.Startup)
				setup = max(setup, p.listing.Setup[gotest.Function(p.leaves[b].Name)])
			}
		}
		most := max(8, int((startup+setup)/(20*time.Millisecond)))
		if len(groups) == 0 || function != previous && startup < 100*time.Millisecond || len(groups[len(groups)-1].Benchmarks) >= most {
			groups = append(groups, template)
		}
		g := &groups[len(groups)-1]
		g.Benchmarks, previous = append(g.Benchmarks, b), function
	}
	return groups
}

// group returns what all the groups of a suite have in common.
func (j *job) group(s *suite, canPin bool) measure.Group {
	g := measure.Group{Subjects: make([]measure.Subject, len(s.parts)), Layouts: !j.Plain}
	align := true
	var memory uint64
	for i, p := range s.parts {
		if p == nil || p.binary == nil {
			continue
		}
		canShuffle, canAlign := p.binary.Layouts()
		g.Layouts, align = g.Layouts && canShuffle, align && canAlign
		if !canShuffle && !j.Plain {
			j.warnOfLayout(i, p)
		}
		if !p.binary.Hooked {
			g.NoSharing, g.Exclusive = "it runs on the binary as built", true
			g.Batched = g.Batched || p.binary.Parallel
		}
		memory += p.listing.PeakMemory
	}
	for i, p := range s.parts {
		if p != nil && p.binary != nil {
			g.Subjects[i] = subject{part: p, align: align, cache: j.Cache, defaultProcs: len(j.CPU) == 0}
		}
	}
	switch {
	case g.NoSharing != "":
	case memory > host.FreeMemory(os.DirFS("/"))/2:
		// Half, since listing ran one iteration, and a heap doubles between collections.
		g.NoSharing, g.Exclusive = "the sides do not fit in memory together", true
	case !canPin:
		g.NoSharing = "sharing a core needs Linux"
	}
	return g
}

func (j *job) warnOfLayout(i int, p *part) {
	const effect = "code layout is not covered: moving a function can change its speed by several percent, and the intervals leave that out"
	if j.sides[i].binary != "" {
		j.warn("with prebuilt binaries, "+effect, "compare revisions or builds, which tare can link in many layouts")
	} else {
		j.warn("with "+p.binary.GoVersion+", "+effect, "build with Go 1.23 or later, and best 1.25 or later")
	}
}

// remarkOnCode says so if two revisions of a suite compile to the same code.
func (j *job) remarkOnCode(s *suite) {
	base := s.parts[0]
	if j.sides[0].repo == nil || len(j.Rivals) > 0 || base == nil || base.binary == nil {
		return
	}
	for i, p := range s.parts {
		if i > 0 && p != nil && p.binary != nil && samecode.Identical(base.binary.Path, p.binary.Path) {
			j.sides[i].SameCode = append(j.sides[i].SameCode, s.importPath)
		}
	}
}

// warnIfEmpty warns of a benchmark whose work may have been optimised away.
func (j *job) warnIfEmpty(b *result.Benchmark) {
	for side := range b.Outcomes {
		if compare.LooksEmpty(b, side, j.run.Machine) {
			b.Warnings = append(b.Warnings, result.Warning{
				Message: fmt.Sprintf("suspect: in %s it takes no longer than an empty loop, so the compiler may have removed its work", j.sides[side]),
				Remedy:  "loop with b.Loop, or assign the result to a package-level variable",
			})
			return
		}
	}
}
