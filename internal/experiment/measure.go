package experiment

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"time"

	"github.com/tare/tare/internal/judge/compare"
	"github.com/tare/tare/internal/measure"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/sys/awake"
	"github.com/tare/tare/internal/sys/host"
	"github.com/tare/tare/internal/sys/procfs"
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
		Options: j.Method.Sampling, Rules: j.run.Rules, Seed: j.run.Seed,
		Now: awake.Now, Suspended: awake.Suspended,
		Cores: host.Cores(), Stir: host.Preempt, Slices: host.Slices(),
		Stolen: func(core int) time.Duration { return procfs.Stolen(os.DirFS("/"), core) },
	}
	engine.Lanes = j.lanes(engine.Cores)
	lanes := len(engine.Lanes)
	// A goroutine that stirs a lane keeps its processor, though it mostly sleeps.
	procs := runtime.GOMAXPROCS(0)
	runtime.GOMAXPROCS(procs + lanes)
	defer runtime.GOMAXPROCS(procs)

	tally := &tally{Progress: j.ws.Progress, total: j.estimate(), start: awake.Now()}
	engine.Progress, engine.Finished = tally.show, func() { tally.finished++ }
	for _, s := range j.suites {
		for _, batch := range j.batches(j.groups(s, len(engine.Cores) > 0), lanes) {
			if j.MaxTime > 0 {
				share := max(awake.Until(j.deadline)/time.Duration(tally.total-tally.finished), leastBudget)
				engine.Budget, engine.Stretch = min(j.Method.Sampling.Budget, share), min(j.Method.Sampling.Stretch, 2*share)
			}
			if err := engine.Measure(ctx, batch...); err != nil || ctx.Err() != nil {
				s.DropLayouts()
				return err
			}
			tally.forecast()
		}
		s.DropLayouts()
		j.ws.RemarkOnCode(s.Suite)
		j.checkFirstRuns(s)
		if err := j.ws.Cache.Trim(j.ws.CacheSize); err != nil {
			j.run.Warn("cache-not-trimmed", err.Error(), "empty it with tare cache -clean")
		}
	}
	return nil
}

// warnIfEmpty warns of a benchmark whose work may have been optimised away.
func (j *job) warnIfEmpty(b *result.Benchmark) {
	for side := range b.Outcomes {
		if compare.LooksEmpty(b, side, j.run.Machine) {
			b.Warnings = append(b.Warnings, result.Diagnostic{
				Message: fmt.Sprintf("suspect: in %s it takes no longer than an empty loop, so the compiler may have removed its work", j.ws.Sides[side]),
				Remedy:  "loop with b.Loop, or assign the result to a package-level variable",
			})
			return
		}
	}
}
