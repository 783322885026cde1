package check

import (
	"context"
	"slices"
	"time"

	"github.com/tare/tare/internal/experiment/why"
	"github.com/tare/tare/internal/judge/budget"
	"github.com/tare/tare/internal/judge/gate"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
)

// So many benchmarks are explained, by so many causes each. A failing gate should
// answer soon, and tare why can say more.
const mostExplained, mostCauses = 3, 3

// Explain returns the likeliest causes for the first benchmarks that broke a
// budget. One that cannot be profiled gains a warning.
func Explain(ctx context.Context, opts Options, lines []gate.Line) map[*result.Benchmark][]why.Cause {
	causes := make(map[*result.Benchmark][]why.Cause)
	for _, l := range lines {
		if _, done := causes[l.Benchmark]; done || l.State != budget.Broken || l.Budget.Scenario != "" || len(causes) == mostExplained {
			continue
		}
		p := pass{single: l.Limit != budget.Change, base: l.Budget.Base, packages: l.Budget.Packages, budgets: []result.Budget{l.Budget}}
		plan := opts.Plan
		p.chooseSides(&plan)
		r, err := why.Run(ctx, why.Options{
			Environment: opts.Environment, Sides: plan.Sides, Selection: plan.Only(l.Benchmark),
			MaxTime: plan.MaxTime, Budget: min(opts.Method.Sampling.Budget, 10*time.Second),
		})
		if ctx.Err() != nil {
			break
		}
		causes[l.Benchmark] = nil
		if err != nil {
			l.Benchmark.Warnings = append(l.Benchmark.Warnings, result.Diagnostic{Message: "no cause could be sought: " + err.Error(), Remedy: "tare why says more"})
			continue
		}
		for _, f := range r.Findings() {
			ofMemory := slices.Contains([]why.Kind{why.Alloc, why.Escape, why.Inline, why.BenchmarkChanged}, f.Kind)
			if f.Direction != why.Better && (ofMemory || metric.Of(l.Budget.Unit).Kind != metric.Allocation) && len(causes[l.Benchmark]) < mostCauses {
				causes[l.Benchmark] = append(causes[l.Benchmark], f.Cause)
			}
		}
	}
	return causes
}
