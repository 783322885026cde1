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

	"github.com/tare/tare/internal/analysis/asm"
	"github.com/tare/tare/internal/analysis/profdiff"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/text/distinct"
)

// A Report is what was found. It holds all that it takes to show, source included.
//
// It is stored with its run, so the tags in this file are a file format: fields may only be added.
type Report struct {
	Title    string              `json:"title"`
	Compared bool                `json:"compared"` // there is a base; otherwise every Base is zero
	Run      *result.Run         `json:"-"`        // the sides and the machine; nil if profiles were only read
	Subjects []*Subject          `json:"subjects"` // the most changed first
	Remarks  []string            `json:"remarks,omitempty"`
	Warnings []result.Diagnostic `json:"warnings,omitempty"`
	Saved    string              `json:"saved,omitempty"`  // the folder of the profiles, if they were saved
	Broken   bool                `json:"broken,omitempty"` // a benchmark fails on head and not on base

	Reproducible bool `json:"-"` // the profiles can be made again from commits alone
}

// Warn adds a warning, unless r has it.
func (r *Report) Warn(code, message, remedy string) {
	r.Warnings = distinct.Append(r.Warnings, result.Diagnostic{Code: code, Message: message, Remedy: remedy})
}

// A Subject is a benchmark, a program, or the profiles that were given.
type Subject struct {
	Package string `json:"package,omitempty"`
	Name    string `json:"name"`
	Procs   int    `json:"procs,omitempty"`
	PerOp   bool   `json:"per_op"` // costs are for one operation, not for a whole profile

	Focus *Focus `json:"focus,omitempty"` // nil without one; with one, all but the totals are of what it keeps

	Totals  []Total   `json:"totals,omitempty"`
	Causes  []Cause   `json:"causes,omitempty"` // the likeliest first
	Remarks []string  `json:"remarks,omitempty"`
	Views   []View    `json:"views,omitempty"`
	Sources []Excerpt `json:"sources,omitempty"` // the costliest functions, whole
	Files   []string  `json:"files,omitempty"`   // the profiles that were saved

	Instructions []asm.Function `json:"instructions,omitempty"` // of the hot functions, if they were asked for

	Importance float64 `json:"importance"` // how much it changed, for ordering several
}

// A Focus is what a pattern for functions keeps of a subject.
type Focus struct {
	Pattern string   `json:"pattern"`
	Matched bool     `json:"matched"`
	Parts   []Part   `json:"parts,omitempty"`
	Near    []string `json:"near,omitempty"` // the names most like it, if it matched none
}

// A Part is how much of one metric a focus keeps.
type Part struct {
	Kept  Cost `json:"kept"`
	Whole Cost `json:"whole"`
}

// A Total is one measure of a whole subject, taken while it was profiled.
type Total struct {
	Unit    string   `json:"unit"`
	Base    float64  `json:"base"`
	Head    float64  `json:"head"`
	Margin  *float64 `json:"margin,omitempty"`  // of Head - Base, at 95%; nil without a base or a spread
	Changed bool     `json:"changed,omitempty"` // by more than noise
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

	Kind      Kind      `json:"kind"`
	Direction Direction `json:"direction,omitempty"`
	Function  string    `json:"function"` // with its import path; for Inline, the callee
	File      string    `json:"file"`     // as the user knows it
	Line      int       `json:"line"`     // in head, unless only base has the function

	Costs    []Cost    `json:"costs,omitempty"` // none if nothing was measured
	Share    float64   `json:"share"`           // of the change in the first cost's metric or, on one revision, of its total; see apportion
	Excerpts []Excerpt `json:"excerpts,omitempty"`
	Callers  []Caller  `json:"callers,omitempty"` // the largest share first

	Weight float64  `json:"weight"` // its rank: about its part in the change of time
	covers []string // the functions whose change in time it accounts for
}

// A Caller is a function of the user's through which a cause came by its cost or, on two sides, its change.
type Caller struct {
	Function   string `json:"function"`
	File       string `json:"file"`
	Line       int    `json:"line"`                  // of the call that most came through
	OtherLines []int  `json:"other_lines,omitempty"` // of its other calls that matter

	Share   float64  `json:"share"`             // of the cause's, however far up the chain it is
	Error   float64  `json:"error,omitempty"`   // of Share, from sampling
	Callers []Caller `json:"callers,omitempty"` // its own, where its name alone says little
}

// A Cost is a measure on each side.
type Cost struct {
	Metric profdiff.Metric `json:"metric"`
	Base   float64         `json:"base"`
	Head   float64         `json:"head"`
	Errors [2]float64      `json:"errors,omitzero"` // the standard error that sampling gives each; zero if it is exact
}

// An Excerpt is some lines of a function.
type Excerpt struct {
	Function string          `json:"function"`
	File     string          `json:"file"`
	InBase   bool            `json:"in_base,omitempty"`
	Metric   profdiff.Metric `json:"metric"`
	Lines    []Line          `json:"lines"`
}

// A Line is a line of source and its cost, with all that it calls.
type Line struct {
	Number int     `json:"number"`
	Text   string  `json:"text"`
	Cost   float64 `json:"cost,omitempty"`
	Error  float64 `json:"error,omitempty"` // of Cost, from sampling
	Marked bool    `json:"marked,omitempty"`
}

// A View is where one metric goes.
type View struct {
	Cost
	Rows  []Row          `json:"rows"` // the costliest functions, or the most changed
	Flame *profdiff.Node `json:"flame"`
	Tree  []Branch       `json:"tree,omitempty"` // of one revision
}

// A Branch is a function as reached by one chain of calls, and its cost with all that it calls.
type Branch struct {
	Function string   `json:"function"`
	File     string   `json:"file,omitempty"` // empty unless it is the user's
	Line     int      `json:"line,omitempty"`
	Cost     float64  `json:"cost"`
	Error    float64  `json:"error,omitempty"` // of Cost, from sampling
	Calls    []Branch `json:"calls,omitempty"` // the costliest first
}

// A Row is the cost of one of the user's functions and the libraries that it calls.
type Row struct {
	Function string     `json:"function"`
	File     string     `json:"file"`
	Line     int        `json:"line"`
	Base     float64    `json:"base"`
	Head     float64    `json:"head"`
	Errors   [2]float64 `json:"errors,omitzero"`   // as in a Cost
	Changed  bool       `json:"changed,omitempty"` // by more than noise
}

// A Finding is a cause and what it is a cause of.
type Finding struct {
	*Subject
	Cause
}

// Sort puts the subjects that have causes first, and of those the most changed.
func (r *Report) Sort() {
	slices.SortStableFunc(r.Subjects, func(a, b *Subject) int {
		return cmp.Or(min(len(b.Causes), 1)-min(len(a.Causes), 1), cmp.Compare(b.Importance, a.Importance))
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
	slices.SortStableFunc(all, func(a, b Finding) int { return cmp.Compare(b.Importance*b.Weight, a.Importance*a.Weight) })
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
