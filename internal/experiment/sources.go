package experiment

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tare/tare/internal/subject/gotest"
	"github.com/tare/tare/internal/workspace/checkout"
)

// A copy starts with the user's ignored sources, which were generated from the user's
// tree. The code here replaces them with each side's own.

// makeSources has each side make its ignored sources, if a build uses any. It leaves
// in a side's tree.Borrowed those that are still the user's. If it finds the suites
// on the way, and they still hold, it leaves those too.
func (j *job) makeSources(ctx context.Context) error {
	if j.sides[0].root == "" {
		return nil
	}
	for _, s := range j.sides {
		j.makeVendors(ctx, s)
	}
	if j.Prepare == "" && !j.lacking {
		needed, err := j.usesBorrowed(ctx)
		if err != nil {
			return err
		}
		if !needed {
			for _, s := range j.sides {
				s.tree.Borrowed = nil
			}
			return nil
		}
	}

	j.generated = true
	makers := make(map[string]*side)
	for i, s := range j.sides {
		remake := j.generate
		if j.Prepare != "" {
			remake = j.runPrepare
		}
		written, err := remake(ctx, i)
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
	j.suites = nil
	if !slices.ContainsFunc(j.sides, func(s *side) bool { return len(s.tree.Borrowed) > 0 }) {
		return nil
	}
	if len(j.Commands) == 0 {
		if err := j.findPackages(ctx); err != nil {
			return err
		}
	}
	for i := range j.sides {
		if err := j.dropForeign(ctx, i, makers); err != nil {
			return err
		}
	}
	j.suites = nil
	return nil
}

// makeVendors makes those of a side's ignored vendor folders that the user's cannot stand for.
func (j *job) makeVendors(ctx context.Context, s *side) {
	s.tree.Vendors = slices.DeleteFunc(s.tree.Vendors, func(rel string) bool {
		j.Progress.Status("vendoring for " + s.String())
		dir := filepath.Join(s.root, rel)
		g, err := j.openGo(ctx, s, dir)
		if err == nil {
			err = g.Vendor(ctx)
		}
		// Without the folder the module cache serves, and is as much the side's own.
		_, absent := os.Stat(filepath.Join(dir, "vendor", "modules.txt"))
		return err == nil || absent != nil
	})
}

// usesBorrowed reports whether any side builds what is to be measured from an ignored file.
func (j *job) usesBorrowed(ctx context.Context) (bool, error) {
	if !slices.ContainsFunc(j.sides, func(s *side) bool { return len(s.tree.Borrowed) > 0 }) {
		return false, nil
	}
	if len(j.Commands) > 0 {
		return slices.ContainsFunc(j.sides, func(s *side) bool { return len(s.borrowedGo()) > 0 }), nil
	}
	if err := j.findPackages(ctx); err != nil {
		return false, err
	}
	for i := range j.sides {
		used, err := j.borrowedInUse(ctx, i)
		if len(used) > 0 || err != nil {
			return len(used) > 0, err
		}
	}
	return false, nil
}

// borrowedInUse returns the borrowed files that side i builds what is to be measured from.
func (j *job) borrowedInUse(ctx context.Context, i int) (used []string, err error) {
	s := j.sides[i]
	if len(j.Commands) > 0 || len(s.tree.Borrowed) == 0 {
		return s.borrowedGo(), nil
	}
	for g, packages := range j.wanted(i) {
		dependencies, err := j.builtFrom(ctx, g, packages...)
		if err != nil {
			return nil, j.buildError(i, err)
		}
		used = append(used, s.borrowedBy(dependencies)...)
	}
	return used, nil
}

// wanted returns side i's packages that are to be built, by their go command.
func (j *job) wanted(i int) map[*gotest.Go][]gotest.Package {
	packages := make(map[*gotest.Go][]gotest.Package)
	for _, s := range j.suites {
		if p := s.parts[i]; p != nil && j.builds(s) {
			packages[p.goCmd] = append(packages[p.goCmd], p.pkg)
		}
	}
	return packages
}

// builds reports whether a suite has anything to measure.
func (j *job) builds(s *suite) bool { return j.services || len(s.functions) > 0 }

// builtFrom returns the packages in the binaries that are made of the given ones.
func (j *job) builtFrom(ctx context.Context, g *gotest.Go, packages ...gotest.Package) ([]gotest.Package, error) {
	if j.whole || j.services {
		return g.Linked(ctx, packages...)
	}
	return g.Dependencies(ctx, packages...)
}

// borrowedBy returns the side's borrowed files that the packages are built from.
func (s *side) borrowedBy(packages []gotest.Package) (used []string) {
	built := make(map[string]bool)
	var native []string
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
		for _, name := range p.NativeFiles() {
			native = append(native, filepath.Join(p.Dir, name))
		}
	}
	// The go command does not list what cgo and assembly include or link from elsewhere.
	text := readAll(native)
	for _, file := range s.tree.Borrowed {
		name := filepath.Base(file)
		library := strings.TrimSuffix(strings.TrimPrefix(name, "lib"), filepath.Ext(name))
		named := filepath.Ext(name) != ".go" && strings.Contains(text, name)
		linked := checkout.IsLibrary(name) && strings.Contains(text, "-l"+library)
		if built[file] || named || linked {
			used = append(used, file)
		}
	}
	return used
}

// borrowedGo returns the borrowed Go files in packages, any of which a command might build.
func (s *side) borrowedGo() []string {
	return slices.DeleteFunc(slices.Clone(s.tree.Borrowed), func(file string) bool {
		return filepath.Ext(file) != ".go" || outsidePackages(file)
	})
}

// outsidePackages reports whether a relative path passes through a folder that ./... passes over.
func outsidePackages(path string) bool {
	return slices.ContainsFunc(strings.Split(filepath.ToSlash(path), "/"), func(name string) bool {
		return name != "." && holdsNoPackages(name)
	})
}

func holdsNoPackages(folder string) bool {
	return strings.HasPrefix(folder, ".") || strings.HasPrefix(folder, "_") ||
		folder == "testdata" || folder == "vendor" || folder == "node_modules"
}

// readAll joins the text of those of the files that can be read.
func readAll(files []string) string {
	var text strings.Builder
	for _, file := range files {
		data, _ := os.ReadFile(file)
		text.Write(data)
	}
	return text.String()
}

// dropForeign removes from side i the borrowed files that belong to another revision:
// those that another side's generators made and its own did not, provided that it
// compiles without them. If it does not compile with the rest, those go too.
func (j *job) dropForeign(ctx context.Context, i int, makers map[string]*side) error {
	s := j.sides[i]
	used, err := j.borrowedInUse(ctx, i)
	if err != nil || len(used) == 0 {
		return err
	}
	foreign := slices.DeleteFunc(slices.Clone(used), func(file string) bool {
		// A generator that failed only on this side might have made it.
		return makers[file] == nil || s.trouble != "" && s.trouble != makers[file].trouble
	})
	if len(foreign) > 0 {
		dropped, err := j.tryWithout(ctx, i, foreign)
		if dropped {
			isForeign := func(file string) bool { return slices.Contains(foreign, file) }
			s.tree.Borrowed = slices.DeleteFunc(s.tree.Borrowed, isForeign)
		}
		if dropped || err != nil {
			return err
		}
	}
	if j.compiles(ctx, i) {
		return nil
	}
	dropped, err := j.tryWithout(ctx, i, used)
	if dropped {
		// Something other than go generate might have made this side a version that fits.
		s.dropped = used
	}
	return err
}

// tryWithout removes files from side i if it then compiles, and reports whether it did.
func (j *job) tryWithout(ctx context.Context, i int, files []string) (bool, error) {
	aside, err := j.setAside(j.sides[i], files)
	if err != nil {
		return false, err
	}
	if j.compiles(ctx, i) {
		return true, nil
	}
	return false, aside.putBack()
}

// compiles reports whether side i's packages do. One that no longer has any files does not count.
func (j *job) compiles(ctx context.Context, i int) bool {
	for g, packages := range j.wanted(i) {
		packages = slices.DeleteFunc(packages, func(p gotest.Package) bool { return !hasGoFiles(p.Dir) })
		if len(packages) > 0 && g.CompileAll(ctx, packages) != nil {
			return false
		}
	}
	return true
}
