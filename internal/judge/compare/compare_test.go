package compare

import (
	"math"
	"testing"
	"time"

	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
)

// values are a unit's value on each side, and how far it wobbles, as a fraction.
type values struct {
	unit               string
	base, head, wobble float64
}

// benchmark returns twelve rounds in which the wobbles average to nothing.
func benchmark(metrics ...values) *result.Benchmark {
	b := &result.Benchmark{Name: "X", End: result.OutOfTime, Outcomes: []result.Outcome{{State: result.Runs}, {State: result.Runs}}}
	for i := range 12 {
		base, head := new(result.Sample), new(result.Sample)
		for _, m := range metrics {
			base.Set(m.base*(1+m.wobble*float64(i%2*2-1)), m.unit)
			head.Set(m.head*(1+m.wobble*float64(i%3-1)), m.unit)
		}
		b.Rounds = append(b.Rounds, result.Round{Role: result.Counted, Samples: []*result.Sample{base, head}})
	}
	return b
}

func report(benchmarks ...*result.Benchmark) *Report {
	rules := result.Rules{Tolerance: 0.02, Family: len(benchmarks), Directions: map[string]metric.Direction{"score": metric.Higher}}
	return Run(&result.Run{Rules: rules, Benchmarks: benchmarks})
}

func TestVerdicts(t *testing.T) {
	none := math.NaN()
	for _, test := range []struct {
		name    string
		values  values
		verdict Verdict
		change  float64
	}{
		{"slower", values{"ns/op", 100, 110, 0.01}, Worse, 0.1},
		{"faster", values{"ns/op", 100, 80, 0.01}, Better, -0.2},
		{"a change is not a ratio", values{"ns/op", 100, 230, 0.01}, Worse, 1.3},
		{"certain but under half the tolerance", values{"ns/op", 100, 100.9, 0.001}, Same, 0.009},
		{"certain and over half the tolerance", values{"ns/op", 100, 101.1, 0.001}, Worse, 0.011},
		{"noisy", values{"ns/op", 100, 103, 0.1}, Unsure, 0.03},
		{"more per second", values{"items/s", 100, 150, 0.01}, Better, 0.5},
		{"time per anything", values{"ns/item", 100, 150, 0.01}, Worse, 0.5},
		{"unknown direction", values{"hits/op", 100, 150, 0.01}, Changed, 0.5},
		{"declared direction", values{"score", 100, 150, 0.01}, Better, 0.5},
		{"negative values", values{"score", -100, -50, 0.01}, Better, 0.5},
		{"any change in a constant", values{"allocs/op", 1000, 1001, 0}, Worse, 0.001},
		{"unrounded", values{"allocs/op", 9.98, 10.01, 0}, Worse, 0.03 / 9.98},
		{"a constant with strays", values{"B/op", 4096.2, 4096.4, 0.00005}, Same, 0.2 / 4096.2},
		{"zero to zero", values{"allocs/op", 0.001, 0.009, 0.1}, Same, none},
		{"zero to zero bytes", values{"B/op", 0, 0.9, 0}, Same, none},
		{"zero to more", values{"allocs/op", 0.001, 1, 0}, Worse, none},
		{"zero to one byte", values{"B/op", 0, 1, 0}, Worse, none},
		{"zero to more that varies", values{"B/op", 0, 500, 0.1}, Worse, none},
		{"more to zero", values{"B/op", 64, 0, 0.1}, Better, -1},
	} {
		row := report(benchmark(test.values)).Rows[0]
		if row.Verdict != test.verdict || math.Abs(row.Change-test.change) > 1e-9 || math.IsNaN(row.Change) != math.IsNaN(test.change) {
			t.Errorf("%s: %s by %v, want %s by %v", test.name, row.Verdict, row.Change, test.verdict, test.change)
		}
		if (row.MorePairs > 0) != (row.Verdict == Unsure) {
			t.Errorf("%s: %s, needing %d more pairs", test.name, row.Verdict, row.MorePairs)
		}
	}
}

func TestConfidenceIsShared(t *testing.T) {
	slower := values{"ns/op", 100, 110, 0.01}
	width := func(benchmarks ...*result.Benchmark) float64 {
		row := report(benchmarks...).Rows[0]
		return row.High - row.Low
	}
	alone := width(benchmark(slower))

	withThroughput := benchmark(slower, values{"B/op", 64, 32, 0}, values{"allocs/op", 0, 0, 0})
	for _, r := range withThroughput.Rounds {
		for _, s := range r.Samples {
			s.Set(1000/s.Values[metric.Time], "B/s")
		}
	}
	if width(withThroughput) != alone {
		t.Error("constant and derived rows spent confidence")
	}
	rows := report(withThroughput).Rows
	if time, rate := rows[0], rows[1]; !rate.Derived || rate.Verdict != Worse || math.Abs((1+rate.Low)*(1+time.High)-1) > 1e-9 {
		t.Errorf("throughput is %+v beside time %+v", rate, time)
	}

	if width(benchmark(slower, values{"B/op", 640, 320, 0.1})) <= alone || width(benchmark(slower), benchmark(slower)) <= alone {
		t.Error("another row that varies spent no confidence")
	}
	early := benchmark(slower)
	early.End = result.Settled
	if width(early) <= alone {
		t.Error("stopping early spent no confidence")
	}
	collecting := benchmark(slower)
	for i, r := range collecting.Rounds {
		collecting.Rounds[i].Method = result.Shared
		for _, s := range r.Samples {
			s.Collections, s.Wall, s.Running = 10, 11*time.Millisecond, 10*time.Millisecond
		}
	}
	if width(collecting) != alone {
		t.Error("sides that collect equally often widened the interval")
	}
	for _, r := range collecting.Rounds {
		r.Samples[0].Collections = 9
	}
	if extra := width(collecting) - alone; math.Abs(extra-0.022) > 0.001 {
		t.Errorf("a tenth of the time unseen, and a tenth fewer collections, widened the interval by %v", extra)
	}
}

// For a binary that prints whole numbers.
func TestRoundedCounts(t *testing.T) {
	for _, test := range []struct {
		bytes, allocs values
		verdict       Verdict
		doubt         Doubt
	}{
		{values{"B/op", 159, 160, 0}, values{"allocs/op", 9, 10, 0}, Unsure, BelowResolution},
		{values{"B/op", 96, 128, 0}, values{"allocs/op", 3, 4, 0}, Worse, ""},
		{values{"B/op", 0, 8, 0}, values{"allocs/op", 0, 1, 0}, Worse, ""},
		{values{"B/op", 160, 160, 0}, values{"allocs/op", 9, 11, 0}, Worse, ""},
		{values{"B/op", 8000, 8001, 0}, values{"allocs/op", 999, 1000, 0}, Same, ""},
	} {
		b := benchmark(test.bytes, test.allocs)
		b.Rounds[0].Samples[0].Truncated = true
		if row := report(b).Rows[1]; row.Verdict != test.verdict || row.Doubt != test.doubt || row.Beyond(0.05) != (row.Verdict == Worse) {
			t.Errorf("%v with %v: %s %q", test.allocs, test.bytes, row.Verdict, row.Doubt)
		}
	}
}

func TestVanishedWorkIsSuspect(t *testing.T) {
	r := report(benchmark(values{"ns/op", 4, 0.25, 0.01}), benchmark(values{"ns/op", 4, 1.5, 0.01}), benchmark(values{"ns/op", 0.25, 4, 0.01}))
	for i, want := range []Doubt{Suspect, "", ""} {
		if row := r.Rows[i]; row.Doubt != want || row.Verdict.Differs() != (want == "") {
			t.Errorf("row %d is %s %q", i, row.Verdict, row.Doubt)
		}
	}
	if math.Abs(r.Geomeans[0].Base-1e-9) > 1e-15 {
		t.Errorf("suspect rows entered a mean: %+v", r.Geomeans)
	}
}

func TestBeyond(t *testing.T) {
	for _, test := range []struct {
		values values
		want   bool
	}{
		{values{"ns/op", 100, 120, 0.01}, true},
		{values{"ns/op", 100, 106, 0.02}, false}, // only the estimate is
		{values{"ns/op", 100, 80, 0.01}, false},
		{values{"items/s", 100, 80, 0.01}, true},
		{values{"items/s", 100, 120, 0.01}, false},
		{values{"hits/op", 100, 200, 0.01}, false},
		{values{"allocs/op", 0, 1, 0}, true},
		{values{"allocs/op", 0, 0, 0}, false},
		{values{"B/op", 8, 8.5, 0}, false}, // less than a byte
	} {
		got := false
		for _, row := range report(benchmark(test.values)).Rows {
			got = got || row.Beyond(0.05)
		}
		if got != test.want {
			t.Errorf("%v beyond 5%% = %t", test.values, got)
		}
	}
}

func TestOutcomes(t *testing.T) {
	runs, absent := result.Outcome{State: result.Runs}, result.Outcome{State: result.Absent}
	fails := func(reason string) result.Outcome { return result.Outcome{State: result.Failed, Reason: reason} }
	for _, test := range []struct {
		base, head result.Outcome
		verdict    Verdict
		broken     bool
	}{
		{absent, runs, Added, false},
		{runs, absent, Removed, false},
		{runs, result.Outcome{State: result.Skipped}, Skipped, false},
		{fails("boom"), runs, Failed, false},
		{runs, fails("boom"), Failed, true},
		{absent, fails("boom"), Failed, true},
		{runs, result.Outcome{State: result.Hung}, Failed, true},
		{fails("open /tmp/x123 at 0xc0f"), fails("open /tmp/x98 at 0xab"), Failed, false},
		{fails("boom"), fails("bang"), Failed, true},
	} {
		r := report(&result.Benchmark{Outcomes: []result.Outcome{test.base, test.head}})
		if r.Rows[0].Verdict != test.verdict || r.Broken() != test.broken {
			t.Errorf("%v against %v: %s, broken %t", test.head, test.base, r.Rows[0].Verdict, r.Broken())
		}
	}
}

func TestGraftedFailureIsHeads(t *testing.T) {
	failed := result.Outcome{State: result.Failed, Reason: "no such file"}
	if !report(&result.Benchmark{Grafted: true, Outcomes: []result.Outcome{failed, failed}}).Broken() {
		t.Error("head's own edit fails, and nothing is broken")
	}
}

func TestOccasionalAllocations(t *testing.T) {
	for iterations, want := range map[int]Verdict{10: Same, 100_000: Unsure} {
		b := benchmark(values{"B/op", 0, 0, 0})
		for _, r := range b.Rounds {
			r.Samples[0].N = iterations
		}
		b.Rounds[3].Samples[1].Set(600, "B/op")
		if row := report(b).Rows[0]; row.Verdict != want {
			t.Errorf("600 B/op in one sample of %d iterations is %s", iterations, row.Verdict)
		}
	}
}

func TestGeomean(t *testing.T) {
	r := report(benchmark(values{"ns/op", 100, 400, 0.01}), benchmark(values{"ns/op", 400, 400, 0.01}))
	if m := r.Geomeans[0]; math.Abs(m.Base-200e-9) > 1e-15 || math.Abs(m.Change-1) > 1e-9 || !(m.Low < 1 && m.Low > 0.9) {
		t.Errorf("geomean = %+v", m)
	}
}

func TestStraysAgainstAllocations(t *testing.T) {
	b := benchmark(values{"allocs/op", 0, 6, 0.3})
	b.Rounds[3].Samples[0].Set(0.4, "allocs/op")
	if row := report(b).Rows[0]; row.Verdict != Worse || row.Base != 0 {
		t.Errorf("one stray against six in each operation: %s, from %v", row.Verdict, row.Base)
	}
}

func TestLumpyAllocationsAreNoGain(t *testing.T) {
	b := benchmark(values{"allocs/op", 1, 0, 0})
	for range 4 {
		b.Rounds = append(b.Rounds, b.Rounds...)
	}
	for _, r := range b.Rounds[:4] {
		r.Samples[1].Set(3, "allocs/op")
	}
	if row := report(b).Rows[0]; row.Verdict.Differs() {
		t.Errorf("one in each operation against three in every third: %s, to %v", row.Verdict, row.Head)
	}
}

func TestUnprovenIsNeverTheSame(t *testing.T) {
	b := benchmark(values{"ns/op", 100, 100, 0.001}, values{"allocs/op", 1, 2, 0})
	b.Unproven = true
	rows := report(b).Rows
	if rows[0].Verdict != Unsure || rows[0].Doubt != Unproven || rows[1].Verdict != Worse || rows[1].Doubt != "" {
		t.Errorf("got %+v", rows)
	}
}
