package macro

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tare/tare/internal/config"
	"github.com/tare/tare/internal/judge/compare"
	"github.com/tare/tare/internal/measure"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
	"github.com/tare/tare/internal/subject"
	"github.com/tare/tare/internal/workspace"
)

// A trial is the measurement of one scenario.
type trial struct {
	*job
	config.Scenario
	main    *workspace.Suite
	relinks bool   // its starts come from many layouts
	shared  *stack // while it runs

	warmup, length time.Duration   // of the load of a start
	sampling       measure.Options // the job's, with this scenario's part of the time

	bench  *result.Benchmark
	found  *result.Service
	starts map[*result.Sample]outcome
}

func (j *job) newTrial(s config.Scenario) (t *trial, err error) {
	sides := len(j.Run.Sides)
	t = &trial{
		job: j, Scenario: s, starts: make(map[*result.Sample]outcome),
		length:   cmp.Or(j.Method.Sampling.Length, s.Load.Duration.Duration, defaultDuration),
		sampling: j.Method.Sampling,
	}
	t.sampling.Budget = cmp.Or(j.Method.Sampling.Budget, DefaultBudget)
	switch {
	case s.Load.Warmup != nil:
		t.warmup = s.Load.Warmup.Duration
	case len(s.Load.Run) == 0:
		t.warmup = defaultWarmup
	}
	t.main = j.workspace.Suite(j.target(s))
	if t.main == nil {
		return nil, fmt.Errorf("%s: %s is not one package; name the one that starts the service", s.Place("package"), j.target(s))
	}
	t.relinks = j.Method.Relinks() && j.workspace.CanRelink(t.main)
	t.bench = &result.Benchmark{Package: t.main.ImportPath, Name: s.Name, Method: result.Turns, End: result.Cut}
	t.found = &result.Service{Scenario: s.Name, Load: t.describeLoad(), Limits: describeLimits(s.Supervision), Sides: make([]result.ServiceSide, sides)}
	for side := range sides {
		state := result.Absent
		if t.main.Parts[side] != nil {
			state = result.Runs
		}
		t.bench.Outcomes = append(t.bench.Outcomes, result.Outcome{State: state})
	}
	return t, nil
}

// sides returns those that still run.
func (t *trial) sides() (sides []int) {
	for side, o := range t.bench.Outcomes {
		if o.State == result.Runs {
			sides = append(sides, side)
		}
	}
	return sides
}

// withShared calls use while the shared processes run.
func (t *trial) withShared(ctx context.Context, use func() error) (err error) {
	if t.shared, err = t.newStack(ctx, nil, slices.Max(t.sides()), 0); err != nil {
		return err
	}
	defer t.shared.stop()
	t.Environment.Progress.Status("starting what " + t.Scenario.Name + " needs")
	if err = t.shared.startProcesses(t.Processes, func(p config.Process) bool { return p.Shared }); err == nil {
		err = use()
	}
	if errors.Is(err, context.Canceled) {
		return cmp.Or(t.shared.died(""), err)
	}
	return err
}

func (t *trial) run(ctx context.Context) error {
	defer t.conclude()
	return t.withShared(ctx, func() error {
		if err := t.sample(ctx); err != nil || ctx.Err() != nil {
			return err
		}
		// A side that has nothing to be compared with may still fail, or leak.
		for _, side := range t.sides() {
			err := t.watch(side)
			if outcome, ok := errors.AsType[*result.Outcome](err); ok {
				t.bench.Outcomes[side] = *outcome
			} else if err != nil {
				return err
			}
		}
		return nil
	})
}

// sample has the sampling loop take starts until the verdicts are settled or the time is spent.
func (t *trial) sample(ctx context.Context) error {
	defer t.main.DropLayouts()
	group := measure.Group{Benchmarks: []*result.Benchmark{t.bench}, Sized: true}
	group.Can = subject.Capabilities{Layouts: t.relinks, Coexist: true, Slice: t.sliceFor}
	if len(t.bench.Outcomes) > 1 {
		group.Can.Lacks = t.knownObstacle()
	}
	for number := range t.bench.Outcomes {
		group.Subjects = append(group.Subjects, process{trial: t, side: number})
	}
	if t.sampling.Enough == nil {
		t.sampling.Enough = t.enough
	}
	engine := measure.New(t.sampling, t.Run.Rules, t.Run.Seed+uint64(slices.Index(t.Run.Benchmarks, t.bench)))
	engine.Progress = func(b *result.Benchmark, rounds int) {
		t.Environment.Progress.Status(fmt.Sprintf("%s: start %d", b.Name, rounds+1))
	}
	return engine.Measure(ctx, group)
}

// singleMargin is as closely as one revision's latency is worth knowing, since it holds
// only for the machine as it was.
const singleMargin = 0.1

// enough is a scenario's rule for stopping. Only latency and CPU time hold it up: a service's
// tails and memory vary too much for anyone to wait until they are the same.
func (t *trial) enough(b *result.Benchmark, rules result.Rules) bool {
	leads := func(unit string) bool { return unit == metric.Time || unit == metric.CPUTime }
	if len(b.Outcomes) == 1 {
		return !slices.ContainsFunc(compare.Summaries(b, compare.Alpha), func(s compare.Summary) bool {
			return leads(s.Unit) && s.Margin() > max(rules.Tolerance, singleMargin)
		})
	}
	limit := t.sampling.Limit
	return !slices.ContainsFunc(compare.Benchmark(b, rules, result.Settled), func(row compare.Row) bool {
		return limit != nil && row.Straddles(*limit) || leads(row.Unit) && measure.Unsettled(row, rules.Tolerance)
	})
}
