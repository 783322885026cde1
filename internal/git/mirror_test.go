package git

import (
	"os"
	"strings"
	"testing"

	"github.com/tare/tare/internal/git/gittest"
)

func TestMirror(t *testing.T) {
	top := gittest.New(t)
	lib := top.Init("lib")
	lib.Commit("lib", files{"l": "l"})
	repo := top.Init("repo")
	repo.Git("submodule", "add", "-q", lib.Path, "lib")
	old := repo.Commit("one", files{"dir/old": "old"})
	repo.Git("tag", "-a", "-m", "first", "v1")
	newest := repo.Commit("two", files{"dir/new": "new"})
	repo.Write(files{"dir/new": "edited"})
	top.Freeze()
	r := open(t, repo)

	commit := resolve(t, r, old)
	base, head := gittest.At(t, t.TempDir()), gittest.At(t, t.TempDir())
	for _, err := range []error{
		r.Export(t.Context(), commit, base.Path), r.Mirror(t.Context(), &commit, base.Path),
		r.Snapshot(t.Context(), head.Path), r.Mirror(t.Context(), nil, head.Path),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	for _, test := range []struct {
		in         gittest.Folder
		args, want string
	}{
		{base.Sub("dir"), "rev-parse --show-prefix", "dir/"},
		{base, "rev-parse HEAD", old},
		{base, "ls-files dir", "dir/old"},
		{base, "describe --dirty", "v1"},
		{base.Sub("lib"), "log --format=%s", "lib"},
		{head, "rev-parse HEAD", newest},
		{head, "symbolic-ref --short HEAD", "main"},
		{head, "status --porcelain", "M dir/new"},
	} {
		if got := strings.TrimSpace(test.in.Git(strings.Fields(test.args)...)); got != test.want {
			t.Errorf("git %s: %q, want %q", test.args, got, test.want)
		}
	}

	// A hook's variables name the user's repository, which Freeze watches.
	t.Setenv("GIT_DIR", repo.Join(".git"))
	t.Setenv("GIT_INDEX_FILE", repo.Join(".git/index"))
	for _, variable := range Redirections(head.Path) {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
	for _, args := range []string{"commit -qam edit", "tag -d v1", "config a.b c", "gc -q --prune=now"} {
		head.Git(strings.Fields(args)...)
	}
}

func TestLineEndsAreTheUsers(t *testing.T) {
	repo := gittest.New(t).Init("repo")
	repo.Commit("one", files{
		".gitattributes": "raw -text\n", "lf": "a\nb\n", "crlf": "a\nb\n", "edited": "a\nb\n", "raw": "a\r\nb\r\n",
	})
	repo.Git("config", "core.autocrlf", "true")
	repo.Write(files{"crlf": "a\r\nb\r\n"})
	r := open(t, repo)
	wantDirty(t, r, "only line ends differ", false)

	repo.Write(files{"edited": "a\nb\nmore\n", "raw": "a\nb\n"})
	repo.Freeze()
	wantExport(t, r, "HEAD", files{
		".gitattributes": "raw -text\n", "lf": "a\nb\n", "crlf": "a\r\nb\r\n", "edited": "a\nb\n", "raw": "a\r\nb\r\n",
	})
}

func TestDigest(t *testing.T) {
	top := gittest.New(t)
	here := top.Init("here")
	here.Commit("one", files{"a": "a\n", "b": "b\n"})
	top.Git("clone", "-q", "-c", "core.autocrlf=true", "here", "there")
	there := top.Sub("there")
	digest := func(f gittest.Folder) string {
		r := open(t, f)
		edits, err := r.Edits(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		sum, err := r.Digest(t.Context(), edits)
		if err != nil {
			t.Fatal(err)
		}
		return sum
	}
	here.Write(files{"a": "edited\n", "new": "new\n"})
	there.Write(files{"a": "edited\r\n", "new": "new\n"})
	there.Git("add", "-A")
	want := digest(here)
	if got := digest(there); got != want {
		t.Errorf("the same edits give %s and %s", got, want)
	}
	there.Write(files{"a": "other\r\n"})
	if err := os.Remove(here.Join("b")); err != nil {
		t.Fatal(err)
	}
	if digest(there) == want || digest(here) == want {
		t.Error("other edits give the same digest")
	}
}
