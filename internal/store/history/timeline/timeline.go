// Package timeline lays a history's results along its commits, and finds the steps,
// drifts and breaks in each benchmark. It is a pure function of the history.
package timeline

import (
	"cmp"
	"maps"
	"runtime"
	"slices"
	"sync"

	"github.com/tare/tare/internal/judge/compare"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
	"github.com/tare/tare/internal/store/history"
)

// A Timeline is the verdicts on a history. All else names a commit by its index in Commits.
type Timeline struct {
	Commits []*Commit // the oldest first
	Series  []*Series // by package, benchmark, procs and unit
	Runs    int
}

// A Commit is one that was measured or has a note.
type Commit struct {
	history.Commit
	Entries []*history.Entry
	Notes   []*history.Note // those saved with its runs too

	// Aside says that it is off the main line. It may lack what its neighbours in
	// time have, so it is shown but not judged.
	Aside bool
}

// A Series is one benchmark in one unit.
type Series struct {
	history.Benchmark
	Unit     string
	Points   []Point
	Findings []Finding
	Breaks   []Break

	// Inconclusive says that too few commits compare for a lack of findings to mean anything.
	Inconclusive bool
}

// A Basis is what a measurement can be compared through.
type Basis string

// The bases.
const (
	Common  Basis = "reference" // a reference that other commits were measured with too
	Chained Basis = "chain"     // an earlier commit
	Alone   Basis = "alone"     // nothing: it holds for the machine as it was that day
)

// A Point is the result of one commit under one set of conditions.
type Point struct {
	Commit int
	Basis  Basis
	Entry  *history.Entry // the latest run behind it

	// Value is what to compare. For a ratio it is the ratio times the typical
	// measurement, so that it keeps the unit and loses the day's speed of the machine.
	Value    float64
	Measured float64 // the mean as it was measured
	Judged   bool
}

// A Finding is a change that began after one commit and was complete by another.
type Finding struct {
	After, By int
	Drift     bool // it is spread over those commits, and not a step at one of them
	Basis     Basis
	Exact     bool // the metric does not vary

	From, To float64
	Change   float64         // To/From - 1; NaN from zero
	Verdict  compare.Verdict // Unsure for a step with too few commits on one side to tell it from outliers
}

// A Break is the first commit that was measured under new conditions. No finding
// compares what was measured under different ones.
type Break struct {
	Commit   int
	Cause    Cause
	From, To string // may be empty
}

// A Cause is the condition that a break changed.
type Cause string

// The causes.
const (
	Machine   Cause = "machine"
	Go        Cause = "go"
	Method    Cause = "method"
	Benchmark Cause = "benchmark" // it was edited
	Reference Cause = "reference"
)

// Options say how to read a history.
type Options struct {
	// Mainline is the hashes on the first-parent line, oldest first, if a repository
	// gives them. Shallow says that it goes back further than that.
	Mainline []string
	Shallow  bool

	Last       int     // if not zero, read only so many commits
	Unit       string  // if not empty, read only this tidy unit
	Tolerance  float64 // the smallest change to report in a metric that varies
	Directions map[string]metric.Direction
}

// New judges a history. The chance of any false step or drift in all its series
// together is meant to stay under compare.Alpha.
func New(h *history.History, opts Options) *Timeline {
	commits, place := arrange(h, opts)
	t := &Timeline{Commits: commits}
	type key struct {
		history.Benchmark
		unit string
	}
	gathered := make(map[key][]source)
	rules := result.Rules{Tolerance: opts.Tolerance, Directions: make(map[string]metric.Direction)}
	for at, c := range commits {
		for _, e := range c.Entries {
			t.Runs++
			maps.Copy(rules.Directions, e.Directions)
			r := &run{Entry: e, at: at, reference: -1}
			if e.Reference != nil {
				r.reference = place(e.Reference.Hash)
			}
			for i := range e.Readings {
				if reading := &e.Readings[i]; opts.Unit == "" || reading.Unit == opts.Unit {
					k := key{*reading.Benchmark, reading.Unit}
					gathered[k] = append(gathered[k], source{r, reading})
				}
			}
		}
	}
	maps.Copy(rules.Directions, opts.Directions)

	// A series that does not vary can raise no false alarm, and spends no confidence.
	for _, sources := range gathered {
		if slices.ContainsFunc(sources, func(s source) bool { return !s.exact() }) {
			rules.Family++
		}
	}
	var all sync.WaitGroup
	cores := make(chan struct{}, runtime.GOMAXPROCS(0))
	for k, sources := range gathered {
		s := &Series{Benchmark: k.Benchmark, Unit: k.unit}
		t.Series = append(t.Series, s)
		cores <- struct{}{}
		all.Go(func() {
			s.fill(commits, sources, rules)
			<-cores
		})
	}
	all.Wait()
	slices.SortFunc(t.Series, func(a, b *Series) int {
		return cmp.Or(cmp.Compare(a.Package, b.Package), cmp.Compare(a.Name, b.Name),
			a.Procs-b.Procs, metric.Compare(a.Unit, b.Unit))
	})
	return t
}

// A run is an entry, with the places of its commits. That of its reference is
// negative if it has none, or if that is not on the main line.
type run struct {
	*history.Entry
	at, reference int
}

// A source is a reading, and the run that gave it.
type source struct {
	run *run
	*history.Reading
}

// exact reports whether another run would give the very same numbers. Times and
// what tare reads from the system can be steady within a run, and still differ in the next.
func (s source) exact() bool {
	const fewestSamples = 4
	kind := metric.Of(s.Unit).Kind
	return s.Error == 0 && (kind == metric.Allocation || s.N >= fewestSamples && kind == metric.Custom)
}
