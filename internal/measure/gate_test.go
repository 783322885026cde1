package measure

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/tare/tare/internal/judge/budget"
	"github.com/tare/tare/internal/judge/compare"
	"github.com/tare/tare/internal/judge/gate"
	"github.com/tare/tare/internal/judge/stats"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
)

// noisyMachine has samples that vary by 7%, and stalls. In gateBudget, an interval on it
// is about 5% either way.
func noisyMachine(seed uint64) *machine {
	return &machine{seed: seed, noise: 0.07, layoutNoise: 0.02, processNoise: 0.01, stallEvery: 20}
}

// gateBudget is short so that the simulation is. It leaves a gate about 20 pairs.
const gateBudget = 2 * time.Second

// A gated is a simulated gate, by -fail-over or by a budget.
type gated struct {
	rows     int
	limit    float64
	change   float64 // of the first row; the others have none
	byBudget bool
}

// run returns the gate's answer, and the report behind it. Its benchmarks take turns.
func (g gated) run(t *testing.T, m *machine) (gate.Status, *compare.Report) {
	var benchmarks [][]workload
	for range g.rows {
		w := workload{cpu: 10 * µs, others: 10 * µs}
		benchmarks = append(benchmarks, []workload{w, w})
	}
	benchmarks[0][1].cpu += time.Duration(g.change * float64(10*µs))
	if !g.byBudget {
		r := m.compare(t, Options{Budget: gateBudget, Limit: &g.limit}, benchmarks...)
		return gate.Judge(r, gate.Options{Limit: &g.limit}).Status, r
	}
	budgets := []result.Budget{{Bench: ".", Unit: metric.Time, MaxChange: &g.limit}}
	enough := func(b *result.Benchmark, rules result.Rules) bool { return budget.Settled(budgets, b, rules) }
	r := m.compare(t, Options{Budget: gateBudget, Budgets: budgets, Enough: enough}, benchmarks...)
	r.Run.Budgets = budgets
	return gate.Judge(r, gate.Options{}).Status, r
}

// tally runs a gate on so many noisy machines, and counts its answers and the reports
// in which some interval misses the truth.
func (g gated) tally(t *testing.T, gates int) (answers map[gate.Status]int, misses int) {
	answers = make(map[gate.Status]int)
	var seconds float64
	for seed := range gates {
		g.byBudget = seed%2 == 1
		status, r := g.run(t, noisyMachine(uint64(seed)+uint64(g.limit*1e9)))
		answers[status]++
		miss := false
		for _, row := range r.Rows {
			truth := 0.0
			if row.Benchmark == r.Run.Benchmarks[0] {
				truth = g.change
			}
			if row.Unit == metric.Time {
				miss = miss || truth < row.Low || truth > row.High
				seconds += row.Benchmark.Seconds
			}
		}
		if miss {
			misses++
		}
	}
	t.Logf("limit %g%%, %d gates: %d pass, %d fail, %d have no answer; %d with a miss; %.1f s a benchmark",
		100*g.limit, gates, answers[gate.Pass], answers[gate.Fail], answers[gate.NoAnswer], misses, seconds/float64(gates*g.rows))
	return answers, misses
}

func TestGatesPassUnchangedCode(t *testing.T) {
	limits := []float64{0, 0.01, 0.05}
	for _, size := range []struct{ rows, gates int }{{1, 60}, {10, 14}, {100, 2}} {
		t.Run(fmt.Sprintf("%d rows", size.rows), func(t *testing.T) {
			t.Parallel()
			gates := size.gates * *scale
			var stopped, missed int
			for _, limit := range limits {
				answers, misses := gated{rows: size.rows, limit: limit}.tally(t, gates)
				stopped, missed = stopped+gates-answers[gate.Pass], missed+misses
			}
			most := int(math.Ceil(0.05 * float64(gates*len(limits))))
			if stopped > most || missed > most {
				t.Errorf("%d gates did not pass and %d have a miss; at most %d may", stopped, missed, most)
			}
		})
	}
}

func TestGatesStopRegressions(t *testing.T) {
	for _, g := range []gated{{rows: 1, change: 0.1}, {rows: 1, change: 0.2}, {rows: 10, change: 0.2}} {
		g.limit = 0.05
		t.Run(fmt.Sprintf("%d rows/%+g%%", g.rows, 100*g.change), func(t *testing.T) {
			t.Parallel()
			gates := 20 * *scale
			answers, misses := g.tally(t, gates)
			if max(answers[gate.Pass], misses) > gates/20 {
				t.Error("more than 5% are wrong")
			}
		})
	}
}

// A change of exactly the limit never settles, so it shows where overtime ends.
func TestOvertimeEndsAtALookWithinItsBound(t *testing.T) {
	const budget = gateBudget
	limit, overtimes := 0.1, 0
	base := workload{cpu: 10 * µs, others: 10 * µs}
	head := workload{cpu: 11 * µs, others: 10 * µs}
	for seed := range uint64(40) {
		opts := Options{Budget: budget, Length: 20 * time.Millisecond, Limit: &limit}
		bound := overtimeFactor * budget
		if seed%2 == 1 {
			opts.MostOvertime, bound = 2*budget, 2*budget
		}
		m := &machine{seed: seed, noise: 0.1}
		r := row(t, m.compare(t, opts, []workload{base, head}), metric.Time)
		b := r.Benchmark
		if b.Seconds > 1.05*bound.Seconds() {
			t.Errorf("seed %d: it took %.1f simulated seconds", seed, b.Seconds)
		}
		if b.Seconds < 1.1*budget.Seconds() {
			continue
		}
		overtimes++
		atLook := b.End == result.Settled && stats.LookShare(r.Pairs) > 0
		if !atLook && b.Seconds < bound.Seconds() {
			t.Errorf("seed %d: overtime ended as %s after %d pairs", seed, b.End, r.Pairs)
		}
	}
	if overtimes < 20 {
		t.Errorf("only %d of 40 went into overtime", overtimes)
	}
}

func TestHeadTooSlowForItsBudgetFails(t *testing.T) {
	limit := 0.05
	sides := []workload{{cpu: 10 * µs}, {cpu: 10 * µs, asleep: 900 * time.Millisecond}}
	r := noisyMachine(1).compare(t, Options{Budget: 2 * time.Second, Limit: &limit}, sides)
	if answer := gate.Judge(r, gate.Options{Limit: &limit}); answer.Status != gate.Fail {
		t.Errorf("after %d pairs, the answer is %+v", r.Rows[0].Pairs, answer)
	}
}
