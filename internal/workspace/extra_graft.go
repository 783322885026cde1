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
	"github.com/tare/tare/internal/workspace/gocmd"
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

// An extraGraft is the work of giving an extra to the sides of its suite.
type extraGraft struct {
	*Workspace
	extra
	suite        *Suite
	dependencies []gocmd.Package // of the part that it comes from
	replace      bool            // as replacesInput says

	helpers, shared map[*Part][]helper // those in which each part differs, and those of them that it got
	reasons         map[string]string  // by function, why some side could not be given it
	own             map[string]bool    // the functions that some side then has in a version of its own
}

// graftExtras gives every side of a suite its extra benchmarks, where they compile, and records them in the run.
func (w *Workspace) graftExtras(ctx context.Context, s *Suite) error {
	w.Run.GraftedWorktree = w.Worktree == WorktreeAlways
	for _, x := range s.extras {
		g := &extraGraft{
			Workspace: w, extra: x, suite: s, replace: w.replacesInput(),
			helpers: make(map[*Part][]helper), shared: make(map[*Part][]helper), reasons: make(map[string]string), own: make(map[string]bool),
		}
		if err := g.run(ctx); err != nil {
			return fmt.Errorf("graft the benchmarks of %s: %w", x.from.Side, err)
		}
	}
	// Test data that came with them is part of what a cached survey rests on.
	w.baseData = digestData(w.Sides[0].root)
	return w.checkExtras()
}

func (g *extraGraft) run(ctx context.Context) (err error) {
	if g.dependencies, err = g.from.Go.Dependencies(ctx, g.from.Package); err != nil {
		return err
	}
	for _, p := range slices.Backward(g.suite.fromSource()) {
		if err := g.giveCode(ctx, p); err != nil {
			return err
		}
	}
	// Every side gets the data or none does, since their own benchmarks may come upon it.
	if slices.ContainsFunc(g.functions, g.suite.hasOnSomeSide) {
		if err := g.giveData(); err != nil {
			return err
		}
	}
	return g.record()
}

func (s *Suite) hasOnSomeSide(function string) bool {
	return slices.ContainsFunc(s.present(), func(p *Part) bool { return slices.Contains(p.Functions, function) })
}

// giveCode gives one part the functions that compile there, with their helper packages.
func (g *extraGraft) giveCode(ctx context.Context, p *Part) (err error) {
	g.helpers[p], err = g.editedHelpers(ctx, g.suite, g.from, p.Side, g.dependencies)
	if err == nil {
		err = p.relist(ctx)
	}
	if err != nil {
		return err
	}
	carried := slices.DeleteFunc(slices.Clone(g.helpers[p]), func(h helper) bool { return !h.added && !(h.plain && g.replace) })
	barred, err := g.barred(p)
	if err != nil {
		return err
	}
	want := func(function string) bool {
		return slices.Contains(g.functions, function) && !slices.Contains(barred, function)
	}
	changes, shared, err := g.graftWithHelpers(ctx, p, g.from, g.dependencies, carried, want)
	if err != nil {
		return err
	}
	g.shared[p] = shared
	for _, c := range changes {
		switch {
		case c.Grafted && p.Side.Pattern.Enters(c.Name):
			// It may be another, that came along because one of them calls it.
			g.functions = distinct.Append(g.functions, c.Name)
			g.suite.Functions = distinct.Append(g.suite.Functions, c.Name)
			p.Functions = distinct.Append(p.Functions, c.Name)
		case !c.Grafted && want(c.Name):
			g.reasons[c.Name] = fmt.Sprintf("it does not compile against %s: %s", p.Side, g.from.Side.OwnPaths(c.Reason))
			g.own[c.Name] = g.own[c.Name] || !c.New
		}
	}
	return p.relist(ctx)
}

// barred returns the functions whose set-up would run before a part's own benchmarks too, and could change what those measure.
func (g *extraGraft) barred(p *Part) (functions []string, err error) {
	if g.Worktree == WorktreeAlways || g.suite.onlyExtras() {
		return nil, nil
	}
	changes, err := graft.Changes(p.tests(g.dependencies), g.from.tests(g.dependencies))
	for _, c := range changes {
		if c.SetUp {
			functions = append(functions, c.Name)
			g.reasons[c.Name] = "its init, TestMain or variables could change what the other benchmarks of " + p.Side.String() + " measure"
		}
	}
	return functions, err
}

// giveData gives the sides what the functions may read, and warns of input in which they still differ.
func (g *extraGraft) giveData() error {
	// The sides' data is held against the graftSide's, even where that is not one of them.
	for _, side := range g.allSides() {
		if err := g.addMissingData(side, g.from); err != nil {
			return err
		}
	}
	if !g.replace {
		return nil // the graft of head's benchmarks has seen to the rest
	}
	for _, p := range g.suite.fromSource() {
		if err := g.graftData(p, g.from.Side, g.shared[p]); err != nil {
			return err
		}
		// A helper that stays each side's own matters only if it differs between them.
		helpers := slices.DeleteFunc(g.helpers[p], func(h helper) bool {
			shared := slices.ContainsFunc(g.shared[p], func(other helper) bool { return other.dir == h.dir })
			return !shared && differingFiles(filepath.Join(p.Side.root, h.dir), filepath.Join(g.graftSide.root, h.dir), nil) == nil
		})
		g.reportHelpers(g.suite, g.from.Side, helpers, g.shared[p], "")
		g.warnOfEditedInput(g.suite, g.from, p.Side, g.shared[p])
	}
	return nil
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

// record says what became of the functions, and takes from the suite those that no side has.
func (g *extraGraft) record() error {
	s := g.suite
	records, err := g.records(s)
	if err != nil {
		return err
	}
	var ran []string
	for i, function := range g.functions {
		reason := g.reasons[function]
		if !s.hasOnSomeSide(function) {
			g.leaveOut(g.from, []string{function}, reason)
			s.Functions = slices.DeleteFunc(s.Functions, func(other string) bool { return other == function })
			continue
		}
		var e Edit
		switch {
		case g.own[function]:
			e.Warnings = []result.Diagnostic{{
				Code:    "benchmark-edited",
				Message: fmt.Sprintf("some side ran its own version of the benchmark in place of that of %s, since %s", g.from.Side, reason),
				Remedy:  "check that both versions do the same work in one operation",
			}}
		case reason != "":
			e.Warnings = []result.Diagnostic{{Code: "extra-not-compiled", Message: reason, Remedy: extraRemedy}}
		}
		s.Edits[function], ran = e, append(ran, function)
		g.Run.Extras = append(g.Run.Extras, records[i])
	}
	if len(ran) > 0 {
		g.Run.Remarks = distinct.Append(g.Run.Remarks, fmt.Sprintf("%s came from %s, and not from the commits measured.", phrase.Some(ran), g.from.Side))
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

const extraRemedy = "name it alone with -bench, so that its set-up and helper packages go with it, and use only what those revisions have"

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
