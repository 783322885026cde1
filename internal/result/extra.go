package result

import (
	"slices"
	"strings"
)

// WorkingTree is the From of an Extra that came from there.
const WorkingTree = "the working tree"

// An Extra is a benchmark function that came from none of a run's sides, and was grafted onto them.
type Extra struct {
	Package  string `json:"package"`
	Function string `json:"function"` // with the Benchmark prefix
	From     string `json:"from"`     // WorkingTree, or a short hash
	Version  string `json:"version"`  // a digest of its test code and its package's testdata
}

// ExtraOf returns the Extra that a benchmark is part of, or nil.
func (r *Run) ExtraOf(b *Benchmark) *Extra {
	function, _, _ := strings.Cut("Benchmark"+b.Name, "/")
	at := slices.IndexFunc(r.Extras, func(x Extra) bool { return x.Package == b.Package && x.Function == function })
	if at < 0 {
		return nil
	}
	return &r.Extras[at]
}

// UsesWorkingTree reports whether a run measured anything that no commit holds.
func (r *Run) UsesWorkingTree() bool {
	return slices.ContainsFunc(r.Passes(), func(pass *Run) bool {
		return slices.ContainsFunc(pass.Sides, func(s Side) bool { return s.Dirty }) ||
			slices.ContainsFunc(pass.Extras, func(x Extra) bool { return x.From == WorkingTree })
	})
}
