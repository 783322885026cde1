package workspace

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/tare/tare/internal/git/gittest"
	"github.com/tare/tare/internal/result/benchname"
)

type files = gittest.Files

type quiet struct{}

func (quiet) Status(string) {}
func (quiet) Say(string)    {}
func (quiet) Show(string)   {}

const benchmarkFile = "package m\nimport \"testing\"\nfunc BenchmarkM(b *testing.B) {}\n"

// module returns a repository whose first commit is a module with a benchmark, and the files.
func module(t *testing.T, more files) gittest.Folder {
	if runtime.GOOS == "windows" {
		t.Skip("the generators are Unix commands")
	}
	t.Setenv("GOFLAGS", "")
	t.Setenv("GOPROXY", "off")
	repo := gittest.New(t).Init("repo")
	repo.Write(files{"go.mod": "module example.com/m\ngo 1.24\n", ".gitignore": "*_gen.*\n", "m_test.go": benchmarkFile})
	repo.Commit("base", more)
	return repo
}

// sidesOf makes the sides of repo, and finds their suites.
func sidesOf(t *testing.T, repo gittest.Folder, spec Spec) *Workspace {
	t.Helper()
	spec.Dir, spec.PrepareDir = repo.Path, repo.Path
	all, _ := benchname.ParsePattern(".")
	w, err := New(t.Context(), Environment{Progress: quiet{}}, spec, Targets{Bench: all})
	if err != nil {
		t.Fatal(err)
	}
	w.Scratch, _ = filepath.EvalSymlinks(t.TempDir())
	if err := w.Find(t.Context()); err != nil {
		t.Fatal(err)
	}
	return w
}

// wantFile checks how a file ends on each side; "absent" stands for none.
func wantFile(t *testing.T, w *Workspace, name string, ends ...string) {
	t.Helper()
	for i, want := range ends {
		text, err := os.ReadFile(filepath.Join(w.Sides[i].root, name))
		if err != nil {
			text = []byte("absent")
		}
		if !strings.HasSuffix(string(text), want) {
			t.Errorf("%s on side %d is %q, want it to end in %q", name, i, text, want)
		}
	}
}

// wantUnproven checks the first suite's warning for some words, or that it has none.
func wantUnproven(t *testing.T, w *Workspace, words string) {
	t.Helper()
	var text string
	for _, d := range w.Suites[0].Unproven {
		text += d.Message
	}
	if !strings.Contains(text, words) || words == "" && text != "" {
		t.Errorf("the suite is unproven by %q, want %q", text, words)
	}
}

func generating(commands ...string) string {
	return "package m\n//go:generate " + strings.Join(commands, "\n//go:generate ") + "\n"
}

func TestEachSideGeneratesItsOwn(t *testing.T) {
	both := []string{"cp -n work.tmpl work_gen.go", "cp work.tmpl tracked.txt"}
	repo := module(t, files{
		"doc.go": generating(both...), "work.tmpl": "package m // base", "tracked.txt": "as committed",
		"other/doc.go": generating("no-such-generator"),
	})
	repo.Write(files{
		"doc.go": generating(append(both, "cp work.tmpl new_gen.go")...), "work.tmpl": "package m // head",
		"work_gen.go": "package m // stale", "new_gen.go": "package m // stale",
	})
	repo.Freeze()
	w := sidesOf(t, repo, Spec{})
	wantFile(t, w, "work_gen.go", "base", "head")
	wantFile(t, w, "new_gen.go", "absent", "head")
	wantFile(t, w, "tracked.txt", "as committed", "as committed")
	wantUnproven(t, w, "")
}

func TestGeneratorsThatDoNotServe(t *testing.T) {
	for _, test := range []struct {
		name, generator, warning string
		timeout                  time.Duration
	}{
		{"fails", `sh -c "no-such-generator > work_gen.go"`, "since go generate failed in .", 0},
		{"hangs", "sleep 1000", "since go generate failed in .", 200 * time.Millisecond},
		{"makes something else", "true", "work_gen.go, which no //go:generate directive makes", 0},
	} {
		t.Run(test.name, func(t *testing.T) {
			repo := module(t, files{"doc.go": generating(test.generator), "work.tmpl": "package m // base"})
			repo.Write(files{"work.tmpl": "package m // head", "work_gen.go": "package m // the user's"})
			w := sidesOf(t, repo, Spec{Timeout: test.timeout})
			wantFile(t, w, "work_gen.go", "the user's", "the user's")
			wantUnproven(t, w, test.warning)
		})
	}
}

func TestPrepare(t *testing.T) {
	repo := module(t, files{"m.go": "package m\nimport _ \"embed\"\n//go:embed a_gen.txt\nvar a string\n", "a": "base"})
	repo.Write(files{"a": "head", "a_gen.txt": "the user's"})
	repo.Freeze()
	w := sidesOf(t, repo, Spec{Prepare: "test -e a_gen.txt || cp a a_gen.txt"})
	wantFile(t, w, "a_gen.txt", "base", "head")
	wantUnproven(t, w, "")
	wantUnproven(t, sidesOf(t, repo, Spec{Prepare: "true"}), "a_gen.txt, which the command of -prepare did not make")
	wantFile(t, sidesOf(t, repo, Spec{Prepare: "cp a a_gen.txt", Single: true}), "a_gen.txt", "head")
}

func TestGeneratorsRunOnlyForTheBuild(t *testing.T) {
	mark := filepath.Join(t.TempDir(), "ran")
	repo := module(t, files{"doc.go": generating("touch " + mark), "m.s": `#include "../include/used_gen.h"`})
	repo.Write(files{"m.go": "package m", "unused/u_gen.go": "package unused", "include/other_gen.h": ""})
	wantUnproven(t, sidesOf(t, repo, Spec{}), "")
	if _, err := os.Stat(mark); err == nil {
		t.Error("a generator ran, though no ignored file is built")
	}
	repo.Write(files{"include/used_gen.h": ""})
	w := sidesOf(t, repo, Spec{})
	if _, err := os.Stat(mark); err != nil || w.generators != haveRun {
		t.Error("no generator ran for a header that assembly includes")
	}
}

func TestIgnoredVendorIsMadeAgain(t *testing.T) {
	repo := module(t, files{
		".gitignore": "vendor\n", "m.go": "package m\nimport _ \"example.com/lib\"\n",
		"go.mod":     "module example.com/m\ngo 1.24\nrequire example.com/lib v0.0.0\nreplace example.com/lib => ./lib\n",
		"lib/go.mod": "module example.com/lib\ngo 1.24\n", "lib/l.go": "package lib // base",
	})
	repo.Write(files{
		"lib/l.go": "package lib // head", "vendor/example.com/lib/l.go": "package lib // the user's",
		"vendor/modules.txt": "# example.com/lib v0.0.0 => ./lib\n## explicit; go 1.24\nexample.com/lib\n",
	})
	w := sidesOf(t, repo, Spec{})
	wantFile(t, w, "vendor/example.com/lib/l.go", "base", "head")
	wantUnproven(t, w, "")
}

func TestInputThatWasLeftOut(t *testing.T) {
	repo := module(t, nil)
	repo.Write(files{"m.go": "package m", "testdata/big_gen.bin": "data"})
	w := sidesOf(t, repo, Spec{CopySize: 1})
	wantUnproven(t, w, "big_gen.bin, which was left out")
	if len(w.Run.Warnings) != 1 || !strings.Contains(w.Run.Warnings[0].Remedy, "TARE_COPY_SIZE") {
		t.Errorf("the warnings are %v", w.Run.Warnings)
	}
}

func TestStrayFiles(t *testing.T) {
	repo := module(t, files{"m.go": "package m\n//go:embed static\nvar name = \"fixtures/\"\n"})
	repo.Commit("head", files{"m2.go": "package m"})
	for _, test := range []struct {
		name, text      string
		stray, digested bool
	}{
		{"bench.log", "text", true, false},
		{"scratch/main.go", "package main", true, true},
		{"try.go", "//go:build ignore\npackage main", true, true},
		{"fixtures/more.json", "{}", true, true},
		{"new.go", "package m", false, true},
		{"new/new_test.go", benchmarkFile, false, true},
		{"static/page.html", "text", false, true},
		{"testdata/input", "text", false, true},
	} {
		repo.Write(files{test.name: test.text})
		w, err := New(t.Context(), Environment{}, Spec{Dir: repo.Path}, Targets{Sharded: true})
		if err != nil {
			t.Fatal(err)
		}
		base, head := w.Sides[0], w.Sides[1]
		if (base.Subject == "base") != test.stray || (head.Edits != "") != test.digested || head.commit != nil {
			t.Errorf("with %s, %s; the digest is %q", test.name, w.Run.Title, head.Edits)
		}
		repo.Remove(test.name)
	}
}

func TestHelperNames(t *testing.T) {
	for name, want := range map[string]bool{
		"testutil": true, "fixtures": true, "test_helpers": true, "benchdata": true, "dbtest": true, "zaptest": true,
		"latest": false, "contest": false, "attest": false, "testament": false, "codec": false, "benchmarks2": false,
	} {
		if helperName.MatchString(name) != want {
			t.Errorf("%s is a helper's name: %t", name, !want)
		}
	}
}
