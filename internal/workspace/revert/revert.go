// Package revert takes edits back, a declaration at a time. It finds those in which the builds
// of two sides differ, says which of them compile apart, and writes the head's files as they
// would be without some.
package revert

import (
	"bytes"
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/tare/tare/internal/gosource"
	"github.com/tare/tare/internal/sys/fspath"
	"github.com/tare/tare/internal/text/distinct"
	"github.com/tare/tare/internal/workspace/gocmd"
)

// The sides.
const (
	base = 0
	head = 1
)

// A Side is a copy of a repository, and all the packages of one binary that is built in it.
type Side struct {
	Root     string
	Packages []*gocmd.Compiled // each after those that it imports
}

// An Edit is a declaration that differs between the sides, or a file that is not Go.
type Edit struct {
	Name string // as a stack trace has it, with the import path; or else that of the file
	File string // relative to the root
	Line int    // the first that differs: in head, unless only base has it; zero for a file

	Reached bool // what is measured can come to it

	pieces [2][]*piece       // by side
	files  map[string][]byte // in place of pieces: the base's content, or nil if it has none
	helper bool              // only one side has it, and there it serves other edits
}

// A Diff is all the edits between two sides. Only Groups needs their copies to exist still.
type Diff struct {
	sides    [2]Side
	packages [2]map[string]*gocmd.Compiled // by plain import path
	edits    []*Edit
	lost     map[string][]byte // the files of the packages that head has deleted
	checker  *checker          // made when first needed
}

// Compare finds the edits between two sides, given all the paths at which their copies differ.
// Reached reports whether what is measured can come to a declaration, by its Name.
func Compare(baseSide, headSide Side, differing []string, reached func(name string) bool) *Diff {
	d := &Diff{sides: [2]Side{baseSide, headSide}}
	for side, s := range d.sides {
		d.packages[side] = make(map[string]*gocmd.Compiled)
		for _, p := range s.Packages {
			if d.packages[side][p.PlainPath()] == nil || p.ForTest != "" {
				d.packages[side][p.PlainPath()] = p
			}
		}
	}
	for _, importPath := range slices.Sorted(maps.Keys(d.packages[head])) {
		d.comparePackage(importPath)
	}
	modules := slices.DeleteFunc(slices.Clone(differing), func(file string) bool { return !choosesModules(file) })
	if len(modules) > 0 {
		d.edits = append(d.edits, d.editOfFiles(modules...))
	}
	d.lost = d.lostPackages()
	for _, e := range d.edits {
		e.Reached = e.files != nil || slices.ContainsFunc(e.names(), reached)
	}
	for _, e := range d.edits {
		e.helper = e.oneSided() && slices.ContainsFunc(d.edits, func(user *Edit) bool {
			return user.Reached && (user.uses(base, e) || user.uses(head, e))
		})
	}
	return d
}

// choosesModules reports whether a file has a say in the versions of the dependencies.
func choosesModules(file string) bool {
	return slices.Contains([]string{"go.mod", "go.sum", "go.work", "go.work.sum"}, filepath.Base(file)) || vendored(file)
}

func vendored(path string) bool { return slices.Contains(fspath.Names(path), "vendor") }

// folder returns where a side has a package, if that is in the repository's own source.
func (d *Diff) folder(side int, importPath string) (dir string, own bool) {
	p := d.packages[side][importPath]
	if p == nil {
		return "", false
	}
	dir, inside := fspath.Relative(d.sides[side].Root, p.Dir)
	return dir, inside && !vendored(dir)
}

// comparePackage adds the edits of a package that both sides link. One that only a side links
// comes and goes with the code that imports it.
func (d *Diff) comparePackage(importPath string) {
	dir, inHead := d.folder(head, importPath)
	baseDir, inBase := d.folder(base, importPath)
	if !inHead || !inBase || dir != baseDir {
		return
	}
	var goFiles [2][]string
	var others []string
	for side := range d.sides {
		p := d.packages[side][importPath]
		for _, name := range p.BuildFiles() {
			file := filepath.Join(dir, name)
			switch {
			case bytes.Equal(d.read(base, file), d.read(head, file)):
			case slices.Contains(p.GoFiles, name) || slices.Contains(p.CgoFiles, name):
				goFiles[side] = append(goFiles[side], file)
			default:
				others = distinct.Append(others, file)
			}
		}
	}
	var pieces [2][]*piece
	for side, files := range goFiles {
		for _, file := range files {
			pieces[side] = append(pieces[side], d.parse(side, importPath, file).pieces...)
		}
	}
	d.edits = append(d.edits, editsOf(pieces)...)
	for _, file := range others {
		d.edits = append(d.edits, d.editOfFiles(file))
	}
}

// editOfFiles returns the edit of whole files, named for the first.
func (d *Diff) editOfFiles(files ...string) *Edit {
	e := &Edit{Name: filepath.Base(files[0]), File: files[0], files: make(map[string][]byte)}
	for _, file := range files {
		e.files[file] = d.read(base, file)
	}
	return e
}

// read returns the content of a side's file, or nil if it has none.
func (d *Diff) read(side int, file string) []byte {
	content, _ := os.ReadFile(filepath.Join(d.sides[side].Root, file))
	return content
}

// editsOf makes an edit of the pieces that share a name, among those that have no twin on the other side.
func editsOf(pieces [2][]*piece) (edits []*Edit) {
	for _, side := range []int{head, base} {
		for _, p := range pieces[side] {
			if slices.ContainsFunc(pieces[1-side], func(other *piece) bool { return other.digest == p.digest }) {
				continue
			}
			joined := new(Edit)
			edits = slices.DeleteFunc(edits, func(e *Edit) bool {
				shares := slices.ContainsFunc(slices.Concat(e.pieces[:]...), p.sharesName)
				if shares {
					joined.pieces[base] = append(joined.pieces[base], e.pieces[base]...)
					joined.pieces[head] = append(joined.pieces[head], e.pieces[head]...)
				}
				return shares
			})
			joined.pieces[side] = append(joined.pieces[side], p)
			edits = append(edits, joined)
		}
	}
	for _, e := range edits {
		e.locate()
	}
	slices.SortStableFunc(edits, func(a, b *Edit) int { return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line) })
	return edits
}

// locate names an edit for its first declaration that differs.
func (e *Edit) locate() {
	first := slices.Concat(e.pieces[head], e.pieces[base])[0]
	decl := first.decls[0]
	line := decl.First
	for _, now := range first.decls {
		if e.oneSided() {
			break
		}
		then := e.pieces[base][0].file.Lookup(now.Name)
		if then == nil {
			decl, line = now, now.First
			break
		}
		if !gosource.Same(now, then) {
			decl, line = now, append(gosource.Align(now, then).Edited(), now.First)[0]
			break
		}
	}
	e.Name, e.File, e.Line = first.file.importPath+"."+decl.Name, first.file.Path, line
}

func (e *Edit) oneSided() bool {
	return e.files == nil && (e.pieces[base] == nil || e.pieces[head] == nil)
}

// decls yields the declarations of an edit on both sides, each with its package's import path.
func (e *Edit) decls(yield func(string, *gosource.Decl) bool) {
	for _, p := range slices.Concat(e.pieces[:]...) {
		for _, decl := range p.decls {
			if !yield(p.file.importPath, decl) {
				return
			}
		}
	}
}

// names returns the Name of each declaration of an edit.
func (e *Edit) names() (names []string) {
	for importPath, decl := range e.decls {
		names = distinct.Append(names, importPath+"."+decl.Name)
	}
	return names
}

// uses reports whether a side's version of e seems, by its words, to need that of another edit.
// A type needs its methods, if only that side has the type.
func (e *Edit) uses(side int, other *Edit) bool {
	for _, p := range e.pieces[side] {
		for _, used := range other.pieces[side] {
			if e != other && p.mentions(used) || e.oneSided() && p.hasMethod(used) {
				return true
			}
		}
	}
	return false
}

// Edits returns those that may be taken back, in the order of their packages and lines. A declaration
// that only one side has is not among them if it serves others, since it comes and goes with those.
func (d *Diff) Edits() []*Edit {
	return slices.DeleteFunc(slices.Clone(d.edits), func(e *Edit) bool { return e.helper })
}

// Helpers returns the names of the declarations that come or go with an edit.
func (d *Diff) Helpers(e *Edit) (names []string) {
	inBase, inHead := d.needed(base, []*Edit{e}), d.needed(head, []*Edit{e})
	for _, other := range d.edits {
		if other.helper && (inBase[other] || inHead[other]) {
			names = append(names, other.Name)
		}
	}
	return names
}

// needed returns some edits, and those of one side alone that their versions on that side need.
func (d *Diff) needed(side int, edits []*Edit) map[*Edit]bool {
	return gosource.Reach(edits, func(e *Edit) []*Edit {
		return slices.DeleteFunc(slices.Clone(d.edits), func(other *Edit) bool { return !other.oneSided() || !e.uses(side, other) })
	})
}
