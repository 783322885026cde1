package timeline

import (
	"cmp"
	"flag"
	"math"
	"slices"
	"testing"

	"github.com/tare/tare/internal/judge/compare"
	"github.com/tare/tare/internal/store/history"
)

var histories = flag.Int("histories", 0, "how many histories to simulate for each rate, in place of what suits its size")

func claims(s *Series) []Finding {
	return slices.DeleteFunc(slices.Clone(s.Findings), func(f Finding) bool { return f.Verdict == compare.Unsure })
}

// simulations returns how many histories of a lab to judge: more of those that cost little.
func simulations(l lab) int {
	const readings, fewest, most = 60_000, 10, 400
	return cmp.Or(*histories, min(max(readings/(l.commits*l.benchmarks), fewest), most))
}

// The seeds are fixed, so a rate is held to the claim itself, with no allowance for chance.
// Long histories are too few for that, so they are held to it together, and each to one alarm.
func TestFalseAlarms(t *testing.T) {
	const fewestForARate = 100
	var pooledAlarms, pooled int
	for _, l := range []lab{
		{basis: Common, commits: 10, benchmarks: 1},
		{basis: Common, commits: 30, benchmarks: 200},
		{basis: Common, commits: 1000, benchmarks: 20},
		{basis: Chained, commits: 10, benchmarks: 1},
		{basis: Chained, commits: 30, benchmarks: 200},
		{basis: Chained, commits: 1000, benchmarks: 20},
		{basis: Alone, commits: 10, benchmarks: 1},
		{basis: Alone, commits: 30, benchmarks: 200, perDay: 5},
		{basis: Alone, commits: 100, benchmarks: 1},
		{basis: Alone, commits: 1000, benchmarks: 20, perDay: 10},
	} {
		l.noise, l.outliers = 0.01, 0.02
		var alarms, unsure int
		n := simulations(l)
		for seed := range n {
			alarmed := false
			for _, s := range read(l.history(uint64(seed))).Series {
				alarmed, unsure = alarmed || len(claims(s)) > 0, unsure+len(s.Findings)-len(claims(s))
			}
			if alarmed {
				alarms++
			}
		}
		if n < fewestForARate {
			pooledAlarms += alarms
			pooled += n
		}
		report := t.Logf
		if float64(alarms) > max(compare.Alpha*float64(n), 1) {
			report = t.Errorf
		}
		report("%s, %d commits of %d benchmarks: an alarm in %d of %d histories; %.1f%% of series unsure",
			l.basis, l.commits, l.benchmarks, alarms, n, 100*float64(unsure)/float64(n*l.benchmarks))
	}
	if float64(pooledAlarms) > compare.Alpha*float64(pooled) {
		t.Errorf("an alarm in %d of %d long histories", pooledAlarms, pooled)
	}
}

func TestPower(t *testing.T) {
	drift := func(c int) float64 { return math.Pow(1.005, float64(min(max(c-40, 0), 20))) }
	runners := func(c int, e *history.Entry) { e.Machine = []string{"A", "B", "C"}[c*c%7%3] }
	for _, test := range []struct {
		name  string
		lab   lab
		drift bool
		size  float64
	}{
		{"a step of 3%", lab{basis: Common, truth: stepAt(51, 1.03)}, false, 0.03},
		{"a step of 8%, on three types of runner", lab{basis: Common, truth: stepAt(51, 1.08), edit: runners}, false, 0.08},
		{"a step of 8%", lab{basis: Chained, truth: stepAt(51, 1.08)}, false, 0.08},
		{"a step of 4x", lab{basis: Alone, truth: stepAt(51, 4)}, false, 3},
		{"20 commits of 0.5%", lab{basis: Common, truth: drift}, true, 0.105},
		{"100 commits of 0.05%", lab{basis: Common, truth: func(c int) float64 { return math.Pow(1.0005, float64(c)) }}, true, 0.051},
		{"100 commits of 0.5%", lab{basis: Chained, truth: func(c int) float64 { return math.Pow(1.005, float64(c)) }}, true, 0.647},
	} {
		l := test.lab
		l.commits, l.benchmarks, l.noise, l.outliers = 100, 20, 0.005, 0.02
		if l.basis == Chained {
			l.outliers = 0.002 // of 16 samples, where the others' is of runs
		}
		var right int
		n := simulations(l)
		for seed := range n {
			timeline := read(l.history(uint64(seed)))
			f, at := claims(timeline.Series[0]), slices.IndexFunc(timeline.Commits, func(c *Commit) bool { return c.Hash == "c51" })
			if len(f) == 1 && f[0].Drift == test.drift && math.Abs(math.Log1p(f[0].Change)/math.Log1p(test.size)-1) < 0.35 && f[0].After < at && f[0].By >= at {
				right++
			}
		}
		report := t.Logf
		if float64(right) < 0.9*float64(n) {
			report = t.Errorf
		}
		report("%s, %s: found as it is, and nothing else, in %d of %d histories", l.basis, test.name, right, n)
	}
}
