package budget

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tare/tare/internal/config"
	"github.com/tare/tare/internal/judge/stats"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
)

func parse(t *testing.T, text string) ([]result.Budget, error) {
	dir := t.TempDir()
	os.WriteFile(filepath.Join(dir, "tare.toml"), []byte(text), 0o644)
	file, err := config.Load(dir)
	if err != nil {
		return nil, err
	}
	return file.Budgets, file.BudgetFault
}

func TestParseErrors(t *testing.T) {
	const first = "[[budget]]\nmax-change = '1%'\n\n[[budget]]\nbench = 'A'\n"
	for text, want := range map[string]string{
		"":                                  "tare.toml:4: budget has no limit",
		"max_change = '4%'":                 `tare.toml:6: unknown key "max_change" in a budget; did you mean max-change?`,
		"max-change = 0.04":                 `tare.toml:6: max-change cannot be "0.04": write a percentage with its sign`,
		"max = 2":                           `tare.toml:6: max cannot be "2": for the unit sec/op, write a time`,
		"unit = 'B/op'\nmax = '2ms'":        `tare.toml:7: max cannot be "2ms": for the unit B/op, write a size`,
		"unit = 'B/op'\nmin = '1MB/s'":      `tare.toml:7: min cannot be "1MB/s"`,
		"max = ['1s', '2s']":                "tare.toml:6: max must be one string or number",
		"growth = 'n!'":                     `tare.toml:6: growth cannot be "n!"`,
		"growth = 'n'\nat = '1M'":           "tare.toml:7: at is the size at which",
		"growth = 'n'\nunit = 'MB/s'":       "tare.toml:7: unit must be",
		"max = '1s'\nbase = 'v1'":           "tare.toml:7: base is what max-change compares with",
		"max = '1s'\nmin = '2s'":            "tare.toml:7: min is above max",
		"max = '1s'\n[[budget]]\nbench='('": `tare.toml:8: bench cannot be "("`,
	} {
		if _, err := parse(t, first+text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: error %v, want %s", text, err, want)
		}
	}
}

// measured returns a benchmark whose sides have the given means in a unit, give or take wobble.
func measured(name, unit string, wobble float64, means ...float64) *result.Benchmark {
	b := &result.Benchmark{Name: name, End: result.OutOfTime}
	for range means {
		b.Outcomes = append(b.Outcomes, result.Outcome{State: result.Runs})
	}
	for i := range 20 {
		round := result.Round{Role: result.Counted}
		for side, mean := range means {
			s := &result.Sample{N: 1e6}
			s.Set(100, "ns/op")
			s.Set(mean*(1+wobble*float64((i+side)%2*2-1)), unit)
			round.Samples = append(round.Samples, s)
		}
		b.Rounds = append(b.Rounds, round)
	}
	return b
}

func states(t *testing.T, text string, benchmarks ...*result.Benchmark) string {
	budgets, err := parse(t, "[[budget]]\n"+text)
	if err != nil {
		t.Fatal(err)
	}
	run := &result.Run{Budgets: budgets, Benchmarks: benchmarks, Sides: make([]result.Side, len(benchmarks[0].Outcomes)), Rules: result.Rules{Tolerance: 0.02, Family: len(benchmarks)}}
	lines := Judge(run)
	if errs := Vacant(run, lines); errs != nil {
		return "vacant"
	}
	var all []string
	for _, l := range lines {
		all = append(all, string(l.State))
	}
	return strings.Join(all, " ")
}

func TestStates(t *testing.T) {
	ended := func(base, head result.State) *result.Benchmark {
		return &result.Benchmark{Name: "A", Outcomes: []result.Outcome{{State: base}, {State: head}}}
	}
	const time10, allocs0, rate10 = "max-change = '10%'", "unit = 'allocs/op'\nmax-change = '0%'", "unit = 'MB/s'\nmax-change = '10%'"
	for _, c := range []struct {
		budget string
		b      *result.Benchmark
		want   string
	}{
		// A planted +50% fails.
		{time10, measured("A", "ns/op", 0.01, 100, 150), "broken"},
		// Each unit has its own limit and direction.
		{time10, measured("A", "ns/op", 0.01, 100, 105), "held"},
		{time10, measured("A", "ns/op", 0.03, 100, 111), "unsettled"},
		{allocs0, measured("A", "allocs/op", 0, 20, 21), "broken"},
		{allocs0, measured("A", "allocs/op", 0, 0, 1), "broken"},
		{allocs0, measured("A", "allocs/op", 0, 0, 0.001), "held"},
		{allocs0, measured("A", "allocs/op", 0, 3, 3.001), "held"},
		{rate10, measured("A", "MB/s", 0.01, 100, 150), "held"},
		{rate10, measured("A", "MB/s", 0.01, 100, 80), "broken"},

		{time10, measured("A", "ns/op", 0.01, 4, 0.25), "unsettled"},
		{time10, ended(result.Runs, result.Absent), "removed"},
		{time10, ended(result.Absent, result.Runs), "new"},
		{time10, ended(result.Failed, result.Failed), "failed"},
		{time10, ended(result.Runs, result.Skipped), "skipped"},
		{time10, ended(result.Failed, result.Runs), "unsettled"},
		{time10 + "\nbench = 'A/deeper'", ended(result.Runs, result.Hung), "failed"},
		{rate10, measured("A", "ns/op", 0.01, 100, 150), "vacant"},
		{"unit = 'hits/op'\nmax-change = '1%'", measured("A", "hits/op", 0, 1, 2), "vacant"},

		{"max = '2ms'\nmin = '1.9ms'", measured("A", "ns/op", 0.01, 1.5e6), "held broken"},
		{"max = '2ms'", measured("A", "ns/op", 0.05, 2.01e6), "unsettled"},
		{"unit = 'allocs/op'\nmax = '0'", measured("A", "allocs/op", 0, 1), "broken"},
		{"unit = 'allocs/op'\nmax = 1", measured("A", "allocs/op", 0, 1.0002), "held"},
		{"unit = 'B/s'\nmin = '1GB/s'", measured("A", "MB/s", 0.01, 900), "broken"},
		{"unit = 'B/op'\nmax = 64", measured("A", "B/op", 0, 65), "broken"},
		{"unit = 'B/op'\nmax = 64", measured("A", "ns/op", 0, 65), "vacant"},
		{time10 + "\nskip = 'A'", ended(result.Runs, result.Absent), "vacant"},
		{time10 + "\nskip = 'A/deeper'", ended(result.Runs, result.Failed), "failed"},
		{"growth = 'n'", measured("A", "ns/op", 0.01, 100), "vacant"},
	} {
		if got := states(t, c.budget, c.b); got != c.want {
			t.Errorf("%q on %+v is %s, want %s", c.budget, result.Values(c.b.Rounds[:min(len(c.b.Rounds), 1)], len(c.b.Outcomes)-1, "sec/op"), got, c.want)
		}
	}
}

func TestLosingAUnitShows(t *testing.T) {
	if got := states(t, "unit = 'B/s'\nmin = '1MB/s'", measured("A", "MB/s", 0.01, 900), measured("B", "ns/op", 0.01, 100)); got != "held unreported" {
		t.Error(got)
	}
}

func TestFamilies(t *testing.T) {
	var quadratic []*result.Benchmark
	for n := 10.0; n <= 10000; n *= 10 {
		quadratic = append(quadratic, measured(fmt.Sprint("A/n=", n), "ns/op", 0.01, n*n))
	}
	for text, want := range map[string]string{
		"growth = 'n log n'": "broken", "growth = 'n^2'": "held",
		"at = '100k'\nmax = '1s'": "broken", "at = '100k'\nmax = '11s'": "unsettled", "at = '100k'\nmax = '5m'": "held",
	} {
		if got := states(t, text, quadratic...); got != want {
			t.Errorf("%q is %s, want %s", text, got, want)
		}
	}
}

// A change of exactly the limit is the worst case for a gate that looks many times.
func TestFalseAlarmsAtTheLimit(t *testing.T) {
	const checks = 400
	budgets := []result.Budget{{Bench: ".", Unit: metric.Time, MaxChange: new(0.04)}}
	rules := result.Rules{Tolerance: 0.02, Family: 1}
	random, alarms := rand.New(rand.NewPCG(1, 2)), 0
	for range checks {
		b := measured("A", "ns/op", 0, 100, 104)
		for b.Rounds = nil; len(b.Rounds) < 60 && b.End != result.Settled; {
			base, head := new(result.Sample), new(result.Sample)
			base.Set(100*(1+0.03*random.NormFloat64()), "ns/op")
			head.Set(104*(1+0.03*random.NormFloat64()), "ns/op")
			b.Rounds = append(b.Rounds, result.Round{Role: result.Counted, Samples: []*result.Sample{base, head}})
			if stats.LookShare(len(b.Rounds)) > 0 && Settled(budgets, b, rules) {
				b.End = result.Settled
			}
		}
		if Judge(&result.Run{Budgets: budgets, Benchmarks: []*result.Benchmark{b}, Rules: rules})[0].State == Broken {
			alarms++
		}
	}
	if alarms > checks/20 {
		t.Errorf("%d of %d checks broke", alarms, checks)
	}
}
