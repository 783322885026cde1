package passes

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/tare/tare/internal/config"
	"github.com/tare/tare/internal/experiment/macro"
	"github.com/tare/tare/internal/result"
)

// checkScenarios makes sure that each scenario that a budget names exists.
func checkScenarios(opts Options) error {
	for _, b := range opts.Budgets {
		if b.Scenario != "" && !slices.ContainsFunc(opts.File.Scenarios, func(s config.Scenario) bool { return s.Name == b.Scenario }) {
			return fmt.Errorf("%s:%d: scenario: the file has no [[scenario]] named %q", b.File, b.Line, b.Scenario)
		}
	}
	return nil
}

// runScenario measures the pass of a scenario, which is the n'th of the check.
func (p *pass) runScenario(ctx context.Context, opts Options, n int) (*result.Run, error) {
	// The shards take such passes in turn, from the last, which has the fewest benchmarks.
	var shard *result.Shard
	if s := opts.Selection.Shard; s.Count > 0 {
		shard = &result.Shard{Index: s.Index, Count: s.Count, Plan: p.scenario, Elsewhere: s.Count-n%s.Count != s.Index}
	}
	if shard != nil && shard.Elsewhere {
		return &result.Run{
			Version: result.Version, Title: "scenario " + p.scenario + " is another shard's", Started: time.Now(),
			Sides: make([]result.Side, 1), Shard: shard, Budgets: p.budgets,
		}, nil
	}

	p.chooseSides(&opts.Plan)
	o := macro.Options{
		Environment: opts.Environment, Sides: opts.Sides, Method: opts.Method, MaxTime: opts.MaxTime, Sharded: shard != nil,
		File: opts.File, Scenarios: []string{p.scenario}, Soak: new(time.Duration(0)),
	}
	// The flags that size a benchmark's samples mean nothing to a service.
	o.Method.Sampling.Length, o.Method.Sampling.Iterations = 0, 0
	if !opts.TimeTyped {
		o.Method.Sampling.Budget, o.Method.Sampling.Stretch = max(o.Method.Sampling.Budget, macro.DefaultBudget), macro.DefaultStretch
	}
	p.sampleForBudgets(&o.Method.Sampling)
	run, err := macro.Run(ctx, o)
	if run == nil {
		return nil, err
	}
	run.Budgets, run.Shard = p.budgets, shard
	if shard != nil {
		shard.Positions = make([]int, len(run.Benchmarks))
	}
	return run, err
}
