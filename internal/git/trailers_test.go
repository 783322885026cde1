package git

import (
	"slices"
	"testing"

	"github.com/tare/tare/internal/git/gittest"
)

func TestTrailers(t *testing.T) {
	top := gittest.New(t)
	repo := top.Init("repo")
	repo.Commit("root", files{"a": "0"})
	repo.Commit("old\n\nKey: merged long ago", files{"a": "1"})
	fork := repo.Commit("fork", files{"a": "2"})
	base := repo.Commit("base\n\nKey: the base's own", files{"a": "3"})
	repo.Git("checkout", "-q", "-b", "topic", fork)
	one := repo.Commit("one\n\nKey: in prose\n\nMore prose.\n\nkey: folded\n  in two\nOther: x", files{"b": "1"})
	head := repo.Commit("two\n\nKey: first\nKey: second", files{"b": "2"})
	heads := []Trailer{{Commit: head, Value: "first"}, {Commit: head, Value: "second"}}

	got, whole, err := open(t, repo).Trailers(t.Context(), base, head, "Key")
	want := append([]Trailer{{one, "in prose", true}, {one, "folded in two", false}}, heads...)
	if err != nil || !whole || !slices.Equal(got, want) {
		t.Errorf("%v, %t, %v", got, whole, err)
	}

	// This clone cannot tell that the base has the old commit.
	top.Git("clone", "-q", "--depth=4", "--branch=topic", "file://"+repo.Path, "clone")
	clone := top.Sub("clone")
	clone.Git("fetch", "-q", "--depth=1", "origin", "main")
	got, whole, err = open(t, clone).Trailers(t.Context(), base, head, "Key")
	if err != nil || whole || !slices.Equal(got, heads) {
		t.Errorf("in a shallow clone: %v, %t, %v", got, whole, err)
	}
}

func TestReadFile(t *testing.T) {
	repo := gittest.New(t).Init("repo")
	repo.Link("link", "a b/file")
	hash := repo.Commit("one", files{"a b/file": "text\n"})
	for path, want := range map[string]string{"a b/file": "text\n", "link": "text\n", "a b": "", "absent": ""} {
		got, found, err := open(t, repo).ReadFile(t.Context(), hash, path)
		if err != nil || found != (want != "") || string(got) != want {
			t.Errorf("%s: %q, %t, %v", path, got, found, err)
		}
	}
}
