package gate

import (
	"testing"

	"github.com/tare/tare/internal/judge/compare"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
)

// counting gives b's samples a counter with a mean for each side, give or take wobble, and a floor of 0.1.
func counting(b *result.Benchmark, unit string, wobble float64, means ...float64) *result.Benchmark {
	for i, round := range b.Rounds {
		for side, s := range round.Samples {
			n := float64(s.N)
			s.SetCount(unit, n*means[side]*(1+wobble*float64((i+side)%3-1)), 0.1*n)
		}
	}
	return b
}

func rowIn(b *result.Benchmark, unit string) (found compare.Row) {
	for _, row := range compare.Run(runOf(b)).Rows {
		if row.Unit == unit {
			found = row
		}
	}
	return found
}

func TestCountersAreInformational(t *testing.T) {
	plain := rowIn(timed(12, 0.002, 100, 100), metric.Time)
	for _, c := range []struct {
		wobble, base, head float64
		want               compare.Verdict
	}{
		{0, 3, 5, compare.Worse},
		{0.05, 50, 3, compare.Better},
		{0.05, 0.01, 3, compare.Worse},
		{0.9, 0.01, 0.05, compare.Same},
		{0.01, 0.09, 0.11, compare.Same},
		{0.9, 50, 60, compare.Unsure},
	} {
		b := counting(timed(12, 0.002, 100, 100), metric.Switches, c.wobble, c.base, c.head)
		row, time := rowIn(b, metric.Switches), rowIn(b, metric.Time)
		if row.Verdict != c.want || row.WorthMoreTime() || time.Low != plain.Low || time.High != plain.High {
			t.Errorf("%+v gave %+v, beside %+v", c, row, time)
		}
		run := runOf(b)
		if answer := byLimit(run, true); answer.Status != Pass || Pending(b, run.Rules, b.End, new(limit), nil) {
			t.Errorf("%+v stops or prolongs -fail-over: %v", c, answer.Findings)
		}
	}
}

func TestOwnMetricIsNotTakenForACounter(t *testing.T) {
	// Only head reports it, so the base has tare's counter by that name.
	b := sampled(12, metric.Reads, 0, 7, 7)
	for _, round := range b.Rounds {
		delete(round.Samples[0].Values, metric.Reads)
	}
	if row := rowIn(counting(b, metric.Reads, 0, 1, 1), metric.Reads); row.Verdict != compare.Added || row.Counter {
		t.Errorf("added: %+v", row)
	}

	run := runOf(counting(sampled(12, metric.Reads, 0, 0.001, 0.002), metric.Reads, 0, 1, 1))
	if row := rowIn(run.Benchmarks[0], metric.Reads); row.Verdict != compare.Changed {
		t.Errorf("with no direction: %+v", row)
	}
	run.Rules.Directions[metric.Reads] = metric.Lower
	if answer := byLimit(run, false); answer.Status != Fail {
		t.Errorf("with a direction: %+v", answer)
	}
}

func TestBudgetsGateCounters(t *testing.T) {
	change, most := result.Budget{MaxChange: new(limit)}, result.Budget{Max: new(0.0)}
	for _, c := range []struct {
		budget result.Budget
		counts []float64 // none if the counter could not be had
		want   Status
	}{
		{change, []float64{3, 3}, Pass},
		{change, []float64{0, 0.05}, Pass},
		{change, []float64{3, 4}, Fail},
		{change, []float64{0, 1}, Fail},
		{change, nil, NoAnswer},
		{most, []float64{0.05}, Pass},
		{most, []float64{1}, Fail},
		{most, nil, NoAnswer},
	} {
		times := []float64{100, 100}
		if c.budget.Absolute() {
			times = times[:1]
		}
		run := beside(timed(12, 0.002, times...))
		counting(run.Benchmarks[1], metric.Writes, 0, 0, 0)
		if c.counts != nil {
			counting(run.Benchmarks[0], metric.Writes, 0, c.counts...)
		}
		for _, b := range run.Benchmarks {
			b.Budgeted = []string{metric.Writes}
		}
		checked(run, c.budget).Budgets[0].Unit = metric.Writes
		if answer := Judge(compare.Run(run), Options{}); answer.Status != c.want {
			t.Errorf("%v against %+v: %+v", c.counts, c.budget, answer)
		}
	}
}
