package history

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/tare/tare/internal/git"
	"github.com/tare/tare/internal/git/gittest"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
)

// comparison returns a run in which head takes 10% longer, on a machine whose speed swings.
func comparison(base, head string) *result.Run {
	b := &result.Benchmark{Package: "example.com/m", Name: "Sum", Procs: 1, End: result.Settled, Outcomes: []result.Outcome{{State: result.Runs}, {State: result.Runs}}}
	for i, speed := range []float64{1, 2, 1.5, 1.2} {
		b.Rounds = append(b.Rounds, result.Round{Role: result.Counted, Method: result.Shared, Layout: i + 1, Samples: []*result.Sample{
			{Values: map[string]float64{metric.Time: speed, metric.Allocs: 0.001 * speed}},
			{Values: map[string]float64{metric.Time: speed * (1.099 + 0.002*float64(i%2)), metric.Allocs: 2}},
		}})
	}
	return &result.Run{Sides: []result.Side{{Commit: base}, {Commit: head}}, Benchmarks: []*result.Benchmark{b}}
}

func only(t *testing.T, repo *git.Repo, run *result.Run) *Entry {
	t.Helper()
	entries, err := EntriesOf(t.Context(), repo, run)
	if err != nil || len(entries) != 1 {
		t.Fatal(entries, err)
	}
	return entries[0]
}

func TestReadings(t *testing.T) {
	r := only(t, nil, comparison("a", "b")).Readings
	if time := r[0]; math.Abs(time.Value/time.Reference-1.1) > 0.001 || time.Error <= 0 || time.Error > 0.001*time.Value {
		t.Errorf("the time is %+v, want +10%% with an error free of the machine's swings", time)
	}
	if allocs := r[1]; allocs.Value != 2 || allocs.Reference != 0 || allocs.Error != 0 {
		t.Errorf("allocations are %+v, want exactly 2 against 0", allocs)
	}
}

func TestRunsThatAreNoCommitsResult(t *testing.T) {
	for want, change := range map[string]func(*result.Run){
		"working tree":        func(r *result.Run) { r.Sides[1].Dirty = true },
		"keeps runs by":       func(r *result.Run) { r.Sides[0].Commit = "" },
		"in their commit":     func(r *result.Run) { r.Sides[1].Commit = "a" },
		"in nothing else":     func(r *result.Run) { r.Sides[1].Flags = []string{"-race"} },
		"measured to the end": func(r *result.Run) { r.Benchmarks[0].End = result.Cut },
	} {
		run := comparison("a", "b")
		change(run)
		if _, err := EntriesOf(t.Context(), nil, run); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v, want an error with %q", err, want)
		}
	}
}

func TestMethod(t *testing.T) {
	method := func(change func(*result.Run, *result.Round)) string {
		run := comparison("a", "b")
		for i := range run.Benchmarks[0].Rounds {
			change(run, &run.Benchmarks[0].Rounds[i])
		}
		return only(t, nil, run).Method
	}
	got := []string{
		method(func(*result.Run, *result.Round) {}),
		method(func(_ *result.Run, r *result.Round) { r.Method = result.Turns }),
		method(func(_ *result.Run, r *result.Round) { r.Layout = 0 }),
		method(func(run *result.Run, r *result.Round) {
			r.Layout, run.Relinks, run.Benchmarks[0].Unreached = 0, true, true
		}),
		method(func(run *result.Run, _ *result.Round) {
			run.Sides[0].Flags, run.Sides[1].Flags, run.Command = []string{"-race"}, []string{"-race"}, []string{"ab", "-args", "-big"}
		}),
	}
	if want := []string{"shuffled layouts", "shuffled layouts", "one layout", "shuffled layouts", "shuffled layouts with -race -args -big"}; !slices.Equal(got, want) {
		t.Errorf("methods %q, want %q", got, want)
	}
}

func TestEditsChangeTheDigest(t *testing.T) {
	folder := gittest.New(t).Init("repo")
	const source = "package m\nconst size = 8\ntype input struct{}\nfunc (*input) fill() { _ = size }\nfunc BenchmarkSum(b *B) { new(input).fill() }\n"
	first := folder.Commit("first", gittest.Files{"m_test.go": source, "sub/m_test.go": source})
	repo, err := git.Open(t.Context(), folder.Path)
	if err != nil {
		t.Fatal(err)
	}
	original := only(t, repo, comparison("a", first)).Readings[0].Source
	for _, test := range []struct {
		file, text string
		edited     bool
	}{
		{"m_test.go", strings.Replace(source, "{ new(input).fill() }", "{\n// remark\nnew(input).fill()\n}", 1) + "func TestSum() {}", false},
		{"sub/m_test.go", strings.Replace(source, "8", "9", 1), false},
		{"m_test.go", strings.Replace(source, "8", "9", 1), true},
	} {
		hash := folder.Commit("next", gittest.Files{test.file: test.text})
		if got := only(t, repo, comparison(first, hash)).Readings[0].Source; got == 0 || (got != original) != test.edited {
			t.Errorf("%s as\n%s\nhas the digest %x, and the original %x", test.file, test.text, got, original)
		}
	}
}

func TestShallowCloneKnowsItsParent(t *testing.T) {
	top := gittest.New(t)
	folder := top.Init("repo")
	first, second := folder.Commit("first", nil), folder.Commit("second", nil)
	top.Git("clone", "-q", "--depth=1", "file://"+folder.Path, "shallow")
	for name, depth := range map[string]int{"repo": 2, "shallow": 0} {
		repo, err := git.Open(t.Context(), top.Join(name))
		if err != nil {
			t.Fatal(err)
		}
		c, err := Describe(t.Context(), repo, "HEAD")
		if err != nil || c.Hash != second || c.Subject != "second" || !slices.Equal(c.Parents, []string{first}) || c.Depth != depth || c.Time.Year() < 2020 {
			t.Errorf("%s: %+v, %v", name, c, err)
		}
	}
}
