package why

import (
	"cmp"
	"slices"

	"github.com/tare/tare/internal/analysis/profdiff"
	"github.com/tare/tare/internal/result"
)

// A Report is what was found. It holds all that it takes to show, source included.
type Report struct {
	Title    string
	Compared bool        // there is a base; otherwise every Base is zero
	Run      *result.Run // the sides and the machine; nil if profiles were only read
	Subjects []*Subject  // the most changed first
	Remarks  []string
	Warnings []result.Diagnostic
	Saved    string // the folder of the profiles, if they were saved
	Broken   bool   // a benchmark fails on head and not on base

	reproducible bool // the profiles can be made again
}

// A Subject is a benchmark, a program, or the profiles that were given.
type Subject struct {
	Package, Name string
	Procs         int
	PerOp         bool // costs are for one operation, not for a whole profile

	Totals  []Total
	Causes  []Cause // the likeliest first
	Remarks []string
	Views   []View
	Sources []Excerpt // the costliest functions, whole
	Files   []string  // the profiles that were saved

	importance float64
}

// A Total is one measure of a whole subject, taken while it was profiled.
type Total struct {
	Unit       string
	Base, Head float64
	Margin     float64 // of Head - Base, at 95%
	Changed    bool    // by more than noise
}

// A Kind is a sort of cause.
type Kind string

// The kinds.
const (
	CPU              Kind = "cpu"
	Alloc            Kind = "alloc"
	Escape           Kind = "escape"
	Inline           Kind = "inline"
	Bounds           Kind = "bounds"
	GC               Kind = "gc"
	Blocking         Kind = "blocking"
	BenchmarkChanged Kind = "benchmark-changed"
)

// A Direction is which way a cause went. It is empty on one revision.
type Direction string

// The directions.
const (
	Worse  Direction = "worse"
	Better Direction = "better"
)

// A Cause is one reason for a change or, on one revision, for a cost.
type Cause struct {
	Kind      Kind
	Direction Direction
	Function  string // with its import path; for Inline, the callee
	File      string // as the user knows it
	Line      int    // in head, unless only base has the function
	Message   string // what the function does, as a predicate, without figures
	Remedy    string // may be empty for an improvement
	Pattern   string // the name of a common pattern, if it is one

	Costs    []Cost  // none if nothing was measured
	Share    float64 // of the change in the first cost's metric or, on one revision, of its total; see apportion
	Excerpts []Excerpt

	weight float64  // about its part in the change of time
	covers []string // the functions whose change in time it accounts for
}

// A Cost is a measure on each side.
type Cost struct {
	Metric     profdiff.Metric
	Base, Head float64
}

// An Excerpt is some lines of a function.
type Excerpt struct {
	Function, File string
	InBase         bool
	Metric         profdiff.Metric
	Lines          []Line
}

// A Line is a line of source and its cost, with all that it calls.
type Line struct {
	Number int
	Text   string
	Cost   float64
	Marked bool
}

// A View is where one metric goes.
type View struct {
	Cost
	Rows  []Row // the costliest functions, or the most changed
	Flame *profdiff.Node
}

// A Row is the cost of one of the user's functions and the libraries that it calls.
type Row struct {
	Function, File string
	Line           int
	Base, Head     float64
	Changed        bool // by more than noise
}

// A Finding is a cause and what it is a cause of.
type Finding struct {
	*Subject
	Cause
}

// Findings returns the causes of all subjects, the likeliest first. A cause that
// several subjects share is given first for the one that changed most, and for
// the others only after every distinct cause.
func (r *Report) Findings() []Finding {
	var all, distinct, repeated []Finding
	for _, s := range r.Subjects {
		for _, c := range s.Causes {
			all = append(all, Finding{s, c})
		}
	}
	if len(r.Subjects) == 1 {
		return all
	}
	slices.SortStableFunc(all, func(a, b Finding) int { return cmp.Compare(b.importance*b.weight, a.importance*a.weight) })
	for _, f := range all {
		if slices.ContainsFunc(distinct, func(old Finding) bool {
			return old.Subject != f.Subject && old.Kind == f.Kind && old.Function == f.Function && old.Direction == f.Direction
		}) {
			repeated = append(repeated, f)
		} else {
			distinct = append(distinct, f)
		}
	}
	return append(distinct, repeated...)
}
