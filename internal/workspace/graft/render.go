package graft

import (
	"fmt"
	"go/token"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// An edit replaces part of a file.
type edit struct {
	span
	text string
}

// apply returns f's source with the edits, which must not overlap. Every line
// keeps its number, so that the compiler's positions hold for the original.
func (f *file) apply(edits []edit) []byte {
	slices.SortFunc(edits, func(a, b edit) int { return a.start - b.start })
	var out []byte
	done := 0
	for _, e := range edits {
		out = append(out, f.Text[done:e.start]...)
		out = append(out, e.text...)
		out = append(out, strings.Repeat("\n", strings.Count(f.text(e.span), "\n"))...)
		done = e.end
	}
	return append(out, f.Text[done:]...)
}

// A rendering is a plan written out.
type rendering struct {
	files  map[string][]byte // those to add or replace, by slash-separated name
	origin map[string]*file  // what each test file in base's folder was made from
}

// render writes out p. Imports in unused are taken to be so, whatever p guesses.
// exists reports whether base has a file at some path.
func (p *plan) render(unused set[*importSpec], exists func(string) bool) rendering {
	r := rendering{map[string][]byte{}, map[string]*file{}}
	for _, f := range p.base.files {
		r.origin[f.Path] = f
		if edits := p.editBase(f, unused); len(edits) > 0 {
			r.files[f.Path] = f.apply(edits)
		}
	}
	for _, f := range p.head.files {
		if !slices.ContainsFunc(f.decls, func(d *decl) bool { return p.copied[d] }) {
			continue
		}
		// The name sorts next to the original, which keeps the order of
		// initialization, and implies no build constraint.
		stem := strings.TrimSuffix(f.Path, ".go") + "_graft"
		for exists(filepath.Join(p.base.dir, stem+"_test.go")) {
			stem += "x"
		}
		name := stem + "_test.go"
		r.origin[name] = f
		r.files[name] = f.apply(p.editHead(f, unused, r.files))
		// A constraint on the Go version also selects the language, so it
		// stays. Should it leave the file out, the build must fail.
		if v := f.Syntax.GoVersion; v != "" {
			r.files[stem+"_guard_test.go"] = fmt.Appendf(nil, "//go:build !%s\n\npackage %s\n\nvar _ int = %q\n", v, f.pkg, "needs "+v)
		}
	}
	return r
}

// copyName matches what render adds to the name of a file that it copies.
var copyName = regexp.MustCompile(`_test_graftx*_test\.go\b`)

// OwnNames gives the grafted files in some text the names of those that they came from, whose line numbers they keep.
func OwnNames(text string) string { return copyName.ReplaceAllString(text, "_test.go") }

// editBase returns the edits that make room in base's f.
func (p *plan) editBase(f *file, unused set[*importSpec]) []edit {
	if f.Err != nil {
		return nil
	}
	var edits []edit
	used, lost := set[*importSpec]{}, set[*importSpec]{}
	for _, d := range f.decls {
		for imp := range d.imports {
			used[imp], lost[imp] = used[imp] || !p.dropped[d], lost[imp] || p.dropped[d]
		}
		if p.dropped[d] {
			edits = append(edits, edit{span: d.span})
			continue
		}
		for _, r := range d.refs {
			if p.renamed[r.symbol] {
				edits = append(edits, edit{r.span, p.rename(r.symbol)})
			}
		}
	}
	for _, imp := range f.imports {
		if lost[imp] && !used[imp] || unused[imp] {
			// The package's initialization may matter to what is left.
			edits = append(edits, edit{imp.spec, "_ " + strconv.Quote(imp.path)})
		}
	}
	return edits
}

// rename returns a free name for base's sym that is exported if sym is, and
// that the testing package will not run.
func (p *plan) rename(sym symbol) string {
	prefix := "base_"
	if token.IsExported(sym.name) {
		prefix = "Base_"
	}
	for {
		sym.name = prefix + sym.name
		if !p.base.declares(sym) && !p.head.declares(sym) {
			return sym.name
		}
	}
}

// editHead returns the edits that cut head's f down to what is copied, and adds
// the files which that embeds to out.
func (p *plan) editHead(f *file, unused set[*importSpec], out map[string][]byte) []edit {
	edits := f.editConstraints()
	used := set[*importSpec]{}
	for _, d := range f.decls {
		if !p.copied[d] {
			edits = append(edits, edit{span: d.span})
			continue
		}
		edits = append(edits, d.copyEmbeds(out)...)
		for imp := range d.imports {
			used[imp] = !unused[imp]
		}
	}
	for _, imp := range f.imports {
		path := strconv.Quote(p.head.rebase(imp.path))
		switch {
		case used[imp] || imp.name == "_":
			edits = append(edits, edit{imp.spec, strings.TrimSpace(imp.alias + " " + path)})
		case imp.path == "embed" || imp.path == "unsafe": // directives need these
			edits = append(edits, edit{imp.spec, "_ " + path})
		case imp.span == imp.spec:
			edits = append(edits, edit{span: f.withSemicolon(imp.span)})
		default:
			edits = append(edits, edit{imp.span, "import ()"})
		}
	}
	return edits
}

// editConstraints returns edits that reduce f's build constraints, which are
// known to hold, to the Go version that they imply.
func (f *file) editConstraints() []edit {
	var edits []edit
	for _, group := range f.Syntax.Comments {
		for _, c := range group.List {
			switch {
			case c.Pos() > f.Syntax.Package:
				return edits
			case strings.HasPrefix(c.Text, "//go:build") && f.Syntax.GoVersion != "":
				edits = append(edits, edit{f.span(c), "//go:build " + f.Syntax.GoVersion})
			case strings.HasPrefix(c.Text, "//go:build"), strings.HasPrefix(c.Text, "// +build"):
				edits = append(edits, edit{span: f.span(c)})
			}
		}
	}
	return edits
}
