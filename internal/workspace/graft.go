package workspace

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/sys/fspath"
	"github.com/tare/tare/internal/text/distinct"
	"github.com/tare/tare/internal/text/phrase"
	"github.com/tare/tare/internal/workspace/gocmd"
	"github.com/tare/tare/internal/workspace/graft"
)

// chooseGraftSide finds the side whose benchmarks the others get.
func (w *Workspace) chooseGraftSide(ctx context.Context) error {
	head := w.Sides[len(w.Sides)-1]
	w.graftSide = head
	if w.GraftFrom == "" {
		return nil
	}
	commit, err := w.repo.Resolve(ctx, w.GraftFrom)
	w.graftSide = new(*head)
	w.graftSide.index, w.graftSide.Label, w.graftSide.commit = len(w.Sides), w.GraftFrom, &commit
	return err
}

// graft gives a part the graftSide's version of the suite's benchmarks, where
// that is wanted and compiles, and records the differences that remain.
func (w *Workspace) graft(ctx context.Context, s *Suite, p *Part) error {
	if err := p.Side.restoreHelpers(); err != nil {
		return err
	}
	from := s.graftPart
	_, copied := p.Side.relative(p.Package.Dir)
	if !copied || from == p || from == nil || len(w.Rivals) > 0 || len(s.extras) > 0 && s.onlyExtras() && w.replacesInput() {
		return nil
	}
	dependencies, err := from.Go.Dependencies(ctx, from.Package)
	if err != nil {
		return err
	}
	helpers, err := w.editedHelpers(ctx, s, from, p.Side, dependencies)
	if err != nil {
		return err
	}
	plain := slices.DeleteFunc(slices.Clone(helpers), func(h helper) bool { return !h.plain })
	differs := w.codeDiffers(ctx, p, dependencies, plain)

	var changes []graft.Change
	var shared []helper
	var why string // no graft was tried
	// Among many commits, one that edits only a benchmark must not pass for a change in speed.
	if w.Graft && (w.GraftFrom != "" || w.ExtraFrom != "" || differs) {
		changes, shared, err = w.graftWithHelpers(ctx, p, from, dependencies, plain, w.Bench.Enters)
		if err == nil {
			err = w.graftData(p, from.Side, shared)
		}
	} else {
		base, head := p.tests(dependencies), from.tests(dependencies)
		why = "only test files changed"
		if !w.Graft {
			why = "-graft=false was given"
		}
		changes, err = graft.Changes(base, head)
		if len(differingFiles(filepath.Join(base.Dir, "testdata"), filepath.Join(head.Dir, "testdata"), nil)) > 0 {
			s.OwnInput = distinct.Append(s.OwnInput, result.Diagnostic{
				Code:    "testdata-differs",
				Message: "the package's testdata differs, and each side used its own, since " + why,
				Remedy:  "if this benchmark reads it, read the change as the effect of that too",
			})
		}
	}
	if err != nil {
		return fmt.Errorf("compare the benchmarks of %s: %w; -graft=false runs each side's own", s.ImportPath, err)
	}

	w.reportHelpers(s, from.Side, helpers, shared, why)
	w.warnOfEditedInput(s, from, p.Side, shared)
	s.unedited = !differs && len(changes) == 0 && len(s.OwnInput) == 0

	for _, change := range changes {
		e := s.Edits[change.Name]
		switch {
		case change.Grafted:
			e.Grafted = true
			p.Functions = append(p.Functions, change.Name)
		case !change.New:
			e.Warnings = append(e.Warnings, ownVersions(change, why, p.Go.Version)...)
		}
		s.Edits[change.Name] = e
	}
	return nil
}

// tests returns a part's package as package graft reads it, given what is known of those that its tests import.
func (p *Part) tests(dependencies []gocmd.Package) graft.Package {
	names := make(map[string]string)
	for _, d := range dependencies {
		names[d.ImportPath] = d.Name
	}
	return graft.Package{Dir: p.Package.Dir, TestFiles: p.Package.TestFiles(), ImportNames: names}
}

// ownVersions returns the warnings for an edited benchmark that was not grafted.
func ownVersions(change graft.Change, why, goVersion string) []result.Diagnostic {
	remedy := "read the change as the effect of that edit too"
	if change.Reason != "" {
		why = "head's does not compile against base: " + change.Reason
		remedy = "check that both versions do the same work in one operation"
	}
	warnings := []result.Diagnostic{{
		Code:    "benchmark-edited",
		Message: "the benchmark was edited, and each side ran its own version, since " + why,
		Remedy:  remedy,
	}}
	if change.LoopChanged {
		message := "one side loops with b.N and the other with b.Loop, so they are not comparable: b.Loop keeps results alive"
		if strings.HasPrefix(goVersion, "go1.24") || strings.HasPrefix(goVersion, "go1.25") {
			message += ", and in " + goVersion + " it prevents inlining, which can add allocations"
		}
		warnings = append(warnings, result.Diagnostic{
			Code:    "loops-differ",
			Message: message,
			Remedy:  "use the same kind of loop on both sides",
		})
	}
	return warnings
}

// codeDiffers reports whether a side's package is built from anything other than
// the graftSide's is, test files and the given helpers aside. In doubt it says so.
func (w *Workspace) codeDiffers(ctx context.Context, p *Part, headDependencies []gocmd.Package, helpers []helper) bool {
	dependencies, err := p.Go.Dependencies(ctx, p.Package)
	if err != nil {
		return true
	}
	// A package that only one side imports is either for its tests alone, or
	// imported by a file that differs.
	for _, d := range dependencies {
		at := slices.IndexFunc(headDependencies, func(h gocmd.Package) bool { return h.ImportPath == d.ImportPath })
		if at < 0 && d.ImportPath == p.Package.ImportPath {
			return true
		}
		if at < 0 || slices.ContainsFunc(helpers, func(h helper) bool { return h.importPath == d.PlainPath() }) {
			continue
		}
		h := headDependencies[at]
		_, copied := p.Side.relative(d.Dir)
		_, both := w.graftSide.relative(h.Dir)
		if !copied && !both && (d.Standard || d.Dir == h.Dir) {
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

// graftData gives a part, for good, another side's testdata, and the data that its helpers read while they run.
func (w *Workspace) graftData(p *Part, from *Side, helpers []helper) error {
	for _, h := range helpers {
		dir := filepath.Join(p.Side.root, h.dir)
		if err := new(graft.Replacement).Lay(dir, filepath.Join(from.root, h.dir), h.data); err != nil {
			return err
		}
		if err := w.graftTestdata(p.Side, from, dir); err != nil {
			return err
		}
	}
	return w.graftTestdata(p.Side, from, p.Package.Dir)
}

// graftTestdata gives a side another's testdata, in dir and in the folders
// above it, where packages often share theirs.
func (w *Workspace) graftTestdata(ours, from *Side, dir string) error {
	for dir := range fspath.Upward(dir) {
		rel, inside := ours.relative(dir)
		theirs := filepath.Join(from.root, rel)
		if !inside || slices.Contains(ours.testdata, theirs) {
			continue
		}
		ours.testdata = append(ours.testdata, theirs)
		files, err := graft.Testdata(dir, theirs)
		if err != nil {
			return fmt.Errorf("give the testdata of %s to %s: %w", from, ours, err)
		}
		for k := range files {
			files[k] = filepath.Join(rel, files[k])
		}
		w.remarkOnData(from, files)
	}
	return nil
}

// remarkOnData names the files of test data that a side has given to another, each only once.
func (w *Workspace) remarkOnData(from *Side, files []string) {
	files = slices.DeleteFunc(slices.Clone(files), func(file string) bool { return slices.Contains(from.given, file) })
	if len(files) > 0 {
		from.given = append(from.given, files...)
		w.Run.Remarks = append(w.Run.Remarks,
			fmt.Sprintf("%s test data was used on both sides: %s.", w.possessive(from), filepath.ToSlash(phrase.Some(files))))
	}
}

// possessive begins a sentence about what a side has given to the others.
func (w *Workspace) possessive(from *Side) string {
	switch {
	case from == w.graftSide:
		return "Head's"
	case from.commit == nil:
		return "The working tree's"
	}
	return from.Label + "'s"
}
