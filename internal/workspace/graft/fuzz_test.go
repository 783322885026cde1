package graft

import (
	"context"
	"go/parser"
	"go/token"
	"path/filepath"
	"testing"
)

// FuzzApply checks that any text equals itself, and that rewriting files which
// parse gives files which parse.
func FuzzApply(f *testing.F) {
	paths, err := filepath.Glob("testdata/apply/*.txtar")
	if err != nil {
		f.Fatal(err)
	}
	for _, path := range paths {
		files := readArchive(f, path)
		f.Add(files["base/a_test.go"], files["head/a_test.go"])
	}
	f.Add(`package p; import "os"; var (a = os.Args; b = 2); func BenchmarkA() { a() }`,
		`package p; import ("io"; "os"); import "fmt"; var (c = io.EOF; a = 1); func BenchmarkA() { a() }`)
	f.Add("package p\nvar a = 1 /* c */ ;\nfunc BenchmarkA() { a() }", "package p\nvar a = 2\nvar b = 1 /* c */ ;func BenchmarkA() { a() }")
	f.Fuzz(func(t *testing.T, baseSrc, headSrc string) {
		base, head := writeSides(t, map[string]string{"base/a_test.go": baseSrc, "head/a_test.go": headSrc})
		if changes, err := Changes(head, head); err != nil || len(changes) > 0 {
			t.Fatalf("head differs from itself: %+v, %v", changes, err)
		}
		parse := func() error {
			paths, err := filepath.Glob(filepath.Join(base.Dir, "*.go"))
			for _, path := range paths {
				if _, err := parser.ParseFile(token.NewFileSet(), path, nil, 0); err != nil {
					return err
				}
			}
			return err
		}
		parsed := parse() == nil
		_, err := Apply(t.Context(), base, head, all, func(context.Context) error {
			if err := parse(); err != nil && parsed {
				t.Errorf("%v\n%v", err, snapshot(t, base.Dir))
			}
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
	})
}
