package git

import (
	"errors"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/tare/tare/internal/git/gittest"
)

type files = gittest.Files

func open(t *testing.T, f gittest.Folder) *Repo {
	t.Helper()
	r, err := Open(t.Context(), f.Path)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func wantError(t *testing.T, err error, words ...string) {
	t.Helper()
	for _, w := range words {
		if err == nil || !strings.Contains(err.Error(), w) {
			t.Errorf("got error %v, want one that says %q", err, w)
		}
	}
}

func wantDirty(t *testing.T, r *Repo, state string, want bool) {
	t.Helper()
	if edits, err := r.Edits(t.Context()); (len(edits) > 0) != want || err != nil {
		t.Errorf("%s: Edits = %v, %v; want any: %v", state, edits, err, want)
	}
}

func TestOpen(t *testing.T) {
	top := gittest.New(t)
	repo := top.Init("a repo")
	repo.Commit("one", files{"sub/a": "a"})
	repo.Git("worktree", "add", "-q", "../linked")
	top.Link("link", repo.Path)
	for dir, want := range map[string]string{"a repo/sub": "a repo", "link/sub": "a repo", "linked/sub": "linked"} {
		if got := open(t, top.Sub(dir)).Root; got != top.Join(want) {
			t.Errorf("from %s: Root = %s, want %s", dir, got, top.Join(want))
		}
	}

	t.Setenv("LC_ALL", "de_DE.UTF-8")
	t.Setenv("LANGUAGE", "de")
	for _, dir := range []string{top.Path, repo.Join(".git")} {
		if _, err := Open(t.Context(), dir); !errors.Is(err, ErrNoRepository) {
			t.Errorf("Open(%s): got %v, want ErrNoRepository", dir, err)
		}
	}

	t.Setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
	_, err := Open(t.Context(), repo.Path)
	wantError(t, err, "another user", "safe.directory")

	t.Setenv("PATH", top.Path)
	_, err = Open(t.Context(), repo.Path)
	wantError(t, err, "not installed")
	if !errors.Is(err, exec.ErrNotFound) {
		t.Errorf("got %v, want exec.ErrNotFound", err)
	}
}

func TestOpenInHook(t *testing.T) {
	repo := gittest.New(t).Init("repo")
	repo.Commit("one", files{"sub/a": "a"})
	repo.Freeze()
	t.Setenv("GIT_DIR", repo.Join(".git"))
	t.Setenv("GIT_INDEX_FILE", ".git/next-index.lock")
	r := open(t, repo.Sub("sub"))
	if r.Root != repo.Path {
		t.Errorf("Root = %s, want %s", r.Root, repo.Path)
	}
	wantDirty(t, r, "clean", false)
	wantExport(t, r, "HEAD", files{"sub/a": "a"})
}

func TestOpenDetachedWorkTree(t *testing.T) {
	top := gittest.New(t)
	repo := top.Init("repo")
	repo.Commit("one", files{"a": "a"})
	if err := os.Rename(repo.Join(".git"), top.Join("store")); err != nil {
		t.Fatal(err)
	}
	t.Setenv("GIT_DIR", top.Join("store"))
	t.Setenv("GIT_WORK_TREE", repo.Path)
	wantExport(t, open(t, repo), "HEAD", files{"a": "a"})
}

func TestDirty(t *testing.T) {
	top := gittest.New(t)
	lib := top.Init("lib")
	lib.Commit("lib", files{"l": "l"})
	repo := top.Init("repo")
	repo.Git("submodule", "add", "-q", lib.Path, "lib")
	repo.Commit("one", files{"a": "a", ".gitignore": "*.out\n"})
	repo.Git("config", "--global", "status.showUntrackedFiles", "no")
	repo.Git("config", "submodule.lib.ignore", "all")
	r := open(t, repo)

	repo.Write(files{"x.out": "x", "tare.toml": "#", "new/tare.toml": "#", "redirected": ""})
	wantDirty(t, r, "ignored files, empty ones and tare.toml", false)
	for _, name := range []string{"new/b", "lib/new"} {
		repo.Write(files{name: "text"})
		wantDirty(t, r, "untracked "+name, true)
		repo.Remove(name)
	}
	repo.Write(files{"lib/l": "edited"})
	wantDirty(t, r, "edited submodule", true)
	repo.Sub("lib").Commit("moved", nil)
	wantDirty(t, r, "moved submodule", true)
	repo.Git("submodule", "update", "-q")
	repo.Write(files{"a": "edited"})
	wantDirty(t, r, "unstaged", true)
	repo.Git("add", "a")
	wantDirty(t, r, "staged", true)
	repo.Git("reset", "-q", "--hard")

	// A plain git status would refresh the index now.
	if err := os.Chtimes(repo.Join("a"), time.Time{}, time.Unix(1e9, 0)); err != nil {
		t.Fatal(err)
	}
	repo.Freeze()
	wantDirty(t, r, "touched", false)
}
