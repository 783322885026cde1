package workspace

import (
	"slices"

	"github.com/tare/tare/internal/workspace/samecode"
)

// RemarkOnCode says so if two revisions of a suite compile to the same code.
func (w *Workspace) RemarkOnCode(s *Suite) {
	base := s.Parts[0]
	if w.Sides[0].commit == nil || len(s.Unproven) > 0 || len(w.Rivals) > 0 || s.Identical {
		return
	}
	if base == nil || base.Binary == nil {
		return
	}
	for i, p := range s.Parts {
		if i > 0 && p != nil && p.Binary != nil && samecode.Identical(base.Binary.Path, p.Binary.Path) {
			w.Sides[i].SameCode = append(w.Sides[i].SameCode, s.ImportPath)
		}
	}
}

// WarnIfNothingChanged catches an edit to something else, such as a README, for
// which HEAD was compared with itself.
func (w *Workspace) WarnIfNothingChanged() {
	base, head := w.Sides[0], w.Sides[len(w.Sides)-1]
	if w.Base != "" || base.commit == nil || head.commit != nil || base.Commit != head.Commit {
		return
	}
	differs := func(s *Suite) bool {
		return w.builds(s) && !s.Identical && !s.unedited && !slices.Contains(head.SameCode, s.ImportPath)
	}
	if !slices.ContainsFunc(w.Suites, differs) {
		w.Run.Warn("no-code-edited", "the edits in the working tree change no code that these benchmarks are built from",
			"to judge your commits instead, give -head HEAD")
	}
}
