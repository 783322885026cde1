package workspace

import (
	"slices"

	"github.com/tare/tare/internal/workspace/samecode"
)

// RemarkOnCode says so if two revisions of a suite compile to the same code.
func (w *Workspace) RemarkOnCode(s *Suite) {
	built := s.Built()
	if len(built) == 0 || !built[0].Side.isBase() || built[0].Side.commit == nil {
		return
	}
	if len(s.Unproven) > 0 || len(w.Rivals) > 0 {
		return
	}
	for _, p := range built[1:] {
		if samecode.Identical(built[0].Binary.Path, p.Binary.Path) {
			p.Side.SameCode = append(p.Side.SameCode, s.ImportPath)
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
		return w.builds(s) && !s.unedited && !slices.Contains(head.SameCode, s.ImportPath)
	}
	if !slices.ContainsFunc(w.Suites, differs) {
		w.Run.Warn("no-code-edited", "the edits in the working tree change no code that these benchmarks are built from",
			"to judge your commits instead, give -head HEAD")
	}
}
