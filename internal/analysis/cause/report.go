// Package cause turns profiles, source and the compiler's decisions into ranked causes:
// the lines that account for the difference between two sides or, given one, for its cost.
// It runs nothing, and reads nothing but source files.
//
// Time is noisy, so it is believed only where something exact backs it: an edit
// on the stack, different machine code, a count of allocations, or a decision of
// the compiler. Without that, a difference has to be very large.
package cause

import (
	"cmp"
	"slices"

	"github.com/tare/tare/internal/analysis/profdiff"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/text/distinct"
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

	Reproducible bool // the profiles can be made again from commits alone
}

// Warn adds a warning, unless r has it.
func (r *Report) Warn(code, message, remedy string) {
	r.Warnings = distinct.Append(r.Warnings, result.Diagnostic{Code: code, Message: message, Remedy: remedy})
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

	importance float64 // how much it changed, for ordering several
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
	// The message is what the function does, as a predicate and without figures. The code
	// names the pattern, if it is a common one. An improvement may have no remedy.
	result.Diagnostic

	Kind      Kind
	Direction Direction
	Function  string // with its import path; for Inline, the callee
	File      string // as the user knows it
	Line      int    // in head, unless only base has the function

	Costs    []Cost  // none if nothing was measured
	Share    float64 // of the change in the first cost's metric or, on one revision, of its total; see apportion
	Excerpts []Excerpt

	weight float64  // its rank: about its part in the change of time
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

// Sort puts the subjects that have causes first, and of those the most changed.
func (r *Report) Sort() {
	slices.SortStableFunc(r.Subjects, func(a, b *Subject) int {
		return cmp.Or(min(len(b.Causes), 1)-min(len(a.Causes), 1), cmp.Compare(b.importance, a.importance))
	})
}

// Findings returns the causes of all subjects, the likeliest first. A cause that
// several subjects share is given first for the one that changed most, and for
// the others only after every distinct cause.
func (r *Report) Findings() []Finding {
	var all, first, repeated []Finding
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
		if slices.ContainsFunc(first, func(old Finding) bool {
			return old.Subject != f.Subject && old.Kind == f.Kind && old.Function == f.Function && old.Direction == f.Direction
		}) {
			repeated = append(repeated, f)
		} else {
			first = append(first, f)
		}
	}
	return append(first, repeated...)
}
