package ab

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"slices"
	"time"

	"github.com/tare/tare/internal/compare"
	"github.com/tare/tare/internal/host"
	"github.com/tare/tare/internal/measure"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/samecode"
)

// leastBudget is what a benchmark gets however tight the limit on the whole run:
// a few verdicts are worth more than many rows that are all unsure.
const leastBudget = 2 * time.Second

// mostLanes bounds the benchmarks that are measured at once. More would lower the
// clock of a laptop's processor, and crowd its last cache.
const mostLanes = 4

// lanes returns those of the cores that may each serve a benchmark at the same time.
func (j *job) lanes(cores []int) []int {
	physical, most := host.Physical(os.DirFS("/"), cores), mostLanes
	if quota := j.run.Machine.Quota; quota > 0 {
		most = min(most, int(quota))
	}
	return physical[:min(len(physical), most)]
}

// measure samples every suite that was prepared.
func (j *job) measure(ctx context.Context) error {
	engine := &measure.Engine{
		Options: j.Sampling, Rules: j.run.Rules, Seed: j.run.Seed,
		Now: time.Now, Cores: host.Cores(), Stir: host.Stir, Slices: host.Slices(),
		Stolen: func(core int) time.Duration { return host.Stolen(os.DirFS("/"), core) },
	}
	engine.Lanes = j.lanes(engine.Cores)
	lanes := len(engine.Lanes)
	// A goroutine that stirs a lane keeps its processor, though it mostly sleeps.
	procs := runtime.GOMAXPROCS(0)
	runtime.GOMAXPROCS(procs + lanes)
	defer runtime.GOMAXPROCS(procs)

	tally := &tally{Progress: j.Progress, total: j.estimate(), start: time.Now()}
	engine.Progress, engine.Finished = tally.show, func() { tally.finished++ }
	for _, s := range j.suites {
		for _, batch := range j.batches(j.groups(s, len(engine.Cores) > 0), lanes) {
			if j.MaxTime > 0 {
				share := max(time.Until(j.deadline)/time.Duration(tally.total-tally.finished), leastBudget)
				engine.Budget, engine.Stretch = min(j.Sampling.Budget, share), min(j.Sampling.Stretch, 2*share)
			}
			if err := engine.Measure(ctx, batch...); err != nil || ctx.Err() != nil {
				s.layouts.Close()
				return err
			}
			tally.forecast()
		}
		s.layouts.Close()
		j.remarkOnCode(s)
		for _, p := range s.parts {
			if p != nil && p.binary != nil {
				p.binary.DropLayouts()
			}
		}
		if err := j.Cache.Trim(j.CacheSize); err != nil {
			j.run.Warn(err.Error(), "empty it with tare cache -clean")
		}
	}
	return nil
}

// remarkOnCode says so if two revisions of a suite compile to the same code.
func (j *job) remarkOnCode(s *suite) {
	base := s.parts[0]
	if j.sides[0].repo == nil || len(j.Rivals) > 0 || s.identical || base == nil || base.binary == nil {
		return
	}
	for i, p := range s.parts {
		if i > 0 && p != nil && p.binary != nil && samecode.Identical(base.binary.Path, p.binary.Path) {
			j.sides[i].SameCode = append(j.sides[i].SameCode, s.importPath)
		}
	}
}

// warnIfNothingChanged catches a stray file that made a clean tree look edited,
// so that HEAD was compared with itself.
func (j *job) warnIfNothingChanged() {
	head := j.sides[len(j.sides)-1]
	differs := func(s *suite) bool { return !s.identical && !slices.Contains(head.SameCode, s.importPath) }
	if j.Base == "" && head.repo != nil && !j.Single && head.commit == nil && !slices.ContainsFunc(j.suites, differs) {
		j.run.Warn("the edits in the working tree change no machine code that these benchmarks run", "to judge your commits instead, give -head HEAD")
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
