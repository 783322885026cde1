package experiment

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/subject/gotest"
	"github.com/tare/tare/internal/text/distinct"
	"github.com/tare/tare/internal/text/phrase"
	"github.com/tare/tare/internal/workspace/graft"
)

// An edit is what a reader must know of a benchmark function that differs
// between the sides.
type edit struct {
	grafted  bool
	warnings []result.Diagnostic
}

// graft gives side i the last head's version of the suite's benchmarks, where
// that is wanted and compiles, and records the differences that remain.
func (j *job) graft(ctx context.Context, s *suite, i int) error {
	if err := j.sides[i].helpers.Undo(); err != nil {
		return err
	}
	last := len(j.sides) - 1
	p, donor := s.parts[i], s.parts[last]
	if _, copied := j.sides[i].relative(p.pkg.Dir); !copied || i == last || donor == nil || len(j.Rivals) > 0 || s.identical {
		return nil
	}
	dependencies, err := donor.goCmd.Dependencies(ctx, donor.pkg)
	if err != nil {
		return err
	}
	names := make(map[string]string)
	for _, d := range dependencies {
		names[d.ImportPath] = d.Name
	}
	base := graft.Package{Dir: p.pkg.Dir, TestFiles: p.pkg.TestFiles(), ImportNames: names}
	head := graft.Package{Dir: donor.pkg.Dir, TestFiles: donor.pkg.TestFiles(), ImportNames: names}

	helpers, err := j.editedHelpers(ctx, s, i, dependencies)
	if err != nil {
		return err
	}
	plain := slices.DeleteFunc(slices.Clone(helpers), func(h helper) bool { return !h.plain })
	differs := j.codeDiffers(ctx, i, p, dependencies, plain)

	var changes []graft.Change
	var shared []helper
	var why string // no graft was tried
	if j.Graft && (j.Donor != "" || differs) {
		changes, shared, err = j.graftWithHelpers(ctx, i, p, base, head, plain)
		if err == nil {
			err = j.graftTestdata(i, p.pkg.Dir)
		}
	} else {
		why = "only test files changed"
		if !j.Graft {
			why = "-graft=false was given"
		}
		changes, err = graft.Changes(base, head)
		if len(differingFiles(filepath.Join(base.Dir, "testdata"), filepath.Join(head.Dir, "testdata"), nil)) > 0 {
			s.ownData = true
			s.warnings = distinct.Append(s.warnings, result.Diagnostic{
				Message: "the package's testdata differs, and each side used its own, since " + why,
				Remedy:  "if this benchmark reads it, read the change as the effect of that too",
			})
		}
	}
	if err != nil {
		return fmt.Errorf("compare the benchmarks of %s: %w; -graft=false runs each side's own", s.importPath, err)
	}

	j.reportHelpers(s, helpers, shared, why)
	j.warnOfEditedInput(s, i, shared)
	s.unedited = !differs && len(changes) == 0 && !s.ownData

	if s.edits == nil {
		s.edits = make(map[string]edit)
	}
	for _, change := range changes {
		e := s.edits[change.Name]
		switch {
		case change.Grafted:
			e.grafted = true
			p.functions = append(p.functions, change.Name)
		case !change.New:
			e.warnings = append(e.warnings, ownVersions(change, why, p.goCmd.Version)...)
		}
		s.edits[change.Name] = e
	}
	return nil
}

// ownVersions returns the warnings for an edited benchmark that was not grafted.
func ownVersions(change graft.Change, why, goVersion string) []result.Diagnostic {
	remedy := "read the change as the effect of that edit too"
	if change.Reason != "" {
		why = "head's does not compile against base: " + change.Reason
		remedy = "check that both versions do the same work in one operation"
	}
	warnings := []result.Diagnostic{{Message: "the benchmark was edited, and each side ran its own version, since " + why, Remedy: remedy}}
	if change.LoopChanged {
		message := "one side loops with b.N and the other with b.Loop, so they are not comparable: b.Loop keeps results alive"
		if strings.HasPrefix(goVersion, "go1.24") || strings.HasPrefix(goVersion, "go1.25") {
			message += ", and in " + goVersion + " it prevents inlining, which can add allocations"
		}
		warnings = append(warnings, result.Diagnostic{Message: message, Remedy: "use the same kind of loop on both sides"})
	}
	return warnings
}

// codeDiffers reports whether side i's package is built from anything other than
// the last head's is, test files and the given helpers aside. In doubt it says so.
func (j *job) codeDiffers(ctx context.Context, i int, p *part, headDependencies []gotest.Package, helpers []helper) bool {
	ours, theirs := j.sides[i], j.sides[len(j.sides)-1]
	dependencies, err := p.goCmd.Dependencies(ctx, p.pkg)
	if err != nil {
		return true
	}
	// A package that only one side imports is either for its tests alone, or
	// imported by a file that differs.
	for _, d := range dependencies {
		at := slices.IndexFunc(headDependencies, func(h gotest.Package) bool { return h.ImportPath == d.ImportPath })
		if at < 0 && d.ImportPath == p.pkg.ImportPath {
			return true
		}
		if at < 0 || slices.ContainsFunc(helpers, func(h helper) bool { return h.importPath == plainPath(d) }) {
			continue
		}
		h := headDependencies[at]
		_, copied := ours.relative(d.Dir)
		if _, both := theirs.relative(h.Dir); !copied && !both && (d.Standard || d.Dir == h.Dir) {
			continue
		}
		if !slices.Equal(d.SourceFiles(), h.SourceFiles()) || slices.ContainsFunc(d.SourceFiles(), func(name string) bool {
			return !sameFile(filepath.Join(d.Dir, name), filepath.Join(h.Dir, name))
		}) {
			return true
		}
	}
	return false
}

// graftTestdata gives side i the last head's testdata, in dir and in the folders
// above it, where packages often share theirs.
func (j *job) graftTestdata(i int, dir string) error {
	ours, theirs := j.sides[i], j.sides[len(j.sides)-1]
	for {
		rel, ok := ours.relative(dir)
		if !ok {
			return nil
		}
		if !slices.Contains(ours.testdata, rel) {
			ours.testdata = append(ours.testdata, rel)
			files, err := graft.Testdata(dir, filepath.Join(theirs.root, rel))
			if err != nil {
				return fmt.Errorf("give head's testdata to %s: %w", ours, err)
			}
			for k := range files {
				files[k] = filepath.ToSlash(filepath.Join(rel, files[k]))
			}
			if len(files) > 0 {
				j.run.Remarks = append(j.run.Remarks, fmt.Sprintf("Head's test data was used on both sides: %s.", phrase.Some(files)))
			}
		}
		dir = filepath.Dir(dir)
	}
}
