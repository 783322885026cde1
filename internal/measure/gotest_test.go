package measure

import (
	"context"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/tare/tare/internal/judge/compare"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
	"github.com/tare/tare/internal/subject"
)

// A default go test run has 1.2 million iterations here, and meets the cost once.
func TestCostThatGoTestMeetsOnce(t *testing.T) {
	head := workload{cpu: µs, rareEvery: 1_100_000, rareCPU: 600 * time.Millisecond}
	for seed := range uint64(10) {
		r := row(t, quiet(seed).compare(t, Options{}, []workload{{cpu: µs}, head}), metric.Time)
		if r.Verdict != compare.Worse || r.Change < 0.35 || r.Change > 0.6 {
			t.Errorf("seed %d: %s by %+.2f, want about +0.5", seed, r.Verdict, r.Change)
		}
	}
}

// Both sides refill a pool in each run, so their ratio is right at any length.
func TestRefilledPoolDoesNotInflateBytes(t *testing.T) {
	pooled := workload{cpu: 10 * µs, bytes: 50, once: 1 << 20}
	r := row(t, quiet(1).compare(t, Options{}, []workload{pooled, pooled}), metric.Bytes)
	if want := 50 + float64(1<<20)/120_000; math.Abs(r.Base/want-1) > 0.1 {
		t.Errorf("%.0f B/op, and go test would show %.0f", r.Base, want)
	}
}

func TestMildInflationCostsLessThanFullSamples(t *testing.T) {
	pooled := workload{cpu: 10 * µs, bytes: 1000, once: 1 << 20}
	r := row(t, quiet(1).compare(t, Options{}, []workload{pooled, pooled}), metric.Bytes)
	if want := 1000 + float64(1<<20)/120_000; math.Abs(r.Base/want-1) > 0.075 {
		t.Errorf("%.0f B/op, and go test would show %.0f", r.Base, want)
	}
	for _, round := range r.Benchmark.With(result.Counted) {
		if n := round.Samples[0].N; n > 40_000 {
			t.Errorf("a sample has %d iterations", n)
		}
	}
}

func TestSuspendedRoundIsDropped(t *testing.T) {
	var runs int
	var suspended time.Duration
	head := workload{cpu: µs, others: µs}
	head.fail = func(result.Request) *result.Outcome {
		runs++
		if runs%13 != 0 {
			return nil
		}
		suspended += time.Hour
		return &result.Outcome{State: result.Failed, Reason: "its own deadline passed"}
	}
	run, engine, group := quiet(1).setUp(Options{Count: 20}, [][]workload{{{cpu: µs, others: µs}, head}})
	engine.Suspended = func() time.Duration { return suspended }
	if err := engine.Measure(t.Context(), group); err != nil {
		t.Fatal(err)
	}
	if r := row(t, compare.Run(run), metric.Time); suspended == 0 || r.Verdict != compare.Same || r.Benchmark.Method != result.Turns {
		t.Errorf("%s in %s, after %v suspended", r.Verdict, r.Benchmark.Method, suspended)
	}
}

// A locked subject's processes hold a lock from when they reach a benchmark until they end.
type locked struct {
	subject.Subject
	lock chan struct{}
}

type lockedProcess struct {
	subject.Process
	lock chan struct{}
	held bool
}

func (l locked) Open(ctx context.Context, how subject.Opening, b []*result.Benchmark) (subject.Process, error) {
	p, err := l.Subject.Open(ctx, how, b)
	return &lockedProcess{Process: p, lock: l.lock}, err
}

func (p *lockedProcess) Seek(ctx context.Context, _ *result.Benchmark) error {
	if p.held {
		return nil
	}
	select {
	case p.lock <- struct{}{}:
		p.held = true
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (p *lockedProcess) Start(ctx context.Context, b *result.Benchmark, r result.Request) (subject.Running, error) {
	if err := p.Seek(ctx, b); err != nil {
		return nil, err
	}
	return p.Process.Start(ctx, b, r)
}

func (p *lockedProcess) Close(context.Context) {
	if p.held {
		<-p.lock
		p.held = false
	}
}

// Nothing tells the engine of the lock, and no timeout would ever end the wait for it.
func TestSidesThatWaitForEachOtherAreKeptApart(t *testing.T) {
	t.Parallel()
	run, engine, group := quiet(1).setUp(Options{}, [][]workload{{{cpu: µs}, {cpu: 3 * µs}}})
	lock := make(chan struct{}, 1)
	for side, s := range group.Subjects {
		group.Subjects[side] = locked{s, lock}
	}
	group.Listed = func(*result.Benchmark, int) Listed { return Listed{N: 1, Timed: µs} }
	if err := engine.Measure(t.Context(), group); err != nil {
		t.Fatal(err)
	}
	if r := row(t, compare.Run(run), metric.Time); math.Abs(r.Change-2) > 0.1 || r.Benchmark.Method != result.Turns {
		t.Errorf("%s by %+.2f in %s", r.Verdict, r.Change, r.Benchmark.Method)
	}
}

// The cost comes after twice go test's count, and only a run with counters has shown that.
func TestLateCostIsMet(t *testing.T) {
	head := workload{cpu: µs, rareEvery: 2_400_000, rareCPU: time.Second}
	for late, want := range map[int]compare.Verdict{0: compare.Same, 3_000_000: compare.Worse} {
		run, engine, group := quiet(1).setUp(Options{}, [][]workload{{{cpu: µs}, head}})
		run.Benchmarks[0].Late = late
		if err := engine.Measure(t.Context(), group); err != nil {
			t.Fatal(err)
		}
		if r := row(t, compare.Run(run), metric.Time); r.Verdict != want {
			t.Errorf("with %d iterations asked for, it is %s by %+.2f", late, r.Verdict, r.Change)
		}
	}
}

// A run of a few parallel iterations is mostly the wake-up of a thread, which is now and then quick.
func TestOneQuickRunIsNoDependence(t *testing.T) {
	const listedN = 35
	var runs int
	usual := workload{cpu: 50, threads: 2, fixed: 60 * µs}
	lucky := usual
	lucky.chance = func(r result.Request) float64 {
		if runs += count(r.N == listedN); r.N == listedN && runs == 1 {
			return 0.25
		}
		return 1
	}
	run, engine, group := freezing(1).setUp(Options{}, [][]workload{{lucky, usual}})
	group.Listed = func(*result.Benchmark, int) Listed { return Listed{N: listedN, Timed: 2 * µs, Follows: true} }
	if err := engine.Measure(t.Context(), group); err != nil {
		t.Fatal(err)
	}
	if b := run.Benchmarks[0]; b.Method != result.Sliced || runs < 2 {
		t.Errorf("after %d runs of the listing's size it was measured in %s, since %s", runs, b.Method, b.Why)
	}
}

func TestSlowFirstRunIsDependenceOnlyAfterOthers(t *testing.T) {
	for _, c := range []struct {
		cold, inherited time.Duration
		inOrder         bool
	}{
		{cold: 300 * µs},
		{cold: 5000 * µs},
		{inherited: 300 * µs, inOrder: true},
		{cold: 300 * µs, inherited: 5000 * µs, inOrder: true},
	} {
		w := workload{cpu: µs, threads: 2, fixed: 30 * µs, cold: c.cold, inherited: c.inherited}
		run, engine, group := freezing(1).setUp(Options{}, [][]workload{{w, w}})
		group.Listed = func(*result.Benchmark, int) Listed {
			return Listed{N: 1, Timed: w.fixed + c.cold + c.inherited, Follows: true}
		}
		if err := engine.Measure(t.Context(), group); err != nil {
			t.Fatal(err)
		}
		b := run.Benchmarks[0]
		warns := slices.ContainsFunc(b.Warnings, func(d result.Diagnostic) bool { return d.Code == "needs-earlier" })
		if b.Sampling.InOrder != c.inOrder || warns != c.inOrder {
			t.Errorf("%+v: it was measured in %s, since %s, with the warnings %v", c, b.Method, b.Why, b.Warnings)
		}
	}
}
