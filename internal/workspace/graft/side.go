package graft

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tare/tare/internal/gosource"
	"github.com/tare/tare/internal/sys/fspath"
)

// A side is one revision's package, as a graph of test declarations.
type side struct {
	dir        string
	pkg        string // the name of the package under test
	importPath string // empty if unknown
	module     string
	baseModule string

	files      []*file // the test files
	decls      []*decl // theirs, in order
	tests      map[symbol]*decl
	benchmarks map[string][]*decl // the internal and the external package may each have one of a name

	codeFiles []*file // the non-test files, whatever their build constraints
	code      map[symbol]*decl
}

// loadSide reads and links the package p.
func loadSide(p Package, baseModule string) (*side, error) {
	s := &side{
		dir:        p.Dir,
		baseModule: baseModule,
		tests:      map[symbol]*decl{},
		benchmarks: map[string][]*decl{},
		code:       map[symbol]*decl{},
	}
	s.module, s.importPath = locate(p.Dir)
	if err := s.read(p.TestFiles); err != nil {
		return nil, fmt.Errorf("read package %s: %w", p.Dir, err)
	}
	for _, f := range slices.Concat(s.codeFiles, s.files) {
		s.nameImports(f, p.ImportNames)
	}
	for _, d := range s.decls {
		s.scan(d)
		if err := d.readEmbeds(s.dir); err != nil {
			return nil, fmt.Errorf("read files embedded by %s: %w", filepath.Join(s.dir, d.file.Path), err)
		}
	}
	s.link()
	s.linkSetup()
	return s, nil
}

func (s *side) read(testFiles []string) error {
	for _, name := range slices.Compact(slices.Sorted(slices.Values(testFiles))) {
		if filepath.Base(name) != name || !strings.HasSuffix(name, "_test.go") {
			return fmt.Errorf("%q is not the base name of a test file", name)
		}
		f, err := readFile(s.dir, name)
		if err != nil {
			return err
		}
		s.files = append(s.files, f)
		s.decls = append(s.decls, f.decls...)
		if f.pkg != "" {
			s.pkg = strings.TrimSuffix(f.pkg, "_test")
		}
		f.index(s.tests)
	}
	for _, d := range s.decls {
		for _, name := range d.benchmarks() {
			s.benchmarks[name] = append(s.benchmarks[name], d)
		}
	}

	for _, path := range gosource.Files(s.dir) {
		name := filepath.Base(path)
		if !fspath.IsFile(path) || strings.HasSuffix(name, "_test.go") || name[0] == '.' || name[0] == '_' {
			continue
		}
		f, err := readFile(s.dir, name)
		if err != nil {
			return err
		}
		if f.pkg == s.pkg || s.pkg == "" && f.pkg != "main" {
			s.codeFiles = append(s.codeFiles, f)
			f.index(s.code)
		}
	}
	return nil
}

func (f *file) index(into map[symbol]*decl) {
	for _, d := range f.decls {
		for _, name := range d.names {
			into[d.symbol(name)] = d
		}
	}
}

// lookup returns the declaration of sym in any file, or nil.
func (s *side) lookup(sym symbol) *decl { return cmp.Or(s.tests[sym], s.code[sym]) }

func (s *side) declares(sym symbol) bool { return s.lookup(sym) != nil }

// extends reports whether d is a method that a test file adds to a type of the
// non-test code, as export_test.go files do.
func (s *side) extends(d *decl) bool {
	return d.kind == methodDecl && s.tests[d.symbol(d.recv)] == nil
}

// link makes each declaration need those it names, and a type its methods.
//
// A method added to a non-test type is needed by whatever selects its name.
// If nothing does, it must be there to satisfy an interface, and is needed by
// whatever names the type.
func (s *side) link() {
	selected := set[string]{}
	for _, d := range s.decls {
		maps.Copy(selected, d.selectors)
	}
	byName, byType := map[string][]*decl{}, map[symbol][]*decl{}
	for _, d := range s.decls {
		if d.kind != methodDecl {
			continue
		}
		recv, name := d.symbol(d.recv), d.method()
		switch {
		case !s.extends(d):
			s.tests[recv].needs = append(s.tests[recv].needs, d)
		case selected[name]:
			byName[name] = append(byName[name], d)
		default:
			byType[recv] = append(byType[recv], d)
		}
	}
	for _, d := range s.decls {
		for _, r := range d.refs {
			if n := s.tests[r.symbol]; n != nil {
				d.needs = append(d.needs, n)
			}
			if d.kind != methodDecl || d.recv != r.name {
				d.needs = append(d.needs, byType[r.symbol]...)
			}
		}
		for name := range d.selectors {
			d.needs = append(d.needs, byName[name]...)
		}
	}
}

// scanned returns d once it has been scanned. Non-test declarations are scanned only on demand.
func (s *side) scanned(d *decl) *decl {
	if d.digest == "" {
		s.scan(d)
	}
	return d
}
