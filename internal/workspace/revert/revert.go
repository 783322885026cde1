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

// An Edit is the least source that differs between the sides and can be taken back by itself:
// mostly one declaration, or else a whole file.
type Edit struct {
	Places  []Place // at least one
	Reached bool    // what is measured can come to it

	pieces     [2][]*piece       // by side
	files      map[string][]byte // in place of pieces: the base's content, or nil if it has none
	helper     bool              // only one side has it, and there it serves other edits
	implements bool              // it is a method that only one side has, and that may change what its type implements
}

// A Place is a declaration that differs, or a file.
type Place struct {
	Name string // as a stack trace has it, with the import path; or else that of the file
	File string // relative to the root
	Line int    // the first that differs: in head, unless only base has it; zero for a file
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
// Reached reports whether what is measured can come to a declaration, by the Name of its Place.
func Compare(baseSide, headSide Side, differing []string, reached func(name string) bool) *Diff {
	d := &Diff{sides: [2]Side{baseSide, headSide}}
	for side, s := range d.sides {
		d.packages[side] = gocmd.ByPlainPath(s.Packages)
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
		e.implements = d.mayImplement(e)
		e.helper = e.oneSided() && !e.implements && slices.ContainsFunc(d.edits, func(user *Edit) bool {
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
			case slices.Contains(p.GoFiles, name) || slices.Contains(p.CgoFiles, name) && d.sameC(file):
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
	e := &Edit{Places: []Place{{Name: filepath.Base(files[0]), File: files[0]}}, files: make(map[string][]byte)}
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
		twins := make(map[string]int)
		for _, other := range pieces[1-side] {
			twins[other.digest]++
		}
		for _, p := range pieces[side] {
			if twins[p.digest] > 0 {
				twins[p.digest]--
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
	slices.SortStableFunc(edits, func(a, b *Edit) int {
		return cmp.Or(cmp.Compare(a.Places[0].File, b.Places[0].File), a.Places[0].Line-b.Places[0].Line)
	})
	return edits
}

// locate finds the declarations of an edit whose text differs. If none does, its first stands for it.
func (e *Edit) locate() {
	for _, side := range []int{head, base} {
		for _, p := range e.pieces[side] {
			for _, decl := range p.decls {
				place, other := p.placeOf(decl), e.version(1-side, decl.Name)
				switch {
				case other == nil:
					e.Places = append(e.Places, place)
				case side == head && !gosource.Same(decl, other):
					place.Line = append(gosource.Align(decl, other).Edited(), decl.First)[0]
					e.Places = append(e.Places, place)
				}
			}
		}
	}
	if len(e.Places) == 0 {
		first := e.pieces[head][0]
		e.Places = []Place{first.placeOf(first.decls[0])}
	}
}

// version returns a side's first declaration of a name in e, or nil.
func (e *Edit) version(side int, name string) *gosource.Decl {
	for _, p := range e.pieces[side] {
		for _, decl := range p.decls {
			if decl.Name == name {
				return decl
			}
		}
	}
	return nil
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

// names returns the full name of each declaration of an edit.
func (e *Edit) names() (names []string) {
	for importPath, decl := range e.decls {
		names = distinct.Append(names, importPath+"."+decl.Name)
	}
	return names
}

// Edits returns those that may be taken back, in the order of their packages and lines. A declaration
// that only one side has is not among them if it serves others, since it comes and goes with those.
func (d *Diff) Edits() []*Edit {
	return slices.DeleteFunc(slices.Clone(d.edits), func(e *Edit) bool { return e.helper })
}
