package workspace

import (
	"testing"

	"github.com/tare/tare/internal/result/benchname"
	"github.com/tare/tare/internal/store/cache"
)

// In a fresh clone, only a failure to build shows that the generators are needed.
func TestUseStartsAgainWithGenerators(t *testing.T) {
	t.Setenv("TARE_LOCK_DIR", t.TempDir())
	repo := module(t, files{
		".gitignore": "*_gen.go\n", "doc.go": generating("cp work.tmpl work_gen.go") + "var _ = work\n",
		"work.tmpl": "package m\nvar work int // base",
	})
	repo.Commit("head", files{"work.tmpl": "package m\nvar work int // head"})
	all, _ := benchname.ParsePattern(".")
	env := Environment{Progress: quiet{}, Cache: &cache.Cache{Dir: t.TempDir()}}
	spec := Spec{Dir: repo.Path, Base: "HEAD~", Heads: []string{"HEAD"}, Graft: true, GraftFrom: "HEAD"}
	w, err := New(t.Context(), env, spec, Targets{Bench: all})
	if err != nil {
		t.Fatal(err)
	}
	var calls int
	err = w.Use(t.Context(), func() error {
		calls++
		if err := w.Find(t.Context()); err != nil {
			return err
		}
		if err := w.Assemble(t.Context(), w.Suites[0], NoHook); err != nil {
			return err
		}
		wantFile(t, w, "work_gen.go", "base", "head")
		return w.Link(t.Context(), w.Suites[0])
	})
	if err != nil || calls != 2 || len(w.Sides) != 2 || len(w.Suites[0].Built()) != 2 {
		t.Errorf("after %d calls there are %d sides: %v", calls, len(w.Sides), err)
	}
}
