package ab

import (
	"context"
	"fmt"
	"time"

	"github.com/tare/tare/internal/compare"
	"github.com/tare/tare/internal/host"
	"github.com/tare/tare/internal/measure"
	"github.com/tare/tare/internal/phrase"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/samecode"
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
			left = fmt.Sprintf(", about %s left", phrase.Roughly(time.Since(start)/time.Duration(finished)*time.Duration(total-finished)))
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
			j.run.Warn(err.Error(), "empty it with tare cache -clean")
		}
	}
	return nil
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

// warnIfNothingChanged catches a stray file that made a clean tree look edited,
// so that HEAD was compared with itself.
func (j *job) warnIfNothingChanged() {
	head := j.sides[len(j.sides)-1]
	if j.Base == "" && head.repo != nil && !j.Single && head.commit == nil && len(head.SameCode) == len(j.suites) {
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
