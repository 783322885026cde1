package git

import (
	"path/filepath"
	"testing"

	"github.com/tare/tare/internal/git/gittest"
)

func resolve(t *testing.T, r *Repo, rev string) Commit {
	t.Helper()
	c, err := r.Resolve(t.Context(), rev)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestResolve(t *testing.T) {
	repo := gittest.New(t).Init("repo")
	r := open(t, repo)
	_, err := r.Resolve(t.Context(), "HEAD")
	wantError(t, err, "no commits")

	one := Commit{repo.Commit("première", files{"a": "1"}), "première"}
	repo.Git("tag", "-a", "-m", "release", "v1.0")
	two := Commit{repo.Commit("two", files{"main": "a file named like a branch"}), "two"}
	repo.Write(files{"a": "stashed"})
	repo.Git("stash", "push", "-q", "-m", "idea")
	stash := Commit{repo.Git("rev-parse", "stash"), "On main: idea"}
	repo.Git("config", "i18n.logOutputEncoding", "ISO-8859-1")
	repo.Freeze()

	for rev, want := range map[string]Commit{"main": two, "@~": one, "v1.0": one, one.Hash[:8]: one, ":/premi": one, "stash@{0}": stash} {
		if got := resolve(t, r, rev); got != want {
			t.Errorf("Resolve(%q) = %v, want %v", rev, got, want)
		}
	}
	for rev, want := range map[string]string{
		"mian~1":    "did you mean main?",
		"master":    "did you mean main?",
		"1.0":       "did you mean v1.0?",
		"HEAD~9":    "unknown revision",
		"stash@{5}": "only has 1 entries",
		"@{u}":      "no upstream",
		"HEAD:a":    "not a commit",
		"v1.0..@":   "range",
		"--all":     "not a revision",
		"":          "not a revision",

		"0123456789012345678901234567890123456789": "unknown revision",
	} {
		_, err := r.Resolve(t.Context(), rev)
		wantError(t, err, want)
	}
}

func wantParentage(t *testing.T, repo gittest.Folder, wantHash, wantWhy string) {
	t.Helper()
	r := open(t, repo)
	base, why, err := r.Parentage(t.Context(), resolve(t, r, "HEAD"))
	if base.Hash != wantHash || why != wantWhy || err != nil {
		t.Errorf("Parentage = %v, %q, %v; want %s, %q", base, why, err, wantHash, wantWhy)
	}
}

func wantNoParentage(t *testing.T, repo gittest.Folder, words ...string) {
	t.Helper()
	r := open(t, repo)
	_, _, err := r.Parentage(t.Context(), resolve(t, r, "HEAD"))
	wantError(t, err, words...)
}

func TestParentage(t *testing.T) {
	top := gittest.New(t)
	repo := top.Init("repo")
	first := repo.Commit("first", nil)
	wantNoParentage(t, repo, "first commit")
	fork := repo.Commit("fork", nil)
	wantParentage(t, repo, first, "parent")
	repo.Commit("later", nil)
	repo.Git("checkout", "-q", "-b", "topic", fork)
	step := repo.Commit("step", nil)
	repo.Commit("tip", nil)
	wantParentage(t, repo, fork, "merge base with main")

	repo.Git("branch", "-m", "main", "stable")
	wantParentage(t, repo, step, "parent")
	repo.Git("checkout", "-q", "stable")
	top.Git("clone", "-q", "-b", "topic", "repo", "clone")
	wantParentage(t, top.Sub("clone"), fork, "merge base with origin/stable")
}

func TestShallowClone(t *testing.T) {
	top := gittest.New(t)
	repo := top.Init("repo")
	repo.Commit("first", nil)
	fork := repo.Commit("fork", nil)
	repo.Git("checkout", "-q", "-b", "topic")
	step := repo.Commit("step", nil)
	repo.Commit("tip", nil)
	repo.Git("checkout", "-q", "main")
	repo.Commit("later", nil)
	url := "file://" + filepath.ToSlash(repo.Path)

	top.Git("clone", "-q", "--depth=1", "--no-single-branch", url, "all")
	clone := top.Sub("all")
	wantNoParentage(t, clone, "parent", "--deepen")
	_, err := open(t, clone).Resolve(t.Context(), "HEAD~1")
	wantError(t, err, "shallow", "--unshallow")
	clone.Git("checkout", "-q", "topic")
	wantNoParentage(t, clone, "merge base", "--unshallow")
	clone.Git("fetch", "-q", "--deepen=2")
	wantParentage(t, clone, fork, "merge base with origin/main")

	top.Git("clone", "-q", "--depth=2", "-b", "topic", url, "single")
	wantParentage(t, top.Sub("single"), step, "parent, as this shallow clone has no default branch")
}
