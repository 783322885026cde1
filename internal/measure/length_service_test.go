package measure

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/tare/tare/internal/judge/compare"
	"github.com/tare/tare/internal/result"
)

// serve measures a service in slices with the default budget, and returns the verdicts on it and its parts.
func serve(ctx context.Context, t *testing.T, m *machine, sides ...workload) *compare.Report {
	run, engine, group := m.setUp(Options{Budget: time.Minute, Stretch: 10 * time.Minute}, [][]workload{sides})
	asServices(&group, 20*time.Millisecond, "")
	if err := engine.Measure(ctx, group); err != nil {
		t.Fatal(err)
	}
	run.Benchmarks = run.Benchmarks[0].WithParts()
	return compare.Run(run)
}

// flushing stalls about every three seconds, which costs it a fifth more time.
var flushing = workload{cpu: 100 * µs, rareEvery: 30_000, rareAsleep: 600 * time.Millisecond}

func TestLongStartsMeetACostThatComesSeldom(t *testing.T) {
	t.Parallel()
	const runs = 20
	var worse int
	for seed := range uint64(runs) {
		r := serve(t.Context(), t, busyHost(seed), workload{cpu: 100 * µs}, flushing).Rows[0]
		if r.Verdict == compare.Same || !r.Benchmark.Sampling.Full || !r.Benchmark.Sampling.Apart {
			t.Errorf("seed %d: %s, %+.3f, with %+v", seed, r.Verdict, r.Change, r.Benchmark.Sampling)
		}
		worse += count(r.Verdict == compare.Worse)
	}
	if worse < runs*9/10 {
		t.Errorf("%d of %d runs found it", worse, runs)
	}
	if s := serve(t.Context(), t, &machine{noise: 0.01}, flushing).Summaries[0]; s.Center < 110e-6 {
		t.Errorf("one side alone has a latency of %g", s.Center)
	}
}

func TestStartsThatAreCutShortInDisputeAreNotTheSame(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	m, base := &machine{noise: 0.001}, workload{cpu: 100 * µs}
	base.observe = func(result.Request) {
		if m.elapsed > 35*time.Second { // in the second long round
			cancel()
		}
	}
	r := serve(ctx, t, m, base, flushing).Rows[0]
	if r.Verdict != compare.Unsure || r.Doubt != compare.Unproven {
		t.Errorf("it is %s (%s), after %d long rounds", r.Verdict, r.Doubt, len(r.Benchmark.With(result.Long)))
	}
}

// The first part gets three times slower, and eleven others do not change.
func TestPartsHoldTogetherAndKeepStartsShort(t *testing.T) {
	t.Parallel()
	runs := 60 * *scale
	base := workload{cpu: 100 * µs, parts: slices.Repeat([]float64{1}, 12)}
	head := workload{cpu: 100 * µs, parts: append([]float64{3}, base.parts[1:]...)}
	var found, hidden, alarms, slow int
	for seed := range uint64(runs) {
		r := serve(t.Context(), t, busyHost(seed), base, head)
		changed := func(row compare.Row) bool { return row.Benchmark.Name == "0/0" }
		verdict := r.Rows[slices.IndexFunc(r.Rows, changed)].Verdict
		found += count(verdict == compare.Worse)
		hidden += count(verdict != compare.Worse && verdict != compare.Unsure)
		alarms += count(slices.ContainsFunc(r.Rows, func(row compare.Row) bool { return !changed(row) && row.Verdict.Differs() }))
		slow += count(r.Run.Benchmarks[0].Seconds > 80)
	}
	t.Logf("of %d runs, %d find it, %d hide it, %d have an alarm, and %d are slow", runs, found, hidden, alarms, slow)
	if runs-found > runs/100 || hidden > 0 || alarms > runs/20 || slow > runs/20 {
		t.Fail()
	}
}
