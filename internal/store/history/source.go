package history

import (
	"context"
	"fmt"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"hash/crc32"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/tare/tare/internal/git"
)

// digestSources gives each reading a digest of its benchmark, so that an edit to
// one is not taken for a change in what it measures. Without the commit there are none.
func (e *Entry) digestSources(ctx context.Context, repo *git.Repo) {
	if repo == nil {
		return
	}
	files, err := repo.ReadFiles(ctx, e.Commit.Hash, func(name string) bool { return strings.HasSuffix(name, "_test.go") })
	if err != nil {
		return
	}
	tests := testsOf(files)
	digests := make(map[[2]string]uint32)
	for i, r := range e.Readings {
		function, _, _ := strings.Cut(r.Name, "/")
		key := [2]string{r.Package, function}
		if _, ok := digests[key]; !ok {
			digests[key] = tests.digest(r.Package, "Benchmark"+function)
		}
		e.Readings[i].Source = digests[key]
	}
}

// tests holds the source of the declarations in test files, by folder and then by
// name. A method goes under the name of its type.
type tests map[string]map[string][]string

func testsOf(files map[string]string) tests {
	t := make(tests)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		positions := token.NewFileSet()
		file, err := parser.ParseFile(positions, name, files[name], parser.SkipObjectResolution)
		if err != nil {
			continue
		}
		dir := path.Dir(name)
		if t[dir] == nil {
			t[dir] = make(map[string][]string)
		}
		declare := func(id *ast.Ident, node ast.Node) {
			text := files[name][positions.Position(node.Pos()).Offset:positions.Position(node.End()).Offset]
			t[dir][id.Name] = append(t[dir][id.Name], text)
		}
		ast.Inspect(file, func(node ast.Node) bool {
			switch node := node.(type) {
			case *ast.File, *ast.GenDecl:
				return true
			case *ast.FuncDecl:
				declare(owner(node), node)
			case *ast.TypeSpec:
				declare(node.Name, node)
			case *ast.ValueSpec:
				for _, id := range node.Names {
					declare(id, node)
				}
			}
			return false
		})
		delete(t[dir], "_")
	}
	return t
}

// owner returns the name of a function, or of a method's type.
func owner(f *ast.FuncDecl) *ast.Ident {
	if f.Recv != nil && len(f.Recv.List) > 0 {
		for node := range ast.Preorder(f.Recv.List[0].Type) {
			if id, ok := node.(*ast.Ident); ok {
				return id
			}
		}
	}
	return f.Name
}

// digest sums up a function and all that it names in its package's test files, in
// turn. Comments and formatting do not count. It is zero if there is no such function.
func (t tests) digest(importPath, function string) uint32 {
	declared := t[t.folder(importPath, function)]
	if declared[function] == nil {
		return 0
	}
	sum := crc32.NewIEEE()
	for names, i := []string{function}, 0; i < len(names); i++ {
		text := strings.Join(declared[names[i]], "\n")
		var s scanner.Scanner
		s.Init(token.NewFileSet().AddFile("", -1, len(text)), []byte(text), nil, 0)
		for _, kind, word := s.Scan(); kind != token.EOF; _, kind, word = s.Scan() {
			if kind != token.SEMICOLON && kind != token.COMMA {
				fmt.Fprintln(sum, kind, word)
			}
			if declared[word] != nil && !slices.Contains(names, word) {
				names = append(names, word)
			}
		}
	}
	return sum.Sum32()
}

// folder returns the one, of those that have the function, whose path ends most as
// the import path does.
func (t tests) folder(importPath, function string) (best string) {
	most := -1
	for _, dir := range slices.Sorted(maps.Keys(t)) {
		var shared int
		for a, b := importPath, dir; b != "." && path.Base(a) == path.Base(b); a, b = path.Dir(a), path.Dir(b) {
			shared++
		}
		if t[dir][function] != nil && (shared > most || shared == most && len(dir) < len(best)) {
			best, most = dir, shared
		}
	}
	return best
}
