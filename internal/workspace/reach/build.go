package reach

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tare/tare/internal/gosource"
	"github.com/tare/tare/internal/sys/fspath"
	"github.com/tare/tare/internal/workspace/gocmd"
)

// A Build is what one side makes a test binary of.
type Build struct {
	ID string // changes with anything that goes into the binary

	root     string // of the side's copy
	arch     string
	tested   string                     // an import path
	godebug  string                     // the binary's default settings
	packages map[string]*gocmd.Compiled // by plain import path
}

// Compile compiles the test binary of p, which lies beneath root, and links nothing.
func Compile(ctx context.Context, g *gocmd.Go, root string, p gocmd.Package) (*Build, error) {
	all, err := g.CompileTest(ctx, p)
	if err != nil {
		return nil, err
	}
	b := &Build{root: root, arch: g.Var("GOARCH"), tested: p.ImportPath, packages: gocmd.ByPlainPath(all)}
	for _, c := range all {
		switch {
		case c.Error != nil:
			return nil, errors.New(c.Error.Err)
		case c.ImportPath == p.ImportPath+".test":
			b.ID, b.godebug = c.BuildID, c.DefaultGODEBUG
			delete(b.packages, c.ImportPath)
		}
	}
	return b, nil
}

// own reports whether a package is followed declaration by declaration: it lies in the
// repository, and is Go or assembly. Any other is foreign, and is taken as a whole.
func (b *Build) own(importPath string) bool {
	p := b.packages[importPath]
	return p != nil && b.local(p) && !usesC(p)
}

func (b *Build) local(p *gocmd.Compiled) bool {
	dir, inside := fspath.Relative(b.root, p.Dir)
	return inside && !p.Standard && !slices.Contains(fspath.Names(dir), "vendor")
}

func usesC(p *gocmd.Compiled) bool { return len(p.NativeFiles()) > len(p.SFiles)+len(p.HFiles) }

// imports returns the plain paths of what a package imports.
func (b *Build) imports(importPath string) (paths []string) {
	if p := b.packages[importPath]; p != nil {
		for _, imported := range p.Imports {
			plain, _, _ := strings.Cut(imported, " ")
			paths = append(paths, plain)
		}
	}
	return paths
}

// Modules returns the version of each module that the binary depends on, by its path.
func (b *Build) Modules() map[string]string {
	versions := make(map[string]string)
	for _, p := range b.packages {
		switch m := p.Module; {
		case m == nil || m.Version == "":
		case m.Replace == nil:
			versions[m.Path] = m.Version
		default:
			versions[m.Path] = strings.TrimSpace(m.Replace.Path + " " + m.Replace.Version)
		}
	}
	return versions
}

// editedPackages returns, in order, the paths of those that differ between two builds, or that only one has.
func editedPackages(base, head *Build) []string {
	both := maps.Clone(base.packages)
	maps.Copy(both, head.packages)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(both)), func(path string) bool {
		p, q := base.packages[path], head.packages[path]
		return p != nil && q != nil && languageOf(p) == languageOf(q) && slices.Equal(p.BuildFiles(), q.BuildFiles()) &&
			(p.Dir == q.Dir || digestFiles(p, p.BuildFiles()) == digestFiles(q, q.BuildFiles()))
	})
}

// languageOf returns the version of Go that a package is written in, or nothing for the latest.
func languageOf(p *gocmd.Compiled) string {
	if p.Module == nil || p.Module.GoVersion == "" {
		return ""
	}
	return "go" + p.Module.GoVersion
}

func digestFiles(p *gocmd.Compiled, names []string) string {
	sum := sha256.New()
	for _, name := range names {
		content := p.Text(name)
		fmt.Fprintf(sum, "%q %d %s", name, len(content), content)
	}
	return string(sum.Sum(nil))
}

// beyondSource says how two builds differ in what no declaration of theirs shows, if they do.
func beyondSource(base, head *Build, edited []string, edits Edits) string {
	switch {
	case base.tested != head.tested:
		return "its package was renamed"
	case base.godebug != head.godebug:
		return "the default GODEBUG settings differ"
	case !base.own(base.tested) && !base.own(base.tested+"_test"):
		return "its package uses cgo, or is not the repository's own"
	}
	for _, path := range edited {
		if why := foreignEdit(base, head, path); why != "" {
			return why
		}
	}
	for _, b := range []*Build{base, head} {
		for _, path := range slices.Sorted(maps.Keys(b.packages)) {
			if why := b.hiddenPath(path, edited, edits); why != "" {
				return why
			}
		}
	}
	return ""
}

// foreignEdit says why an edited package may affect everything, unless it is own. One that only
// a side's edited code imports matters to the rest by its initialisation.
func foreignEdit(base, head *Build, path string) string {
	p, q := base.packages[path], head.packages[path]
	switch {
	case (p == nil || base.own(path)) && (q == nil || head.own(path)):
		return ""
	case p != nil && q != nil:
		return "package " + path + " differs"
	case hasInitialisation(p), hasInitialisation(q):
		return "only one side initialises package " + path
	}
	return ""
}

// hiddenPath says how an edit may arrive through a package by a way that Go's source does not show.
func (b *Build) hiddenPath(path string, edited []string, edits Edits) string {
	p := b.packages[path]
	if p.Standard {
		return ""
	}
	if !b.own(path) {
		beneath := gosource.Reach(b.imports(path), b.imports)
		if at := slices.IndexFunc(edited, func(e string) bool { return beneath[e] && b.own(e) }); at >= 0 {
			return fmt.Sprintf("package %s, which is not followed, imports the edited %s", path, edited[at])
		}
	}
	if _, copied := fspath.Relative(b.root, p.Dir); !copied || len(p.NativeFiles()) == 0 {
		return ""
	}
	// The go command does not list what C and assembly include or link from elsewhere.
	if !usesC(p) && !includesFromElsewhere(p) {
		return ""
	}
	if at := slices.IndexFunc(edits.Files, mayBeData); at >= 0 {
		return fmt.Sprintf("package %s may be built with %s", path, filepath.ToSlash(edits.Files[at]))
	}
	return ""
}

var include = regexp.MustCompile(`#\s*include\s*"([^"]*)"`)

// includesFromElsewhere reports whether a package's assembly includes a file that is neither its own nor the toolchain's.
func includesFromElsewhere(p *gocmd.Compiled) bool {
	known := append([]string{"textflag.h", "funcdata.h", "go_asm.h"}, p.HFiles...)
	includes := include.FindAllStringSubmatch(p.Text(p.NativeFiles()...), -1)
	return slices.ContainsFunc(includes, func(match []string) bool { return !slices.Contains(known, match[1]) })
}
