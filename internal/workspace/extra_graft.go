package workspace

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/sys/fspath"
	"github.com/tare/tare/internal/text/distinct"
	"github.com/tare/tare/internal/text/phrase"
	"github.com/tare/tare/internal/workspace/graft"
)

// ErrNoneCompiles means that all the selected benchmarks were extra ones, and that no side could be given any.
var ErrNoneCompiles = errors.New("no side can run the selected benchmarks")

// onlyExtras reports whether no side runs its own version of any of a suite's benchmarks.
func (s *Suite) onlyExtras() bool {
	return !slices.ContainsFunc(s.Functions, func(function string) bool {
		return !slices.ContainsFunc(s.extras, func(x extra) bool { return slices.Contains(x.functions, function) })
	})
}

// replacesInput reports whether the data and the helper packages of extra benchmarks take the place
// of the sides' own. Unless that was asked for, it must not change what another benchmark measures.
func (w *Workspace) replacesInput() bool {
	return w.Worktree == WorktreeAlways || !slices.ContainsFunc(w.Suites, func(s *Suite) bool { return !s.onlyExtras() })
}

// graftExtras gives every side of a suite its extra benchmarks, where they compile, and records them in the run.
func (w *Workspace) graftExtras(ctx context.Context, s *Suite) error {
	replace := w.replacesInput()
	for _, x := range s.extras {
		reasons := make(map[string]string) // by function, why some side could not be given it
		own := make(map[string]bool)       // the functions that some side then has in a version of its own
		// The sides' data is held against the graftSide's, even where that is not one of them.
		if err := w.addMissingData(w.graftSide, x.from); err != nil {
			return err
		}
		for _, p := range slices.Backward(s.fromSource()) {
			changes, err := w.graftExtra(ctx, s, p, x, replace)
			if err != nil {
				return p.Side.buildError(err)
			}
			for _, c := range changes {
				if !c.Grafted && slices.Contains(x.functions, c.Name) {
					reasons[c.Name] = fmt.Sprintf("it does not compile against %s: %s", p.Side, x.from.Side.OwnPaths(c.Reason))
					own[c.Name] = own[c.Name] || !c.New
				}
			}
		}
		if err := w.recordExtra(s, x, reasons, own); err != nil {
			return err
		}
	}
	// Test data that came with them is part of what a cached survey rests on.
	w.baseData = digestData(w.Sides[0].root)
	return w.checkExtras()
}

// graftExtra gives one part some extra benchmarks, and returns how their source's tests differ from the part's.
func (w *Workspace) graftExtra(ctx context.Context, s *Suite, p *Part, x extra, replace bool) ([]graft.Change, error) {
	dependencies, err := x.from.Go.Dependencies(ctx, x.from.Package)
	if err != nil {
		return nil, err
	}
	helpers, err := w.editedHelpers(ctx, s, x.from, p.Side, dependencies)
	if err != nil {
		return nil, err
	}
	carried := slices.DeleteFunc(slices.Clone(helpers), func(h helper) bool { return !h.added && !(h.plain && replace) })
	if err := p.relist(ctx); err != nil {
		return nil, err
	}
	want := func(function string) bool { return slices.Contains(x.functions, function) }
	changes, shared, err := w.graftWithHelpers(ctx, p, x.from, dependencies, carried, want)
	if err == nil && replace {
		err = w.graftData(p, x.from.Side, shared)
	}
	if err == nil {
		err = w.addMissingData(p.Side, x.from)
	}
	if err != nil {
		return nil, fmt.Errorf("give %s the benchmarks of %s: %w", p.Side, x.from.Side, err)
	}
	for _, c := range changes {
		if c.Grafted && p.Side.Pattern.Enters(c.Name) {
			p.Functions = distinct.Append(p.Functions, c.Name)
		}
	}
	if replace {
		// A helper that stays each side's own matters only if it differs between them.
		helpers = slices.DeleteFunc(helpers, func(h helper) bool {
			isShared := slices.ContainsFunc(shared, func(g helper) bool { return g.dir == h.dir })
			return !isShared && differingFiles(filepath.Join(p.Side.root, h.dir), filepath.Join(w.graftSide.root, h.dir), nil) == nil
		})
		w.reportHelpers(s, x.from.Side, helpers, shared, "")
		w.warnOfEditedInput(s, x.from, p.Side, shared)
	}
	return changes, p.relist(ctx)
}

// relist brings the list of a part's files up to date after a graft.
func (p *Part) relist(ctx context.Context) error {
	packages, err := p.Go.Packages(ctx, p.Package.ImportPath)
	if len(packages) == 1 {
		p.Package = packages[0]
	}
	return err
}

// addMissingData gives a side the files that it lacks, of those that a part's tests may read.
func (w *Workspace) addMissingData(ours *Side, from *Part) error {
	names := namesIn(from.Package)
	isWanted := func(file string) bool {
		owner, _, inTestdata := strings.Cut("/"+filepath.ToSlash(file), "/testdata/")
		if inTestdata {
			return fspath.Within(filepath.Join(from.Side.root, owner), from.Package.Dir)
		}
		return from.Side.mayRead(names, file) && isData(file)
	}
	missing := differingFiles(ours.root, from.Side.root, func(file string) bool {
		return isWanted(file) && !fspath.Exists(filepath.Join(ours.root, file)) && fspath.IsFile(filepath.Join(from.Side.root, file))
	})
	w.remarkOnData(from.Side, missing)
	return new(graft.Replacement).Lay(ours.root, from.Side.root, missing)
}

// recordExtra says what became of some extra benchmarks, and takes from the suite those that no side has.
func (w *Workspace) recordExtra(s *Suite, x extra, reasons map[string]string, own map[string]bool) error {
	records, err := x.records(s)
	if err != nil {
		return err
	}
	var ran []string
	for i, function := range x.functions {
		reason := reasons[function]
		if !slices.ContainsFunc(s.present(), func(p *Part) bool { return slices.Contains(p.Functions, function) }) {
			w.leaveOut(x.from, []string{function}, reason)
			s.Functions = slices.DeleteFunc(s.Functions, func(other string) bool { return other == function })
			continue
		}
		var e Edit
		switch {
		case own[function]:
			e.Warnings = []result.Diagnostic{{
				Code:    "benchmark-edited",
				Message: fmt.Sprintf("some side ran its own version of the benchmark in place of that of %s, since %s", x.from.Side, reason),
				Remedy:  "check that both versions do the same work in one operation",
			}}
		case reason != "":
			e.Warnings = []result.Diagnostic{{Code: "extra-not-compiled", Message: reason, Remedy: extraRemedy}}
		}
		s.Edits[function], ran = e, append(ran, function)
		w.Run.Extras = append(w.Run.Extras, records[i])
	}
	if len(ran) > 0 {
		w.Run.Remarks = distinct.Append(w.Run.Remarks, fmt.Sprintf("%s came from %s, and not from the commits measured.", phrase.Some(ran), x.from.Side))
	}
	return nil
}

// records returns one for each of x's functions, as benchmarks of a suite.
func (x extra) records(s *Suite) (records []result.Extra, err error) {
	versions, err := graft.Versions(x.from.tests(nil))
	data := digestData(filepath.Join(x.from.Package.Dir, "testdata"))
	for _, function := range x.functions {
		version := fmt.Sprintf("%.4x", sha256.Sum256([]byte(versions[function]+data)))
		records = append(records, result.Extra{Package: s.ImportPath, Function: function, From: x.from.Side.Label, Version: version})
	}
	return records, err
}

// Extras returns the extra benchmarks that Find chose, some of which may prove not to compile.
func (w *Workspace) Extras() (all []result.Extra, err error) {
	for _, s := range w.Suites {
		for _, x := range s.extras {
			records, err := x.records(s)
			if err != nil {
				return nil, err
			}
			all = append(all, records...)
		}
	}
	return all, nil
}

const extraRemedy = "make it use only what those revisions have, or name it alone with -bench, so that its helper packages go with it"

// leaveOut says that some extra benchmarks can run on no side. That is only to be expected of a later revision's.
func (w *Workspace) leaveOut(from *Part, functions []string, reason string) {
	message := fmt.Sprintf("%s of %s was left out, since %s", phrase.Some(functions), from.Side, reason)
	w.leftOut = append(w.leftOut, message)
	if from.Side.commit == nil {
		w.Run.Warn("extra-not-compiled", message, extraRemedy)
	}
}

// checkExtras explains a run that has nothing left to measure, since its extra benchmarks were left out.
func (w *Workspace) checkExtras() error {
	if len(w.leftOut) == 0 || slices.ContainsFunc(w.Suites, w.builds) {
		return nil
	}
	return fmt.Errorf("%w: %s; it may use only what those revisions have", ErrNoneCompiles, strings.Join(w.leftOut, "; "))
}
