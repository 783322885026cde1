package revert

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/tare/tare/internal/gosource"
)

// Files returns how to change the head's copy so that some edits are taken back: the new content
// of files by their relative paths, and nil for those that go.
func (d *Diff) Files(edits []*Edit) map[string][]byte {
	files := maps.Clone(d.lost)
	rewrites := make(map[string]*rewrite)
	rewriteOf := func(f *file) *rewrite {
		if rewrites[f.Path] == nil {
			rewrites[f.Path] = &rewrite{file: f, aliases: make(map[string]string)}
		}
		return rewrites[f.Path]
	}
	for _, e := range d.withHelpers(edits) {
		maps.Copy(files, e.files)
		for _, p := range e.pieces[head] {
			r := rewriteOf(p.file)
			r.removed = append(r.removed, p)
		}
		for i, p := range e.pieces[base] {
			if e.oneSided() {
				r := rewriteOf(emptyBeside(p.file))
				r.insert(len(r.Text), "", p)
			} else {
				now := e.pieces[head][min(i, len(e.pieces[head])-1)]
				rewriteOf(now.file).insert(now.end, now.keyword, p)
			}
		}
	}
	for name, r := range rewrites {
		files[name] = r.text(d)
	}
	return files
}

// withHelpers adds to some edits what only base has and they need, and the helpers that only head
// has and nothing else needs.
func (d *Diff) withHelpers(edits []*Edit) []*Edit {
	restored := d.needed(base, edits)
	kept := d.needed(head, slices.DeleteFunc(d.Edits(), func(e *Edit) bool { return restored[e] }))
	return slices.DeleteFunc(slices.Clone(d.edits), func(e *Edit) bool {
		idle := e.helper && e.pieces[head] != nil && !kept[e]
		return !restored[e] && !idle
	})
}

// lostPackages returns the files of the base's own packages whose folders head has emptied of Go.
func (d *Diff) lostPackages() map[string][]byte {
	files := make(map[string][]byte)
	for importPath, p := range d.packages[base] {
		dir, own := d.folder(base, importPath)
		if own && len(gosource.Files(filepath.Join(d.sides[head].Root, dir))) == 0 {
			for _, name := range p.BuildFiles() {
				files[filepath.Join(dir, name)] = d.read(base, filepath.Join(dir, name))
			}
		}
	}
	return files
}

// emptyBeside returns a new file in the package of another. Its name keeps the suffixes that the go command reads.
func emptyBeside(f *file) *file {
	dir, name := filepath.Split(f.Path)
	return &file{File: gosource.Parse(dir+"base."+name, []byte("package "+f.Syntax.Name.Name+"\n"))}
}

// A rewrite is a file of head's, on its way to having some of base's pieces in place of its own.
type rewrite struct {
	*file
	removed  []*piece
	inserted []change
	aliases  map[string]string // of the imports that those need, by path
}

// A change replaces part of a file.
type change struct {
	span
	text string
}

// insert adds a piece of base's, within a group that has the keyword unless that is empty: variables are
// initialised in order. Its imports get names of their own, since head's may mean other packages.
func (r *rewrite) insert(offset int, keyword string, p *piece) {
	var changes []change
	for _, id := range p.qualifiers {
		path := p.file.imports[id.Name]
		if path == "C" {
			continue
		}
		if r.aliases[path] == "" || r.aliases[path] == "_" {
			r.aliases[path] = fmt.Sprintf("base%d_%s", len(r.aliases), id.Name)
		}
		changes = append(changes, change{span{p.file.Offset(id.Pos()) - p.start, p.file.Offset(id.End()) - p.start}, r.aliases[path]})
	}
	text := apply(p.file.Text[p.start:p.end], changes)
	for directive, path := range directiveImports {
		if strings.Contains(text, directive) {
			r.aliases[path] = cmp.Or(r.aliases[path], "_")
		}
	}
	if p.keyword != "" {
		text = p.keyword + " (\n" + text + "\n)"
	}
	if keyword != "" {
		text = ")\n" + text + "\n" + keyword + " ("
	}
	r.inserted = append(r.inserted, change{span{offset, offset}, "\n\n" + text + "\n"})
}

// directiveImports are what the compiler wants a file to import if it has a directive.
var directiveImports = map[string]string{"//go:embed": "embed", "//go:linkname": "unsafe"}

// text returns the new content of the file.
func (r *rewrite) text(d *Diff) []byte {
	changes := slices.Clone(r.inserted)
	used := map[string]bool{"_": true, ".": true, "C": true}
	for _, p := range r.pieces {
		if slices.Contains(r.removed, p) {
			changes = append(changes, change{span: p.span})
			continue
		}
		for _, id := range p.qualifiers {
			used[id.Name] = true
		}
	}
	for _, spec := range r.Syntax.Imports {
		if !used[d.importName(head, spec)] {
			changes = append(changes, change{span{r.Offset(spec.Pos()), r.Offset(spec.End())}, d.standIn(pathOf(spec))})
		}
	}
	var imports string
	for _, path := range slices.Sorted(maps.Keys(r.aliases)) {
		imports += fmt.Sprintf("; import %s %q", r.aliases[path], path)
	}
	clause := r.Offset(r.Syntax.Name.End())
	return []byte(apply(r.Text, append(changes, change{span{clause, clause}, imports})))
}

// standIn returns a spec for an import that is no longer used. It brings the package's
// initialisation with it only if the base has that too, or a directive may need it.
func (d *Diff) standIn(path string) string {
	if d.packages[base][path] == nil && path != "embed" {
		path = "unsafe"
	}
	return "_ " + strconv.Quote(path)
}

// apply makes changes that do not overlap.
func apply(text string, changes []change) string {
	slices.SortStableFunc(changes, func(a, b change) int { return cmp.Or(a.start-b.start, a.end-b.end) })
	var out strings.Builder
	done := 0
	for _, c := range changes {
		out.WriteString(text[done:c.start] + c.text)
		done = c.end
	}
	return out.String() + text[done:]
}
