package graft

import (
	"cmp"
	"go/ast"
	"go/doc"
	"go/token"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"

	"github.com/tare/tare/internal/sys/fspath"
)

// An importSpec is one import of a file.
type importSpec struct {
	span         // the spec, with the keyword unless it is in a group
	spec    span // the name and path
	path    string
	alias   string // as written, or empty
	name    string // what the file calls it
	self    bool   // the package under test
	guessed bool   // which declarations use it is a guess, for the compiler to correct
}

func (f *file) addImports() {
	for _, d := range f.Syntax.Decls {
		group, ok := d.(*ast.GenDecl)
		if !ok || group.Tok != token.IMPORT {
			return // the imports come first
		}
		for _, s := range group.Specs {
			spec := s.(*ast.ImportSpec)
			imp := &importSpec{span: f.span(spec), spec: f.span(spec)}
			if !group.Lparen.IsValid() {
				imp.span = f.span(group)
			}
			imp.path, _ = strconv.Unquote(spec.Path.Value) // the parser has checked it
			if spec.Name != nil {
				imp.alias = spec.Name.Name
			}
			f.imports = append(f.imports, imp)
		}
	}
}

// nameImports works out the name by which f knows each import.
func (s *side) nameImports(f *file, known map[string]string) {
	for _, imp := range f.imports {
		name, sure := known[imp.path]
		if !sure {
			name = guessName(imp.path)
		}
		imp.self = f.external && (imp.path == s.importPath || s.importPath == "" && name == s.pkg)
		if imp.self && s.pkg != "" {
			name = s.pkg
		}
		imp.name = cmp.Or(imp.alias, name)
		f.imported[imp.name] = imp
		if imp.self && imp.name == "." {
			f.dotSelf = imp
		}
		mentioned := slices.ContainsFunc(f.Syntax.Unresolved, func(id *ast.Ident) bool { return id.Name == name })
		imp.guessed = imp.name == "." && !imp.self || imp.alias == "" && !sure && !mentioned
	}
}

// guessName returns the usual name of the package at importPath.
func guessName(importPath string) string {
	if prefix, _, ok := module.SplitPathVersion(importPath); ok {
		importPath = prefix
	}
	return strings.TrimSuffix(strings.TrimPrefix(path.Base(importPath), "go-"), "-go")
}

// useGuessed notes that d uses name, which no file declares, and so needs
// whichever imports could supply it.
func (d *decl) useGuessed(name string) {
	if doc.IsPredeclared(name) {
		return
	}
	for _, imp := range d.file.imports {
		if imp.guessed && token.IsExported(name) == (imp.name == ".") {
			d.imports[imp] = true
		}
	}
}

// locate returns the module path and import path of the package in dir, or
// empty strings if no go.mod tells.
func locate(dir string) (modulePath, importPath string) {
	dir, _ = filepath.Abs(dir)
	root := fspath.Nearest(dir, "go.mod")
	if root == "" {
		return "", ""
	}
	data, _ := os.ReadFile(filepath.Join(root, "go.mod"))
	modulePath = modfile.ModulePath(data)
	below, _ := fspath.Relative(root, dir)
	return modulePath, path.Join(modulePath, filepath.ToSlash(below))
}

// rebase returns importPath as base spells it, which differs if head renamed
// the module, as a new major version does.
func (s *side) rebase(importPath string) string {
	rest, ok := strings.CutPrefix(importPath, s.module)
	if !ok || s.module == "" || s.baseModule == "" || rest != "" && rest[0] != '/' {
		return importPath
	}
	return s.baseModule + rest
}
