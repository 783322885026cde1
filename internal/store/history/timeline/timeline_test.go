package timeline

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tare/tare/internal/result/metric"
	"github.com/tare/tare/internal/store/history"
)

func commitAt(i int) history.Commit {
	return history.Commit{Hash: fmt.Sprint("c", i), Time: time.Unix(int64(i)*3600, 0), Parents: []string{fmt.Sprint("c", i-1)}, Depth: i + 1}
}

// A lab makes histories on a machine whose speed swings twofold from day to day.
type lab struct {
	basis               Basis
	commits, benchmarks int
	truth               func(commit int) float64 // the first benchmark's cost; nil for 1
	edit                func(commit int, e *history.Entry)

	noise    float64 // of one ratio or value, with tails as heavy as a t on 3 degrees of freedom
	outliers float64 // the share of runs that are up to 50% slow, and do not know it
	perDay   int     // runs; 1 if zero
}

func (l lab) history(seed uint64) *history.History {
	random := rand.New(rand.NewPCG(seed, 0))
	heavy := func() float64 {
		a, b, c := random.NormFloat64(), random.NormFloat64(), random.NormFloat64()
		return random.NormFloat64() / math.Sqrt((a*a+b*b+c*c)/3)
	}
	names := make([]history.Benchmark, l.benchmarks)
	for i := range names {
		names[i] = history.Benchmark{Package: "p", Name: fmt.Sprintf("B%03d", i), Procs: 1}
	}
	h := new(history.History)
	var mood float64
	perDay := max(l.perDay, 1)
	for c := 1; c <= l.commits; c++ {
		if (c-1)%perDay == 0 {
			mood = mood/2 + 0.17*random.NormFloat64() // one day is like the last
		}
		e := &history.Entry{
			Run: fmt.Sprint(c), Commit: commitAt(c), Machine: "A", Go: "go1.26", Method: "plain",
			Started: time.Unix(int64((c-1)/perDay*86400+(c-1)%perDay*60), 0),
		}
		from := map[Basis]int{Chained: c - 1}[l.basis]
		if l.basis != Alone {
			e.Reference = new(commitAt(from))
		}
		for i := range names {
			cost := func(c int) float64 {
				if i == 0 && l.truth != nil {
					return l.truth(c) * 1e-6 * math.Exp(mood)
				}
				return 1e-6 * math.Exp(mood)
			}
			r := history.Reading{Benchmark: &names[i], Unit: metric.Time, Code: history.Same, N: 8, Value: cost(c), Reference: cost(from)}
			miss, known := l.miss(random, heavy)
			r.Value *= math.Exp(miss)
			r.Error = r.Value * known
			if l.basis == Alone {
				r.Reference = math.NaN()
			}
			e.Readings = append(e.Readings, r)
		}
		if l.edit != nil {
			l.edit(c, e)
		}
		h.Entries = append(h.Entries, e)
	}
	return h
}

// miss returns how far a run is off, and the error that it reports. A chain has
// nothing but that error to tell an outlier from a step by, so there the heavy
// tails and outliers are in the samples, and the run knows of them as a real one does.
func (l lab) miss(random *rand.Rand, heavy func() float64) (miss, known float64) {
	outlier := func() float64 {
		if random.Float64() < l.outliers {
			return 0.4 * random.Float64()
		}
		return 0
	}
	if l.basis != Chained {
		return l.noise*heavy() + outlier(), l.noise * math.Exp(0.27*random.NormFloat64())
	}
	const n = 8
	var sum, squares float64
	for range n {
		x := l.noise*math.Sqrt(n/3.0)*heavy() + outlier() - outlier()
		sum, squares = sum+x, squares+x*x
	}
	return sum / n, math.Sqrt((squares - sum*sum/n) / (n - 1) / n)
}

func read(h *history.History) *Timeline { return New(h, Options{Tolerance: 0.02}) }

func stepAt(commit int, ratio float64) func(int) float64 {
	return func(c int) float64 {
		if c >= commit {
			return ratio
		}
		return 1
	}
}

// story tells what the first series has, in the numbers of its commits.
func story(t *Timeline) string {
	var parts []string
	for _, f := range t.Series[0].Findings {
		kind := map[bool]string{false: "step", true: "drift"}[f.Drift]
		parts = append(parts, fmt.Sprintf("%s %s %s..%s", f.Verdict, kind, t.Commits[f.After].Hash, t.Commits[f.By].Hash))
	}
	for _, b := range t.Series[0].Breaks {
		parts = append(parts, fmt.Sprintf("%s at %s", b.Cause, t.Commits[b.Commit].Hash))
	}
	return strings.Join(parts, "; ")
}

// from changes the entries from a commit on, and makes their values 5% higher.
func from(commit int, change func(*history.Entry)) func(int, *history.Entry) {
	return func(c int, e *history.Entry) {
		if c >= commit {
			change(e)
			e.Readings[0].Value *= 1.05
		}
	}
}

func TestStories(t *testing.T) {
	runners := func(c int, e *history.Entry) { e.Machine = []string{"A", "B", "C"}[c%3] }
	tests := []struct {
		name string
		lab  lab
		want string
	}{
		{"flat", lab{basis: Common}, ""},
		{"step", lab{basis: Common, truth: stepAt(21, 1.05)}, "worse step c20..c21"},
		{"gain", lab{basis: Chained, truth: stepAt(21, 0.9)}, "better step c20..c21"},
		{"under the tolerance", lab{basis: Common, truth: stepAt(21, 1.015)}, ""},
		{"stairs", lab{basis: Common, truth: func(c int) float64 { return 1 + 0.1*float64(min(c, 39)/10) }},
			"worse step c9..c10; worse step c19..c20; worse step c29..c30"},
		{"reverted", lab{basis: Common, truth: func(c int) float64 { return stepAt(15, 1.2)(c) / stepAt(20, 1.2)(c) }},
			"worse step c14..c15; better step c19..c20"},
		{"lone outlier", lab{basis: Common, truth: func(c int) float64 { return stepAt(15, 2)(c) / stepAt(16, 2)(c) }}, ""},
		{"too recent", lab{basis: Common, truth: stepAt(40, 1.3)}, "unsure step c39..c40"},
		{"next to the reference", lab{basis: Common, truth: stepAt(1, 1.1)}, "worse step c0..c1"},
		{"the latest link", lab{basis: Chained, truth: stepAt(40, 1.3)}, "worse step c39..c40"},
		{"alone, in one sitting", lab{basis: Alone, perDay: 40, truth: stepAt(21, 1.1)}, "worse step c20..c21"},
		{"alone, on two days", lab{basis: Alone, perDay: 20, truth: stepAt(21, 2)}, ""},

		// The 5% that comes with new conditions is a break, and no alarm.
		{"the same 5% without a cause", lab{basis: Common, edit: from(21, func(*history.Entry) {})}, "worse step c20..c21"},
		{"method", lab{basis: Common, edit: from(21, func(e *history.Entry) { e.Method = "shuffled layouts" })}, "method at c21"},
		{"method, alone", lab{basis: Alone, perDay: 40, edit: from(21, func(e *history.Entry) { e.Method = "shuffled layouts" })}, "method at c21"},
		{"machine", lab{basis: Common, edit: from(21, func(e *history.Entry) { e.Machine = "B" })}, "machine at c21"},
		{"Go", lab{basis: Common, edit: from(21, func(e *history.Entry) { e.Go, e.ReferenceGo = "go1.27", "go1.26" })}, "go at c21"},
		{"Go, in a link", lab{basis: Chained, truth: stepAt(21, 1.1), edit: func(c int, e *history.Entry) {
			if c >= 21 {
				e.Go, e.ReferenceGo = "go1.27", map[int]string{21: "go1.26"}[c]
			}
		}}, "go at c21"},
		{"edited benchmark", lab{basis: Alone, perDay: 40, truth: stepAt(21, 2), edit: func(c int, e *history.Entry) {
			e.Readings[0].Source = uint32(1 + c/21)
		}}, "benchmark at c21"},
		{"edited and not grafted", lab{basis: Chained, truth: stepAt(21, 2), edit: func(c int, e *history.Entry) {
			if c == 21 {
				e.Readings[0].Code = history.Own
			}
		}}, "benchmark at c21"},

		{"runners, and a chain", lab{basis: Chained, truth: stepAt(21, 1.1), edit: runners}, "worse step c20..c21"},
		{"runners, and a reference", lab{basis: Common, truth: stepAt(21, 1.1), edit: runners}, "worse step c20..c21"},
		{"runners that disagree", lab{basis: Common, edit: func(c int, e *history.Entry) {
			if c/7%2 == 1 {
				e.Machine, e.Readings[0].Value = "B", e.Readings[0].Value*1.1
			}
		}}, ""},
		{"a backfill, and then a chain", lab{basis: Chained, truth: func(c int) float64 { return stepAt(30, 1.1)(c) }, edit: func(c int, e *history.Entry) {
			if c <= 20 {
				e.Reference, e.Backfill = new(commitAt(0)), "key"
			}
		}}, "worse step c29..c30; reference at c21"},
	}
	for _, test := range tests {
		test.lab.commits, test.lab.benchmarks, test.lab.noise = 40, 1, 0.002
		if got := story(read(test.lab.history(1))); got != test.want {
			t.Errorf("%s: %q, want %q", test.name, got, test.want)
		}
	}
}

// Twenty commits of +0.5% each, none of which shows alone.
func TestSmallLossesPileUp(t *testing.T) {
	for _, basis := range []Basis{Common, Chained} {
		l := lab{basis: basis, commits: 20, benchmarks: 1, noise: 0.003, truth: func(c int) float64 { return math.Pow(1.005, float64(c)) }}
		timeline := read(l.history(1))
		if f := timeline.Series[0].Findings; len(f) != 1 || !f[0].Drift || f[0].Verdict != "worse" || math.Abs(f[0].Change-0.105) > 0.02 {
			t.Errorf("%s: %+v, want one drift of about +10%%", basis, f)
		}
	}
}

func TestCountsThatDoNotVary(t *testing.T) {
	for _, basis := range []Basis{Common, Chained, Alone} {
		allocs := []float64{0, 0, 1, 1, 1, 1000, 1000, 1001}
		timeline := read(lab{basis: basis, commits: 7, benchmarks: 1, edit: func(c int, e *history.Entry) {
			r := &e.Readings[0]
			r.Unit, r.Value, r.Error = metric.Allocs, allocs[c], 0
			if e.Reference != nil {
				r.Reference = allocs[e.Reference.Depth-1]
			}
		}}.history(1))
		if got, want := story(timeline), "worse step c1..c2; worse step c4..c5; worse step c6..c7"; got != want {
			t.Fatalf("%s: %q, want %q", basis, got, want)
		}
		if f := timeline.Series[0].Findings; !math.IsNaN(f[0].Change) || f[1].Change != 999 {
			t.Errorf("%s: changes of %v and %v, want none from zero and then 999", basis, f[0].Change, f[1].Change)
		}
	}
}

func TestOrder(t *testing.T) {
	// c3b is a branch from c1, and c2 was never measured.
	branch := history.Commit{Hash: "c3b", Time: commitAt(3).Time.Add(time.Minute), Parents: []string{"c1"}, Depth: 3}
	all := []history.Commit{commitAt(4), branch, commitAt(0), commitAt(5), commitAt(3), commitAt(1)}
	sameSecond := func(c *history.Commit) { c.Time = time.Time{} }
	undeep := func(c *history.Commit) { c.Depth = 0 }
	for _, test := range []struct {
		name   string
		change []func(*history.Commit)
		opts   Options
		want   string
	}{
		{"whole clone", []func(*history.Commit){sameSecond, undeep}, Options{Mainline: strings.Fields("c0 c1 c2 c3 c4 c5")}, "c0 c1 c3 c4 (c3b) c5"},
		{"no repository", []func(*history.Commit){sameSecond}, Options{}, "c0 c1 c3b c3 c4 c5"},
		{"shallow clone", []func(*history.Commit){undeep}, Options{Mainline: []string{"c5"}, Shallow: true}, "c0 c1 c3 (c3b) c4 c5"},
		{"another repository", []func(*history.Commit){undeep}, Options{Mainline: []string{"x"}}, "c0 c1 c3 c3b c4 c5"},
		{"the last two", nil, Options{Last: 2}, "c4 c5"},
	} {
		h := new(history.History)
		for _, c := range slices.Clone(all) {
			for _, change := range test.change {
				change(&c)
			}
			h.Entries = append(h.Entries, &history.Entry{Commit: c})
		}
		var got []string
		for _, c := range New(h, test.opts).Commits {
			got = append(got, fmt.Sprintf(map[bool]string{false: "%s", true: "(%s)"}[c.Aside], c.Hash))
		}
		if strings.Join(got, " ") != test.want {
			t.Errorf("%s: %v, want %s", test.name, got, test.want)
		}
	}
}

func TestBranchesAreNotJudged(t *testing.T) {
	h := lab{basis: Common, commits: 30, benchmarks: 1, noise: 0.002, truth: func(c int) float64 { return stepAt(11, 2)(c) / stepAt(21, 2)(c) }}.history(1)
	var line []string
	for c := range 31 {
		if c < 11 || c >= 21 {
			line = append(line, commitAt(c).Hash)
		}
	}
	timeline := New(h, Options{Tolerance: 0.02, Mainline: line})
	if s := timeline.Series[0]; len(s.Findings) > 0 || len(s.Points) != 31 {
		t.Errorf("%q in %d points, want nothing in 31", story(timeline), len(s.Points))
	}
}
