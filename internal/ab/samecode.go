package ab

import (
	"slices"

	"github.com/tare/tare/internal/samecode"
)

// remarkOnCode says so if two revisions of a suite compile to the same code.
func (j *job) remarkOnCode(s *suite) {
	base := s.parts[0]
	if j.sides[0].repo == nil || len(j.Rivals) > 0 || s.identical || base == nil || base.binary == nil {
		return
	}
	for i, p := range s.parts {
		if i > 0 && p != nil && p.binary != nil && samecode.Identical(base.binary.Path, p.binary.Path) {
			j.sides[i].SameCode = append(j.sides[i].SameCode, s.importPath)
		}
	}
}

// warnIfNothingChanged catches a stray file that made a clean tree look edited,
// so that HEAD was compared with itself.
func (j *job) warnIfNothingChanged() {
	head := j.sides[len(j.sides)-1]
	differs := func(s *suite) bool { return !s.identical && !slices.Contains(head.SameCode, s.importPath) }
	if j.Base == "" && head.repo != nil && !j.Single && head.commit == nil && !slices.ContainsFunc(j.suites, differs) {
		j.run.Warn("the edits in the working tree change no machine code that these benchmarks run", "to judge your commits instead, give -head HEAD")
	}
}
