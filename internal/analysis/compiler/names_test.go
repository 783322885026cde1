package compiler

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// checkEscapes compiles the tests of a module, and looks for the escape of a variable at each of
// some places. Each is written as "file:line variable".
func checkEscapes(t *testing.T, files map[string]string, packages []string, want ...string) {
	dir, _ := filepath.EvalSymlinks(t.TempDir())
	files["go.mod"] = "module example.com/m\ngo 1.22\n"
	for name, source := range files {
		os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755)
		os.WriteFile(filepath.Join(dir, name), []byte(source), 0o644)
	}
	command := func(args ...string) *exec.Cmd {
		cmd := exec.Command("go", args...)
		cmd.Dir = dir
		return cmd
	}
	log, err := Ask(t.Context(), Build{Command: command, Package: "example.com/m", Test: true, Scratch: t.TempDir(), Locate: strings.Clone}, packages)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, d := range log {
		file, own := strings.CutPrefix(d.Origin.File, filepath.ToSlash(dir)+"/")
		if d.Kind == Escapes && own && d.Flow[len(d.Flow)-1].File == d.Origin.File {
			got = append(got, fmt.Sprintf("%s:%d %s", file, d.Origin.Line, d.Subject))
		}
	}
	for _, place := range want {
		if !slices.Contains(got, place) {
			t.Errorf("%s is not among the escapes %q", place, got)
		}
	}
}

func TestFilesOfOneName(t *testing.T) {
	t.Parallel()
	const generic = "\n\nvar kept any\n\n//go:noinline\nfunc Keep[T any](v T) { kept = &v }\n"
	checkEscapes(t, map[string]string{
		"a/sort.go": "package a" + generic,
		"z/sort.go": "package z" + generic,
		"sort.go": `package m

import ("slices"; "example.com/m/a"; "example.com/m/z")

func Sort(list []int) *int {
	first := list[0]
	slices.Sort(list)
	a.Keep(1)
	z.Keep(1)
	return &first
}`,
		"m_test.go": "package m_test\n\nimport \"example.com/m/z\"\n\nfunc Fresh() *int { n := 1; z.Keep(1.5); return &n }",
	}, []string{"example.com/m", "example.com/m/a"}, "sort.go:6 first", "a/sort.go:6 a.v", "m_test.go:5 n")
}

func TestCgo(t *testing.T) {
	t.Parallel()
	if enabled, _ := exec.Command("go", "env", "CGO_ENABLED").Output(); !strings.HasPrefix(string(enabled), "1") {
		t.Skip("there is no C compiler")
	}
	checkEscapes(t, map[string]string{
		"m_test.go": "package m",
		"c.go": `package m

// static int first(void *p, int n) { return n; }
import "C"
import "unsafe"

func Before() *int { early := 1; return &early }

func After(b []byte) *int {
	C.first(
		unsafe.Pointer(&b),
		2,
	)
	late := 2
	return &late
}`,
	}, []string{"example.com/m"}, "c.go:7 early", "c.go:14 late")
}
