package experiment

import (
	"slices"

	"github.com/tare/tare/internal/workspace/samecode"
)

// remarkOnCode says so if two revisions of a suite compile to the same code.
func (j *job) remarkOnCode(s *suite) {
	base := s.parts[0]
	if j.sides[0].commit == nil || len(s.unproven) > 0 || len(j.Rivals) > 0 || s.identical {
		return
	}
	if base == nil || base.binary == nil {
		return
	}
	for i, p := range s.parts {
		if i > 0 && p != nil && p.binary != nil && samecode.Identical(base.binary.Path, p.binary.Path) {
			j.sides[i].SameCode = append(j.sides[i].SameCode, s.importPath)
		}
	}
}

// warnIfNothingChanged catches an edit to something else, such as a README, for
// which HEAD was compared with itself.
func (j *job) warnIfNothingChanged() {
	base, head := j.sides[0], j.sides[len(j.sides)-1]
	if j.Base != "" || base.commit == nil || head.commit != nil || base.Commit != head.Commit {
		return
	}
	differs := func(s *suite) bool {
		return !s.identical && !s.unedited && !slices.Contains(head.SameCode, s.importPath)
	}
	if !slices.ContainsFunc(j.suites, differs) {
		j.run.Warn("no-code-edited", "the edits in the working tree change no code that these benchmarks are built from",
			"to judge your commits instead, give -head HEAD")
	}
}
