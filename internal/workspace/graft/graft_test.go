package graft

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/tools/txtar"
)

// TestApply runs the archives in testdata/apply. Each holds base/, head/ and
// want, which lists the changes, the number of compiles, and then either
// "untouched" or, sorted, the lines starting with "=" that base's benchmarks
// now print. BenchmarkUnwanted is not wanted.
func TestApply(t *testing.T) {
	paths, err := filepath.Glob("testdata/apply/*.txtar")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no archives: %v", err)
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txtar"), func(t *testing.T) {
			t.Parallel()
			files := readArchive(t, path)
			base, head := writeSides(t, files)
			baseBefore, headBefore := snapshot(t, base.Dir), snapshot(t, head.Dir)
			compiles := 0
			changes, err := Apply(t.Context(), base, head,
				func(name string) bool { return name != "BenchmarkUnwanted" },
				func(ctx context.Context) error {
					compiles++
					_, err := goTest(ctx, base.Dir, "-c", "-o", os.DevNull)
					return err
				})
			if err != nil {
				t.Fatal(err)
			}
			got := append(describe(changes), fmt.Sprint("compiles ", compiles))
			if cmp.Equal(baseBefore, snapshot(t, base.Dir)) {
				got = append(got, "untouched")
			} else {
				got = append(got, runBenchmarks(t, base.Dir)...)
			}
			if diff := cmp.Diff(strings.Split(strings.TrimSpace(files["want"]), "\n"), got); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
			if diff := cmp.Diff(headBefore, snapshot(t, head.Dir)); diff != "" {
				t.Errorf("head was edited:\n%s", diff)
			}
		})
	}
}

const header = "package p\n\nimport \"testing\"\n\n"

func all(string) bool { return true }

func TestApplyHalvesWithoutPositions(t *testing.T) {
	src := header
	for i := range 16 {
		src += fmt.Sprintf("func Benchmark%02d(b *testing.B) { use(%d) }\n", i, i)
	}
	base, head := writeSides(t, map[string]string{"head/a_test.go": src})
	hasBad := func() bool { return strings.Contains(fmt.Sprint(snapshot(t, base.Dir)), "use(15)") }
	compiles := 0
	changes, err := Apply(t.Context(), base, head, all, func(context.Context) error {
		compiles++
		if hasBad() {
			return errors.New("# p\nlink failed\nmore")
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range changes {
		if bad := c.Name == "Benchmark15"; c.Grafted == bad || (c.Reason == "link failed") != bad {
			t.Errorf("got %+v", c)
		}
	}
	if len(changes) != 16 || compiles > 10 || hasBad() {
		t.Errorf("%d changes, %d compiles, bad benchmark left in place: %t", len(changes), compiles, hasBad())
	}
}

func TestApplyRestores(t *testing.T) {
	for _, cancelled := range []bool{false, true} {
		base, head := writeSides(t, readArchive(t, "testdata/apply/embed.txtar"))
		if err := os.RemoveAll(filepath.Join(base.Dir, "tree")); err != nil {
			t.Fatal(err)
		}
		before := snapshot(t, base.Dir)
		ctx, cancel := context.WithCancel(t.Context())
		_, err := Apply(ctx, base, head, all, func(context.Context) error {
			if cancelled {
				cancel()
			}
			return errors.New("failed")
		})
		if !errors.Is(err, ctx.Err()) {
			t.Errorf("cancelled=%t: got error %v", cancelled, err)
		}
		cancel()
		if diff := cmp.Diff(before, snapshot(t, base.Dir)); diff != "" {
			t.Errorf("cancelled=%t: base was edited:\n%s", cancelled, diff)
		}
	}
}

func TestLoopChanged(t *testing.T) {
	const (
		n    = "for i := 0; i < x.N; i++ {}"
		loop = "for x.Loop() {}"
	)
	for _, test := range []struct {
		base, head string
		want       bool
	}{
		{n, loop, true},
		{loop, n, true},
		{n, "for range x.N {}", false},
		{loop, loop + "; x.ReportMetric(1/float64(x.N), `u`)", false},
		{n, loop + "; x.ReportMetric(1/float64(x.N), `u`)", true},
		{n + ";" + loop, loop + ";" + loop, true},
		{loop, "for range config.N {};" + loop, false},
	} {
		const format = header + "func BenchmarkA(b *testing.B) { run(b) }\nfunc run(x *testing.B) { %s }\n"
		got, err := Changes(writeSides(t, map[string]string{
			"base/a_test.go": fmt.Sprintf(format, test.base),
			"head/a_test.go": fmt.Sprintf(format, test.head),
		}))
		if want := []Change{{Name: "BenchmarkA", LoopChanged: test.want}}; err != nil || !cmp.Equal(got, want) {
			t.Errorf("%q to %q: got %+v, %v; want %+v", test.base, test.head, got, err, want)
		}
	}
}

func TestChangesNamesBadInput(t *testing.T) {
	for _, name := range []string{"missing_test.go", "p.go", "../head/a_test.go"} {
		base, head := writeSides(t, map[string]string{"head/a_test.go": header})
		base.TestFiles = []string{name}
		if _, err := Changes(base, head); err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("test file %s: got error %v", name, err)
		}
	}
}

func describe(changes []Change) []string {
	var lines []string
	for _, c := range changes {
		line := c.Name
		if c.New {
			line += " new"
		}
		if c.Grafted {
			line += " grafted"
		}
		if c.Reason != "" {
			line += ": " + c.Reason
		}
		lines = append(lines, line)
	}
	return lines
}

func goTest(ctx context.Context, dir string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "go", append([]string{"test", "-vet=off", "-ldflags=-s -w"}, args...)...)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "GOFLAGS=", "GOWORK=off", "GOPROXY=off")
	out, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("go test: %w\n%s", err, out)
	}
	return string(out), nil
}

func runBenchmarks(t *testing.T, dir string) []string {
	t.Helper()
	out, err := goTest(t.Context(), dir, "-v", "-run=^$", "-bench=.", "-benchtime=1x")
	if err != nil {
		t.Fatal(err)
	}
	lines := slices.DeleteFunc(strings.Split(out, "\n"), func(line string) bool { return !strings.HasPrefix(line, "=") })
	slices.Sort(lines)
	return lines
}

func readArchive(t testing.TB, path string) map[string]string {
	t.Helper()
	archive, err := txtar.ParseFile(path)
	if err != nil {
		t.Fatal(err)
	}
	files := map[string]string{}
	for _, f := range archive.Files {
		files[f.Name] = string(f.Data)
	}
	return files
}

// writeSides writes files, read-only, over two modules named base and head,
// each with a constant Side that says which it is.
func writeSides(t *testing.T, files map[string]string) (base, head Package) {
	t.Helper()
	root := t.TempDir()
	write := func(name, text string) {
		if err := writeFile(filepath.Join(root, name), []byte(text), 0o444); err != nil {
			t.Fatal(err)
		}
	}
	for _, side := range []string{"base", "head"} {
		write(side+"/go.mod", "module example.com/p\n\ngo 1.24\n")
		write(side+"/p.go", fmt.Sprintf("package p\n\nconst Side = %q\n", side))
	}
	base.Dir, head.Dir = filepath.Join(root, "base"), filepath.Join(root, "head")
	for name, text := range files {
		write(name, text)
		if !strings.HasSuffix(name, "_test.go") {
			continue
		}
		if name, ok := strings.CutPrefix(name, "base/"); ok {
			base.TestFiles = append(base.TestFiles, name)
		}
		if name, ok := strings.CutPrefix(name, "head/"); ok {
			head.TestFiles = append(head.TestFiles, name)
		}
	}
	return base, head
}

// snapshot returns the mode and content of everything in dir.
func snapshot(t *testing.T, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		var data []byte
		if info.Mode().IsRegular() {
			data, err = os.ReadFile(filepath.Join(dir, name))
		}
		files[name] = info.Mode().String() + " " + string(data)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}
