package compare

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
)

func samplesOf(metrics ...Metric) Samples {
	b := &result.Benchmark{Outcomes: []result.Outcome{{State: result.Runs}, {State: result.Runs}}}
	return Samples{Benchmark: b, Heads: []int{1}, Metrics: metrics, Truncated: true}
}

func unpaired(all ...Samples) []Row {
	return Unpaired(&result.Run{Rules: result.Rules{Tolerance: 0.02}}, all).Rows
}

func two(unit string, base, head []float64) Metric {
	return Metric{Unit: unit, Sides: [][]float64{base, head}}
}

// around returns n values that alternate about x.
func around(x, wobble float64, n int) []float64 {
	xs := make([]float64, n)
	for i := range xs {
		xs[i] = x * math.Exp(wobble*float64(i%2*2-1))
	}
	return xs
}

func TestUnpairedVerdicts(t *testing.T) {
	none := math.NaN()
	exact := two("text-B", []float64{100}, []float64{101})
	exact.Exact = true
	for _, test := range []struct {
		name    string
		values  Metric
		verdict Verdict
		change  float64
	}{
		{"slower", two(metric.Time, around(100, 0.01, 10), around(120, 0.01, 6)), Worse, 0.2},
		{"more per second", two("B/s", around(100, 0.01, 10), around(150, 0.01, 10)), Better, 0.5},
		{"unknown direction", two("hits/op", around(100, 0.01, 10), around(150, 0.01, 10)), Changed, 0.5},
		{"the same", two(metric.Time, around(100, 0.002, 10), around(100.5, 0.002, 10)), Same, 0.005},
		{"noisy", two(metric.Time, around(100, 0.1, 10), around(103, 0.1, 10)), Unsure, 0.03},
		{"one time a side", two(metric.Time, []float64{100}, []float64{200}), Unsure, 1},
		{"one equal time a side", two(metric.Time, []float64{100}, []float64{100}), Unsure, 0},
		{"one time against many", two(metric.Time, []float64{100}, around(200, 0.01, 10)), Unsure, 1},
		{"an exact unit", exact, Worse, 0.01},
		{"a constant", two(metric.Bytes, around(4000, 0, 2), around(4008, 0, 2)), Worse, 0.002},
		{"zero to zero", two(metric.Allocs, []float64{0}, []float64{0}), Same, none},
		{"zero to one", two(metric.Allocs, []float64{0}, []float64{1}), Worse, none},
		{"zero to a half, which go test would print as zero", two(metric.Allocs, around(0, 0, 6), around(0.5, 0, 6)), Unsure, none},
		{"zero to more that varies", two(metric.Bytes, []float64{0, 0}, []float64{16, 900}), Worse, none},
		{"zero to a stray", two(metric.Bytes, around(0, 0, 6), []float64{0, 0, 0, 9, 0, 0}), Unsure, none},
		{"more to zero", two(metric.Bytes, around(64, 0, 6), around(0, 0, 6)), Better, -1},
		{"negative values", two("score", []float64{-101, -99, -101, -99}, []float64{-51, -49, -51, -49}), Changed, 0.5},
		{"Case 15: a truncated step", two(metric.Allocs, around(9, 0, 10), around(10, 0, 10)), Unsure, 1.0 / 9},
		{"Case 35: vanished work", two(metric.Time, around(4e-9, 0.01, 10), around(0.25e-9, 0.01, 10)), Unsure, -0.9375},
		{"added", two(metric.Time, nil, []float64{1}), Added, none},
		{"removed", two(metric.Time, []float64{1}, nil), Removed, none},
	} {
		row := unpaired(samplesOf(test.values))[0]
		if row.Verdict != test.verdict || math.Abs(row.Change-test.change) > 1e-9 || math.IsNaN(row.Change) != math.IsNaN(test.change) {
			t.Errorf("%s: %s by %v, want %s by %v", test.name, row.Verdict, row.Change, test.verdict, test.change)
		}
		if (row.MorePairs > 0) != (row.Verdict == Unsure && row.Doubt == "") {
			t.Errorf("%s: %s, needing %d more samples", test.name, row.Verdict, row.MorePairs)
		}
	}
}

func TestOnlyVaryingRowsSpendConfidence(t *testing.T) {
	base, head := around(100, 0.01, 10), around(110, 0.01, 10)
	rates := func(times []float64) (rates []float64) {
		for _, x := range times {
			rates = append(rates, 1e6/x)
		}
		return rates
	}
	times := two(metric.Time, base, head)
	rows := unpaired(samplesOf(times, two("B/s", rates(base), rates(head)), two(metric.Bytes, around(8, 0, 10), around(8, 0, 10))))
	// Each side's logarithms have a variance of 0.001/9, and t is 2.10092 at 18 degrees.
	want := 1.1*math.Exp(2.10092*math.Sqrt(2*0.001/9/10)) - 1
	if math.Abs(rows[0].High-want) > 1e-6 || !rows[1].Derived || math.Abs((1+rows[1].Low)*(1+want)-1) > 1e-6 {
		t.Errorf("want a bound of %v in %+v", want, rows)
	}
	if wider := unpaired(slices.Repeat([]Samples{samplesOf(times)}, 20)...)[0]; wider.High < want+0.005 {
		t.Errorf("among 20 rows the bound is only %v", wider.High)
	}
}

func TestUnpairedIntervalsHoldTogether(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	draw := func(n int, center, noise float64) (xs []float64) {
		for range n {
			xs = append(xs, center*math.Exp(noise*random.NormFloat64()))
		}
		return xs
	}
	const reports = 1000
	missed := 0
	for range reports {
		var all []Samples
		for i := range 30 {
			all = append(all, samplesOf(two(metric.Time, draw(10, 100, 0.05), draw(8+i%5, 110, 0.03+0.01*float64(i%4)))))
		}
		if slices.ContainsFunc(unpaired(all...), func(r Row) bool { return r.Low > 0.1 || r.High < 0.1 }) {
			missed++
		}
	}
	t.Logf("some interval missed in %d of %d reports", missed, reports)
	if missed < 25 || missed > 70 {
		t.Errorf("want about 50")
	}
}

func TestMoreSamplesSettleARow(t *testing.T) {
	at := func(n int) Row {
		return unpaired(samplesOf(two(metric.Time, around(100, 0.1, n), around(103, 0.1, n))))[0]
	}
	n := (10 + at(10).MorePairs) &^ 1
	if at(n).Verdict != Worse || at(n*3/4&^1).Verdict != Unsure {
		t.Errorf("%d samples give %s, and three quarters of them %s", n, at(n).Verdict, at(n*3/4&^1).Verdict)
	}
}
