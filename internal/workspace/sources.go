package workspace

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tare/tare/internal/sys/fspath"
	"github.com/tare/tare/internal/workspace/checkout"
	"github.com/tare/tare/internal/workspace/gocmd"
)

// A copy starts with the user's ignored sources, which were generated from the user's
// tree. The code here replaces them with each side's own.

// makeSources has each side make its ignored sources, if a build uses any. It leaves
// in a side's tree.Borrowed those that are still the user's. If it finds the suites
// on the way, and they still hold, it leaves those too.
func (w *Workspace) makeSources(ctx context.Context) error {
	if w.Sides[0].root == "" {
		return nil
	}
	for _, s := range w.Sides {
		w.makeVendors(ctx, s)
	}
	if w.Prepare == "" && w.generators != required {
		needed, err := w.usesBorrowed(ctx)
		if err != nil || !needed {
			for _, s := range w.Sides {
				s.tree.Borrowed = nil
			}
			return err
		}
	}

	w.generators = haveRun
	makers := make(map[string]*Side)
	remake := w.generate
	if w.Prepare != "" {
		remake = w.runPrepare
	}
	for _, s := range w.Sides {
		written, err := remake(ctx, s)
		if err != nil {
			return err
		}
		own := func(file string) bool { return written[file] }
		s.tree.Borrowed = slices.DeleteFunc(s.tree.Borrowed, own)
		s.tree.Programs = slices.DeleteFunc(s.tree.Programs, own)
		for file := range written {
			makers[file] = s
		}
	}
	w.Suites = nil
	if !w.borrows() {
		return nil
	}
	if err := w.findPackages(ctx); err != nil {
		return err
	}
	for _, s := range w.Sides {
		if err := w.dropForeign(ctx, s, makers); err != nil {
			return err
		}
	}
	w.Suites = nil
	return nil
}

// borrows reports whether any side has ignored sources of the user's.
func (w *Workspace) borrows() bool {
	return slices.ContainsFunc(w.Sides, func(s *Side) bool { return len(s.tree.Borrowed) > 0 })
}

// makeVendors makes those of a side's ignored vendor folders that the user's cannot stand for.
func (w *Workspace) makeVendors(ctx context.Context, s *Side) {
	s.tree.Vendors = slices.DeleteFunc(s.tree.Vendors, func(rel string) bool {
		w.Progress.Status("vendoring for " + s.String())
		dir := filepath.Join(s.root, rel)
		g, err := w.openGo(ctx, s, dir)
		if err == nil {
			err = g.Vendor(ctx)
		}
		// Without the folder the module cache serves, and is as much the side's own.
		return err == nil || !fspath.IsFile(filepath.Join(dir, "vendor", "modules.txt"))
	})
}

// usesBorrowed reports whether any side builds what is to be measured from an ignored file.
func (w *Workspace) usesBorrowed(ctx context.Context) (bool, error) {
	if !w.borrows() {
		return false, nil
	}
	if err := w.findPackages(ctx); err != nil {
		return false, err
	}
	for _, s := range w.Sides {
		used, err := w.borrowedInUse(ctx, s)
		if len(used) > 0 || err != nil {
			return len(used) > 0, err
		}
	}
	return false, nil
}

// borrowedInUse returns the borrowed files that a side builds what is to be measured from.
func (w *Workspace) borrowedInUse(ctx context.Context, s *Side) ([]string, error) {
	if len(w.Commands) > 0 || len(s.tree.Borrowed) == 0 {
		return s.borrowedGo(), nil
	}
	dependencies, err := w.builtFrom(ctx, w.wanted(s)...)
	return s.borrowedBy(dependencies), s.buildError(err)
}

// wanted returns a side's parts that are to be built.
func (w *Workspace) wanted(s *Side) (parts []*Part) {
	for _, suite := range w.Suites {
		p := suite.graftPart
		if s.index < len(suite.Parts) {
			p = suite.Parts[s.index]
		}
		if p != nil && w.builds(suite) {
			parts = append(parts, p)
		}
	}
	return parts
}

// builds reports whether a suite has anything to measure.
func (w *Workspace) builds(s *Suite) bool { return w.Found == Services || len(s.Functions) > 0 }

// builtFrom returns the packages in the binaries of some parts.
func (w *Workspace) builtFrom(ctx context.Context, parts ...*Part) (all []gocmd.Package, err error) {
	for g, packages := range ByCommand(parts) {
		list := g.Linked
		if w.Found == Benchmarks {
			list = g.Dependencies
		}
		found, failure := list(ctx, packages...)
		all, err = append(all, found...), cmp.Or(err, failure)
	}
	return all, err
}

// borrowedBy returns the side's borrowed files that the packages are built from.
func (s *Side) borrowedBy(packages []gocmd.Package) (used []string) {
	built := make(map[string]bool)
	var native string
	for _, p := range packages {
		dir, copied := s.relative(p.Dir)
		if !copied {
			continue
		}
		for _, name := range p.BuildFiles() {
			built[filepath.Join(dir, name)] = true
			// A link may lead to the package, or to one file of it.
			if target, err := filepath.EvalSymlinks(filepath.Join(p.Dir, name)); err == nil {
				rel, _ := s.relative(target)
				built[rel] = true
			}
		}
		native += p.Text(p.NativeFiles()...)
	}
	// The go command does not list what cgo and assembly include or link from elsewhere.
	for _, file := range s.tree.Borrowed {
		name := filepath.Base(file)
		library := strings.TrimSuffix(strings.TrimPrefix(name, "lib"), filepath.Ext(name))
		named := filepath.Ext(name) != ".go" && strings.Contains(native, name)
		linked := checkout.IsLibrary(name) && strings.Contains(native, "-l"+library)
		if built[file] || named || linked {
			used = append(used, file)
		}
	}
	return used
}

// borrowedGo returns the borrowed Go files in packages, any of which a command might build.
func (s *Side) borrowedGo() []string {
	return slices.DeleteFunc(slices.Clone(s.tree.Borrowed), func(file string) bool {
		return filepath.Ext(file) != ".go" || outsidePackages(s.root, file)
	})
}

// outsidePackages reports whether a relative path passes through a folder that ./... passes over.
// Within a nested module, such as _bench, that is the ./... of the module.
func outsidePackages(root, path string) bool {
	module, nested := fspath.Relative(root, fspath.Nearest(filepath.Join(root, path), "go.mod"))
	if !nested {
		module = "."
	}
	rest, _ := fspath.Relative(module, path)
	return passesThrough(module, checkout.HoldsNoModules) || passesThrough(rest, checkout.HoldsNoPackages)
}

func passesThrough(path string, matches func(name string) bool) bool {
	return slices.ContainsFunc(fspath.Names(path), func(name string) bool { return name != "." && matches(name) })
}

// dropForeign removes from a side the borrowed files that belong to another revision:
// those that another side's generators made and its own did not, provided that it
// compiles without them. If it does not compile with the rest, those go too.
func (w *Workspace) dropForeign(ctx context.Context, s *Side, makers map[string]*Side) error {
	used, err := w.borrowedInUse(ctx, s)
	if err != nil || len(used) == 0 {
		return err
	}
	foreign := slices.DeleteFunc(slices.Clone(used), func(file string) bool {
		// A generator that failed only on this side might have made it.
		return makers[file] == nil || s.trouble != "" && s.trouble != makers[file].trouble
	})
	if len(foreign) > 0 {
		dropped, err := w.tryWithout(ctx, s, foreign)
		if dropped {
			isForeign := func(file string) bool { return slices.Contains(foreign, file) }
			s.tree.Borrowed = slices.DeleteFunc(s.tree.Borrowed, isForeign)
		}
		if dropped || err != nil {
			return err
		}
	}
	if w.compiles(ctx, s) {
		return nil
	}
	dropped, err := w.tryWithout(ctx, s, used)
	if dropped {
		// Something other than go generate might have made this side a version that fits.
		s.dropped = used
	}
	return err
}

// tryWithout removes files from a side if it then compiles, and reports whether it did.
func (w *Workspace) tryWithout(ctx context.Context, s *Side, files []string) (bool, error) {
	aside, err := w.setAside(s, files)
	if err != nil {
		return false, err
	}
	if w.compiles(ctx, s) {
		return true, nil
	}
	return false, aside.putBack()
}

// compiles reports whether a side's packages do. One that no longer has any files does not count.
func (w *Workspace) compiles(ctx context.Context, s *Side) bool {
	for g, packages := range ByCommand(w.wanted(s)) {
		packages = slices.DeleteFunc(packages, func(p gocmd.Package) bool { return !hasGoFiles(p.Dir) })
		if len(packages) > 0 && g.CompileAll(ctx, packages) != nil {
			return false
		}
	}
	return true
}
