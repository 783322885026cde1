package checkout

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tare/tare/internal/git"
	"github.com/tare/tare/internal/git/gittest"
)

type files = gittest.Files

const testLimit = 4 << 20

// setup returns a folder, and an empty repository called "repo" in it.
func setup(t *testing.T) (top, repo gittest.Folder) {
	t.Setenv("GOWORK", "")
	t.Setenv("GOFLAGS", "-buildvcs=false")
	t.Setenv("GOPROXY", "off")
	t.Setenv("GOTOOLCHAIN", "local")
	top = gittest.New(t)
	return top, top.Init("repo")
}

// mod returns a go.mod for example.com/name.
func mod(name string, lines ...string) string {
	return "module example.com/" + name + "\n\ngo 1.22\n" + strings.Join(lines, "\n") + "\n"
}

// dep returns the go.mod lines that take example.com/name from dir.
func dep(name, dir string) string {
	return "require example.com/" + name + " v0.0.0\nreplace example.com/" + name + " => " + dir
}

// pkg returns a Go file that imports example.com/ each of imports.
func pkg(name string, imports ...string) string {
	src := "package " + name + "\n"
	for _, path := range imports {
		src += "import _ \"example.com/" + path + "\"\n"
	}
	return src
}

// side copies rev, or the working tree if rev is "", to a folder that has a
// space in its name and a stray module and workspace above it.
func side(t *testing.T, workDir gittest.Folder, rev string) Tree {
	t.Helper()
	above := gittest.At(t, t.TempDir())
	above.Write(files{"go.mod": mod("stray"), "go.work": "go 1.22\nuse .\n"})
	return sideIn(t, workDir, rev, above.Join("the copy"))
}

func sideIn(t *testing.T, workDir gittest.Folder, rev, dst string) Tree {
	t.Helper()
	repo, err := git.Open(t.Context(), workDir.Path)
	if err != nil {
		t.Fatal(err)
	}
	var commit *git.Commit
	if rev != "" {
		c, err := repo.Resolve(t.Context(), rev)
		if err != nil {
			t.Fatal(err)
		}
		commit = &c
	}
	tree, err := Make(t.Context(), repo, commit, workDir.Path, dst, testLimit)
	if err != nil {
		t.Fatal(err)
	}
	return tree
}

func tryGo(tree Tree, args ...string) (string, error) {
	cmd := exec.Command("go", args...)
	cmd.Dir = tree.Dir
	cmd.Env = append(cmd.Environ(), tree.Env...)
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func runGo(t *testing.T, tree Tree, args ...string) string {
	t.Helper()
	out, err := tryGo(tree, args...)
	if err != nil {
		t.Fatalf("go %s: %v\n%s", strings.Join(args, " "), err, out)
	}
	return out
}

// wantBuild checks that ./... compiles, from exactly the given Go files of
// example.com, each written as "import/path/file.go".
func wantBuild(t *testing.T, tree Tree, want ...string) {
	t.Helper()
	out := runGo(t, tree, "list", "-deps", "-export", "-f", "{{range .GoFiles}}{{$.ImportPath}}/{{.}}\n{{end}}", "./...")
	var got []string
	for _, file := range strings.Fields(out) {
		if file, ok := strings.CutPrefix(file, "example.com/"); ok {
			got = append(got, file)
		}
	}
	slices.Sort(got)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("files built (-want +got):\n%s", diff)
	}
}

func wantNote(t *testing.T, tree Tree, words string) {
	t.Helper()
	if !strings.Contains(strings.Join(tree.Notes, "\n"), words) {
		t.Errorf("notes %q do not say %q", tree.Notes, words)
	}
}

func TestSides(t *testing.T) {
	top, repo := setup(t)
	repo.Commit("one", files{"go.mod": mod("m"), "a.go": pkg("m"), "n/go.mod": mod("n"), "n/n.go": pkg("n")})
	repo.Write(files{"cache/c.go": pkg("cache"), "n/new.go": pkg("n")})
	top.Freeze()

	wantBuild(t, side(t, repo, "HEAD"), "m/a.go")
	wantBuild(t, side(t, repo, ""), "m/a.go", "m/cache/c.go")
	wantBuild(t, side(t, repo.Sub("n"), "HEAD"), "n/n.go")
	wantBuild(t, side(t, repo.Sub("cache"), "HEAD"))

	dst := t.TempDir()
	first := sideIn(t, repo.Sub("n"), "", dst)
	gittest.At(t, first.Dir).Write(files{"n.go": "must not reach the original"})
	os.RemoveAll(dst)
	if again := sideIn(t, repo.Sub("n"), "HEAD", dst); again.Root != first.Root || again.Dir != filepath.Join(first.Root, "n") {
		t.Errorf("got %+v, then %+v", first, again)
	}
}

func TestReplace(t *testing.T) {
	for _, vendored := range []bool{false, true} {
		top, repo := setup(t)
		top.Write(files{"out/go.mod": mod("out"), "out/o.go": pkg("out"), "out/sub/go.mod": mod("sub"), "out/sub/s.go": pkg("sub")})
		repo.Write(files{
			"go.mod":    mod("m", dep("in", "./in"), dep("abs", repo.Join("abs")), dep("out", "../out"), dep("sub", top.Join("out/sub"))),
			"a.go":      pkg("m", "in", "abs", "out", "sub"),
			"in/go.mod": mod("in"), "in/i.go": pkg("in"),
			"abs/go.mod": mod("abs"), "abs/old.go": pkg("abs"),
		})
		if vendored {
			runGo(t, Tree{Dir: repo.Path}, "mod", "vendor")
		}
		repo.Commit("one", nil)
		repo.Write(files{"abs/new.go": pkg("abs"), "in/new.go": pkg("in")})
		top.Freeze()
		wantBuild(t, side(t, repo, "HEAD"), "abs/old.go", "in/i.go", "m/a.go", "out/o.go", "sub/s.go")
	}
}

func TestReachedByLink(t *testing.T) {
	top, repo := setup(t)
	repo.Commit("one", files{"go.mod": mod("m", dep("out", "../out")), "a.go": pkg("m", "out")})
	top.Write(files{"view/out/go.mod": mod("out"), "view/out/o.go": pkg("out")})
	top.Link("view/proj", repo.Path)
	top.Freeze()
	wantBuild(t, side(t, top.Sub("view/proj"), "HEAD"), "m/a.go", "out/o.go")
}

func TestTrackedLinks(t *testing.T) {
	top, repo := setup(t)
	top.Write(files{"shared": "shared"})
	repo.Link("outside", "../shared")
	repo.Link("absolute", repo.Join("a"))
	repo.Link("roundabout", "../repo/a")
	repo.Link("relative", "a")
	repo.Commit("one", files{"a": "old"})
	repo.Write(files{"a": "new"})
	tree := side(t, repo, "HEAD")
	for name, want := range map[string]string{"outside": "shared", "absolute": "old", "roundabout": "old", "relative": "old"} {
		if got, err := os.ReadFile(filepath.Join(tree.Root, name)); string(got) != want {
			t.Errorf("%s holds %q, %v; want %q", name, got, err, want)
		}
	}
}

func TestModuleAboveRepository(t *testing.T) {
	top, repo := setup(t)
	top.Write(files{"go.mod": mod("m"), "lib/l.go": pkg("lib")})
	repo.Commit("one", files{"a.go": pkg("repo", "m/lib")})
	repo.Write(files{"new.go": pkg("repo")})
	top.Freeze()
	wantBuild(t, side(t, repo, "HEAD"), "m/lib/l.go", "m/repo/a.go")
}

func TestNoModule(t *testing.T) {
	_, repo := setup(t)
	repo.Commit("one", files{"a.go": pkg("m")})
	if out, err := tryGo(side(t, repo, "HEAD"), "list", "./..."); err == nil {
		t.Errorf("found a module above the copy:\n%s", out)
	}
}

func TestBeforeModules(t *testing.T) {
	top, repo := setup(t)
	repo.Commit("one", files{"a.go": pkg("m", "m/sub", "lib"), "sub/s.go": pkg("sub"), "lib/l.go": pkg("lib"), "vendor/x/x.go": pkg("x")})
	repo.Remove("vendor")
	repo.Commit("two", files{
		"go.mod": mod("m", dep("lib", "./lib"), dep("later", "./later")), "go.sum": "",
		"lib/go.mod": mod("lib"), "later/go.mod": mod("later"),
	})
	top.Freeze()
	tree := side(t, repo, "HEAD~")
	wantBuild(t, tree, "lib/l.go", "m/a.go", "m/sub/s.go")
	wantNote(t, tree, "no go.mod")
}
