package macro

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/tare/tare/internal/config"
	"github.com/tare/tare/internal/judge/compare"
	"github.com/tare/tare/internal/judge/stats"
	"github.com/tare/tare/internal/measure"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
	"github.com/tare/tare/internal/sys/awake"
	"github.com/tare/tare/internal/text/distinct"
	"github.com/tare/tare/internal/workspace"
)

// A trial is the measurement of one scenario.
type trial struct {
	*job
	config.Scenario
	main   *workspace.Suite
	random *rand.Rand
	shared *stack // while it runs

	warmup, length time.Duration   // of the load of a start
	slice          time.Duration   // zero for whole turns
	sampling       measure.Options // the job's, with this scenario's part of the time

	bench      *result.Benchmark
	found      *result.Service
	histograms [][]histogram // by side
	causes     []string      // of failed requests, likewise
}

func (j *job) newTrial(s config.Scenario) (t *trial, err error) {
	sides := len(j.Run.Sides)
	t = &trial{
		job: j, Scenario: s, random: rand.New(rand.NewPCG(j.Run.Seed, uint64(len(j.Run.Benchmarks)))),
		length:     cmp.Or(j.Method.Sampling.Length, s.Load.Duration.Duration, defaultDuration),
		sampling:   j.Method.Sampling,
		histograms: make([][]histogram, sides), causes: make([]string, sides),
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

// comparable reports whether the base and some head run, or else the only side does.
func (t *trial) comparable() bool {
	sides := t.sides()
	return len(sides) >= min(len(t.bench.Outcomes), 2) && sides[0] == 0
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
		if err := t.sample(); err != nil {
			return err
		}
		// A side that has nothing to be compared with may still fail, or leak.
		for _, side := range t.sides() {
			if err := t.absorb(t.watch(side)); err != nil {
				return err
			}
		}
		return nil
	})
}

// absorb makes a side's own failure its outcome, and returns any other error.
func (t *trial) absorb(err error) error {
	failure, ok := errors.AsType[sideFailure](err)
	if !ok {
		return err
	}
	t.bench.Outcomes[failure.side] = result.Outcome{
		State: result.Failed, Reason: failure.Name + " " + failure.Reason, Output: t.workspace.Sides[failure.side].OwnPaths(failure.Log),
	}
	return nil
}

// sample takes rounds until the verdicts are settled or the time is spent.
func (t *trial) sample() error {
	b, began := t.bench, awake.Now()
	defer func() { b.Seconds = awake.Since(began).Seconds() }()
	if err := t.plan(); err != nil {
		return err
	}
	// Layouts come from a small pool, so that a later run finds them in the cache.
	layouts, first := t.random.Perm(64), awake.Now()
	var order []int
	for n := 0; t.comparable(); {
		t.Environment.Progress.Status(fmt.Sprintf("%s: start %d", b.Name, n+1))
		// Each order is followed by its reverse, so that no side gains by going first.
		if sides := t.sides(); n%2 == 1 && len(order) == len(sides) {
			order = slices.Clone(order)
			slices.Reverse(order)
		} else {
			order = sides
			t.random.Shuffle(len(order), func(i, k int) { order[i], order[k] = order[k], order[i] })
		}
		layout := 1 + n - n%len(layouts) + layouts[n%len(layouts)]
		if t.Method.Plain {
			layout = 0
		}
		windows, err := t.undisturbedRound(order, layout, t.slice)
		t.main.DropLayouts()
		if err != nil {
			if err = t.absorb(err); err != nil {
				return err
			}
			continue
		}
		t.record(result.Counted, order, layout, windows)
		n++
		b.RoundSeconds = awake.Since(first).Seconds() / float64(n)
		if t.settled(n) {
			b.End = result.Settled
			return nil
		}
		end := t.sampling.Expiry(b, t.Run.Rules, awake.Since(began))
		if end != "" {
			b.End = end
			return nil
		}
	}
	b.End = ""
	return nil
}

func (t *trial) record(role result.Role, order []int, layout int, windows []*window) {
	round := result.Round{Role: role, Method: result.Turns, Layout: layout, Order: order, Samples: make([]*result.Sample, len(windows))}
	for _, side := range order {
		w, found := windows[side], &t.found.Sides[side]
		round.Samples[side] = w.sent.Sample
		if role != result.Counted {
			continue
		}
		found.Requests, found.Failed = found.Requests+w.sent.requests, found.Failed+w.sent.failed
		if w.sent.failed > 0 {
			t.causes[side] = w.sent.cause
		}
		found.ToolFailure = cmp.Or(found.ToolFailure, w.sent.toolFailure)
		if w.sent.unsent > 0 {
			t.doubt(t.Run.Role(side)+" could not keep up with the rate, so some requests were never sent and its true latency is higher still",
				"lower the rate, or raise workers if the service has capacity to spare")
		}
		t.histograms[side] = pool(t.histograms[side], w.histograms)
	}
	t.bench.Rounds = append(t.bench.Rounds, round)
}

// settled reports whether n rounds are a look, and the verdicts at it are final.
// Only latency and CPU time hold a scenario up: a service's tails and memory vary
// too much for anyone to wait until they are the same.
func (t *trial) settled(n int) bool {
	rules, sampling := t.Run.Rules, t.Method.Sampling
	switch {
	case stats.LookShare(n) == 0 || n < sampling.Count:
		return false
	case sampling.Enough != nil:
		return sampling.Enough(t.bench, rules)
	case len(t.bench.Outcomes) == 1:
		return !slices.ContainsFunc(compare.Summaries(t.bench, compare.Alpha), func(s compare.Summary) bool {
			return isLeading(s.Unit) && s.Margin() > max(rules.Tolerance, 0.1)
		})
	}
	return !slices.ContainsFunc(compare.Benchmark(t.bench, rules, result.Settled), func(row compare.Row) bool {
		margin := (math.Log1p(row.High) - math.Log1p(row.Low)) / 2
		vague := row.Verdict.Differs() && margin > max(rules.Tolerance, 0.35*math.Abs(math.Log1p(row.Change)))
		return sampling.Limit != nil && row.Straddles(*sampling.Limit) || isLeading(row.Unit) && (row.Verdict == compare.Unsure || vague)
	})
}

func isLeading(unit string) bool { return unit == metric.Time || unit == metric.CPUTime }

// doubt adds a warning to the scenario's rows, once.
func (t *trial) doubt(message, remedy string) {
	t.bench.Warnings = distinct.Append(t.bench.Warnings, result.Diagnostic{Message: message, Remedy: remedy})
}

// binary returns the path of a side's service, in a layout if every side can be linked again.
func (t *trial) binary(ctx context.Context, side, layout int) (string, error) {
	if !t.relinks[t.main] {
		layout = 0
	}
	return t.workspace.Relink(ctx, t.main.Parts[side], layout)
}
