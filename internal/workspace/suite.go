package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/tare/tare/internal/subject/gotest"
	"github.com/tare/tare/internal/workspace/checkout"
)

// Find makes the source of every side, and finds its packages and their benchmarks.
// With an error, Suites holds those that it had found.
func (w *Workspace) Find(ctx context.Context) error {
	// GraftFrom is read as the sides are, and then set apart, since it is never built.
	measured := len(w.Sides)
	if w.GraftFrom != "" {
		w.Sides = append(w.Sides, w.graftSide)
	}
	err := w.findSuites(ctx)
	w.Sides = w.Sides[:measured]
	for _, s := range w.Suites {
		s.graftPart = s.Parts[w.graftSide.index]
		s.Parts = s.Parts[:measured]
	}
	return err
}

func (w *Workspace) findSuites(ctx context.Context) error {
	if w.Sides[0].prebuilt != "" {
		return w.findPrebuilt(ctx)
	}
	for i := range w.Sides {
		if err := w.copySource(ctx, i); err != nil {
			return err
		}
	}
	if err := w.makeSources(ctx); err != nil {
		return err
	}
	var err error
	switch {
	case len(w.Commands) > 0:
		err = w.findCommands(ctx)
	case w.Suites == nil:
		err = w.findPackages(ctx)
	}
	if err != nil {
		return err
	}
	w.warnOfLeftOut()
	return w.findUnproven(ctx)
}

// openGo returns a side's go command for one of its folders.
func (w *Workspace) openGo(ctx context.Context, s *Side, dir string) (*gotest.Go, error) {
	env := slices.Concat(w.ChildEnv, s.tree.Env, s.Env)
	return gotest.Open(ctx, gotest.Settings{Dir: dir, Env: env, Flags: s.Flags, Scratch: w.Scratch})
}

// findPackages makes a suite of each package that the targets name.
func (w *Workspace) findPackages(ctx context.Context) error {
	w.Suites, w.Names = nil, nil
	var complaints []string
	for i, s := range w.Sides {
		w.Progress.Status("reading " + s.String())
		for _, query := range queries(w.Dir, s.dir, w.Patterns) {
			g, err := w.openGo(ctx, s, query.dir)
			var packages []gotest.Package
			if err == nil {
				s.Go = g.Version
				packages, err = g.Packages(ctx, query.patterns...)
			}
			if err != nil {
				return w.buildError(i, err)
			}
			for _, p := range packages {
				if p.Error != nil && len(p.SourceFiles())+len(p.TestFiles()) == 0 {
					complaints = append(complaints, w.Sides[i].OwnPaths(p.Error.Err))
				} else if err := w.addPart(i, &Part{Side: s, Go: g, Package: p}); err != nil {
					return err
				}
			}
		}
	}
	if len(w.Suites) == 0 {
		return fmt.Errorf("no Go packages match %s; run tare in a module, or name packages as you would for go test\n%s",
			cmp.Or(strings.Join(w.Patterns, " "), "./..."), strings.Join(slices.Compact(complaints), "\n"))
	}
	if err := w.checkTargets(); err != nil {
		return err
	}
	return w.chooseMains()
}

// copySource gives a side its own copy of the source, if it needs one and has none yet.
func (w *Workspace) copySource(ctx context.Context, i int) error {
	s := w.Sides[i]
	if s.repo == nil {
		s.dir = w.Dir
	}
	if s.dir != "" {
		return nil
	}
	w.Progress.Status("copying " + s.String())
	tree, err := w.checkOut(ctx, i)
	if err != nil {
		return err
	}
	s.root, s.dir, s.tree = tree.Root, tree.Dir, tree
	for _, note := range tree.Notes {
		w.Run.Remarks = append(w.Run.Remarks, fmt.Sprintf("On %s: %s.", s, strings.TrimSuffix(note, ".")))
	}
	return nil
}

func (w *Workspace) checkOut(ctx context.Context, i int) (checkout.Tree, error) {
	s := w.Sides[i]
	tree, err := checkout.Make(ctx, s.repo, s.commit, w.Dir, w.folder(i), w.CopySize)
	if err != nil {
		return tree, fmt.Errorf("copy %s: %w", s, err)
	}
	return tree, nil
}

// discardCopy clears the place of the i'th side's copy, if it has one.
func (w *Workspace) discardCopy(s *Side) error {
	bin, err := os.MkdirTemp(w.Scratch, "old")
	if err != nil {
		return err
	}
	// Whatever cannot be removed now goes with the scratch folder.
	defer os.RemoveAll(bin)
	if err := os.Rename(w.folder(s.index), filepath.Join(bin, "copy")); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("clear the copy of %s: %w", s, err)
	}
	return nil
}

// folder returns where the i'th side is copied to.
func (w *Workspace) folder(i int) string { return filepath.Join(w.Scratch, strconv.Itoa(i)) }

// addPart files a side's package under its suite.
func (w *Workspace) addPart(i int, p *Part) error {
	s, key := w.Sides[i], p.Package.ImportPath
	if rel, ok := s.relative(p.Package.Dir); ok {
		key = rel
	}
	at := slices.IndexFunc(w.Suites, func(s *Suite) bool { return s.key == key })
	if at < 0 {
		at = len(w.Suites)
		w.Suites = append(w.Suites, &Suite{key: key, Parts: make([]*Part, len(w.Sides))})
	}
	w.Suites[at].ImportPath = p.Package.ImportPath
	functions, err := p.Package.Benchmarks()
	w.setPart(w.Suites[at], i, p, functions)
	return err
}

func (w *Workspace) setPart(s *Suite, i int, p *Part, functions []string) {
	s.Parts[i] = p
	w.Names = append(w.Names, functions...)
	for _, function := range functions {
		if !w.Sides[i].Pattern.Enters(function) {
			continue
		}
		p.Functions = append(p.Functions, function)
		if !slices.Contains(s.Functions, function) {
			s.Functions = append(s.Functions, function)
		}
	}
}

// relative returns the path of dir within the side's copy, if it lies there.
func (s *Side) relative(dir string) (string, bool) {
	rel, err := filepath.Rel(s.root, dir)
	return rel, s.root != "" && err == nil && filepath.IsLocal(rel)
}

// Suite returns the suite of the one package that a pattern names, or nil.
func (w *Workspace) Suite(pattern string) *Suite {
	for _, s := range w.Suites {
		for i, p := range s.Parts {
			dir, _, local := localPattern(w.Dir, w.Sides[i].dir, pattern)
			if p != nil && (p.Package.ImportPath == pattern || local && p.Package.Dir == dir) {
				return s
			}
		}
	}
	return nil
}

// checkTargets makes sure that no plain package name was a slip.
func (w *Workspace) checkTargets() error {
	for _, target := range w.Patterns {
		if strings.Contains(target, "...") || slices.Contains([]string{"all", "std", "cmd", "work", "tool"}, target) {
			continue
		}
		if w.Suite(target) == nil {
			return fmt.Errorf("no side has a Go package %s; check its name, and begin a folder's with ./", target)
		}
	}
	return nil
}

// findPrebuilt makes the one suite of the sides' test binaries.
func (w *Workspace) findPrebuilt(ctx context.Context) error {
	s := &Suite{Parts: make([]*Part, len(w.Sides))}
	w.Suites = []*Suite{s}
	for i, side := range w.Sides {
		binary, importPath, err := gotest.Prebuilt(side.prebuilt)
		if errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("there is no test binary %s; make one with go test -c -o %[1]s", side.prebuilt)
		}
		if err != nil {
			return err
		}
		binary.Dir, binary.Env = w.Dir, slices.Concat(w.ChildEnv, side.Env)
		p := &Part{Side: side}
		w.adopt(p, binary)
		functions, err := binary.Benchmarks(ctx)
		if err != nil {
			return fmt.Errorf("%s does not start: %w\nrun tare from its package's folder, with any -args that it needs", w.Sides[i].Describe(), err)
		}
		s.ImportPath = importPath
		w.setPart(s, i, p, functions)
	}
	return nil
}
