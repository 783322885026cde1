package gotest

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"go/scanner"
	"go/token"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A Package is what go list says of one.
type Package struct {
	ImportPath string
	Name       string
	Dir        string
	Standard   bool
	Module     *struct{ Path, Version string }
	Error      *struct{ Err string }
	Imports    []string // known only of Dependencies

	GoFiles, CgoFiles, CFiles, CXXFiles, HFiles, SFiles, SysoFiles, EmbedFiles []string
	TestGoFiles, XTestGoFiles                                                  []string
}

// packageFields spares go list the work for the rest.
const packageFields = "-json=ImportPath,Name,Dir,Standard,Module,Error," +
	"GoFiles,CgoFiles,CFiles,CXXFiles,HFiles,SFiles,SysoFiles,EmbedFiles,TestGoFiles,XTestGoFiles"

// Packages returns the packages that match the patterns. A pattern that names
// no package gives one with an Error and no files.
func (g *Go) Packages(ctx context.Context, patterns ...string) ([]Package, error) {
	return g.list(ctx, packageFields, patterns...)
}

// Dependencies returns every package in the test binary of p, in no useful order.
func (g *Go) Dependencies(ctx context.Context, p Package) ([]Package, error) {
	all, err := g.list(ctx, packageFields+",Imports", "-deps", "-test", p.ImportPath)
	// The generated main package has no source of its own.
	return slices.DeleteFunc(all, func(d Package) bool { return d.ImportPath == p.ImportPath+".test" }), err
}

func (g *Go) list(ctx context.Context, fields string, args ...string) ([]Package, error) {
	out, _, err := g.run(ctx, slices.Concat([]string{"list", "-e", fields}, g.Flags, args)...)
	if err != nil {
		return nil, err
	}
	var packages []Package
	for decoder := json.NewDecoder(bytes.NewReader(out)); decoder.More(); {
		var p Package
		if err := decoder.Decode(&p); err != nil {
			return nil, fmt.Errorf("read the output of go list: %w", err)
		}
		packages = append(packages, p)
	}
	return packages, nil
}

// TestFiles returns the names of p's test files, internal and external.
func (p Package) TestFiles() []string { return slices.Concat(p.TestGoFiles, p.XTestGoFiles) }

// SourceFiles returns the names of the files, tests aside, that p is built from.
func (p Package) SourceFiles() []string {
	files := slices.Concat(p.GoFiles, p.CgoFiles, p.CFiles, p.CXXFiles, p.HFiles, p.SFiles, p.SysoFiles, p.EmbedFiles)
	return slices.DeleteFunc(files, func(name string) bool { return strings.HasSuffix(name, "_test.go") })
}

// Benchmarks returns the names of p's top-level benchmarks, without building
// it. It only scans for tokens, so a syntax error hides none.
func (p Package) Benchmarks() ([]string, error) {
	var names []string
	for _, file := range p.TestFiles() {
		source, err := os.ReadFile(filepath.Join(p.Dir, file))
		if err != nil {
			return nil, err
		}
		var s scanner.Scanner
		s.Init(token.NewFileSet().AddFile(file, -1, len(source)), source, nil, 0)
		for previous := token.ILLEGAL; previous != token.EOF; {
			_, current, text := s.Scan()
			if previous == token.FUNC && current == token.IDENT && isBenchmark(text) {
				names = append(names, text)
			}
			previous = current
		}
	}
	return names, nil
}

// isBenchmark is go test's rule: BenchmarkFoo is one, and Benchmarking is not.
func isBenchmark(function string) bool {
	rest, ok := strings.CutPrefix(function, prefix)
	first, _ := utf8.DecodeRuneInString(rest)
	return ok && !unicode.IsLower(first)
}
