package measure

import (
	"context"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/tare/tare/internal/judge/compare"
	"github.com/tare/tare/internal/judge/stats"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
)

func TestSpareTimeGoesWhereItSettlesARow(t *testing.T) {
	easy, turns := workload{cpu: 10 * µs}, workload{cpu: 10 * µs, others: 10 * µs}
	const reports = 20
	settled := func(share bool, noise float64) (rows int, seconds float64) {
		for seed := range uint64(reports) {
			m := &machine{seed: seed, noise: 0.002, aloneNoise: noise}
			run, engine, group := m.setUp(Options{Length: 150 * time.Millisecond}, [][]workload{{turns, turns}, {easy, easy}, {easy, easy}, {easy, easy}})
			engine.ShareTime = share
			if err := engine.Measure(t.Context(), group); err != nil {
				t.Fatal(err)
			}
			r := row(t, compare.Run(run), metric.Time)
			rows, seconds = rows+count(r.Verdict == compare.Same), seconds+r.Benchmark.Seconds
			if b := r.Benchmark; b.End == result.Settled && stats.LookShare(r.Pairs) == 0 {
				t.Errorf("seed %d: it ended after %d pairs, which is no look", seed, r.Pairs)
			}
		}
		return rows, seconds
	}
	alone, _ := settled(false, 0.022)
	if shared, _ := settled(true, 0.022); alone > reports/2 || shared < alone+reports/4 {
		t.Errorf("of %d rows, %d are settled with spare time, and %d without", reports, shared, alone)
	}
	_, before := settled(false, 0.3)
	if _, after := settled(true, 0.3); after > 1.2*before {
		t.Errorf("hopeless rows took %.0f s with spare time, and %.0f without", after, before)
	}
}

// goOn measures a benchmark again, from where an earlier run left it, if there was one.
func goOn(ctx context.Context, t *testing.T, m *machine, earlier *result.Benchmark, adapt func(*Engine, *Group)) compare.Row {
	w := workload{cpu: 10 * µs, others: 10 * µs}
	run, engine, group := m.setUp(Options{Budget: time.Second, Length: 20 * time.Millisecond}, [][]workload{{w, w}})
	group.Earlier = func(*result.Benchmark) *result.Benchmark { return earlier }
	for i, s := range group.Subjects {
		s.(*side).random = rand.New(rand.NewPCG(m.seed+uint64(m.elapsed), uint64(i)))
	}
	if adapt != nil {
		adapt(engine, &group)
	}
	if err := engine.Measure(ctx, group); err != nil {
		t.Fatal(err)
	}
	return compare.Run(run).Rows[0]
}

// A user goes on until there is a verdict, up to ten times. No interval on the way may miss.
func TestConfidenceHoldsHoweverOftenARunGoesOn(t *testing.T) {
	t.Parallel()
	users := 100 * *scale
	var misled, settled int
	for seed := range uint64(users) {
		m := &machine{seed: seed, noise: 0.04, layoutNoise: 0.02}
		r := goOn(t.Context(), t, m, nil, nil)
		missed := r.Low > 0 || r.High < 0
		for runs := 0; r.Verdict == compare.Unsure && runs < 10; runs++ {
			before := r.Pairs
			r = goOn(t.Context(), t, m, r.Benchmark, nil)
			missed = missed || r.Low > 0 || r.High < 0
			if r.Pairs <= before || r.Benchmark.End != result.Settled || stats.LookShare(r.Pairs) == 0 {
				t.Fatalf("seed %d: it went from %d pairs to %d, and ended %s", seed, before, r.Pairs, r.Benchmark.End)
			}
		}
		layouts := make(map[int]bool)
		for _, round := range r.Benchmark.With(result.Counted) {
			layouts[round.Layout] = true
		}
		if len(layouts) != r.Pairs {
			t.Errorf("seed %d: %d pairs came from %d layouts", seed, r.Pairs, len(layouts))
		}
		misled, settled = misled+count(missed), settled+count(r.Verdict == compare.Same)
	}
	t.Logf("of %d users, %d saw an interval that misses, and %d ended with the same", users, misled, settled)
	if misled > users/20 || settled < users/2 {
		t.Error("too many were misled, or too few got an answer")
	}
}

func TestInterruptedExtensionReturnsToALook(t *testing.T) {
	m := &machine{seed: 1, noise: 0.3}
	first := goOn(t.Context(), t, m, nil, nil)
	look := compare.LookFor(first.Benchmark, result.Rules{Family: 1}, first.Benchmark.End, 1)
	for cutAt, want := range map[int]int{look - 1: first.Pairs, look + 1: look} {
		ctx, cancel := context.WithCancel(t.Context())
		r := goOn(ctx, t, m, first.Benchmark, func(e *Engine, _ *Group) {
			e.Budget = time.Minute
			e.Progress = func(_ *result.Benchmark, rounds int) {
				if rounds == cutAt {
					cancel()
				}
			}
		})
		cancel()
		if r.Pairs != want || want == first.Pairs && (r.Low != first.Low || r.High != first.High) {
			t.Errorf("cut after %d pairs, it has %d and ended %s; the first run had %d", cutAt, r.Pairs, r.Benchmark.End, first.Pairs)
		}
	}
}

func TestRunGoesOnOnlyByItsOwnMethod(t *testing.T) {
	m := &machine{seed: 1, noise: 0.3}
	inTurns := goOn(t.Context(), t, m, nil, nil).Benchmark
	m.freezes = true
	inSlices := goOn(t.Context(), t, m, nil, nil).Benchmark
	if b := goOn(t.Context(), t, m, inTurns, nil).Benchmark; b.Method != result.Turns || inSlices.Method != result.Sliced {
		t.Errorf("it went on in %s, and afresh in %s", b.Method, inSlices.Method)
	}
	m.freezes = false
	if r := goOn(t.Context(), t, m, inSlices, nil); r.Pairs != 0 || r.Benchmark.Warnings[0].Code != "not-continued" {
		t.Errorf("without its method, it has %d pairs and the warnings %v", r.Pairs, r.Benchmark.Warnings)
	}
}

func TestCrowdedTableGoesOnInLongSlices(t *testing.T) {
	measure := func(earlier *result.Benchmark) *result.Benchmark {
		w := workload{cpu: 100 * µs, resident: 80 << 20, sharedFactor: 1.3}
		m := &machine{seed: 1, processNoise: 0.1, freezes: true}
		run, engine, group := m.setUp(Options{}, [][]workload{{w, w}})
		group.Earlier = func(*result.Benchmark) *result.Benchmark { return earlier }
		if err := engine.Measure(t.Context(), group); err != nil {
			t.Fatal(err)
		}
		return run.Benchmarks[0]
	}
	first := measure(nil)
	before, after := first.With(result.Counted), measure(first).With(result.Counted)
	if slice := after[len(after)-1].Slice; len(after) <= len(before) || slice != before[0].Slice || slice == 0 {
		t.Errorf("%d rounds in slices of %v went on to %d in slices of %v", len(before), before[0].Slice, len(after), slice)
	}
}

// Unmatched layouts could pass for a cost that only long runs have.
func TestLongRoundHasALayoutWhenSidesGoOnApart(t *testing.T) {
	m := &machine{seed: 1, noise: 0.3}
	apart := func(e *Engine, g *Group) {
		e.Length, e.Budget = 0, 5*time.Second
		g.Conflict = func(*result.Benchmark) string { return "both listen on one port" }
	}
	first := goOn(t.Context(), t, m, nil, apart).Benchmark
	long := goOn(t.Context(), t, m, first, apart).Benchmark.With(result.Long)
	if !first.Sampling.Apart || len(long) <= len(first.With(result.Long)) {
		t.Fatalf("it was sampled as %+v, and went on to %d long rounds", first.Sampling, len(long))
	}
	for i, round := range long {
		if round.Layout == 0 {
			t.Errorf("long round %d ran the binaries as built", i)
		}
	}
}
