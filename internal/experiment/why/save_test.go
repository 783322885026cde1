package why

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/tare/tare/internal/analysis/cause"
	"github.com/tare/tare/internal/experiment"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/workspace"
)

func TestPrune(t *testing.T) {
	dir := t.TempDir()
	save := func(name string, reproducible bool) {
		r, s := &cause.Report{Reproducible: reproducible}, new(cause.Subject)
		keep(r, s, filepath.Join(dir, name), "cpu.pprof", []byte("profile"), nil)
		r.Subjects = []*cause.Subject{s}
		if err := Prune(r); err != nil || len(r.Warnings) > 0 {
			t.Fatal(err, r.Warnings)
		}
	}
	save("00-server", false)
	save("01-annotated", true)
	os.WriteFile(filepath.Join(dir, "01-annotated", "notes.txt"), nil, 0o644)
	want := []string{"00-server/cpu.pprof", "01-annotated/notes.txt"}
	for i := range keptFolders + 2 {
		name := fmt.Sprint(10 + i)
		save(name, true)
		save(name+"-server", false)
		if i > 2 {
			want = append(want, name+"/cpu.pprof")
		}
		want = append(want, name+"-server/cpu.pprof")
	}
	// This one began long ago, and has just ended.
	save("02-slow", true)
	want = append(want, "02-slow/cpu.pprof")

	left, err := fs.Glob(os.DirFS(dir), "*/[^.]*")
	slices.Sort(left)
	slices.Sort(want)
	if err != nil || !slices.Equal(left, want) {
		t.Errorf("left %v, want %v; %v", left, want, err)
	}
	if _, err := os.Stat(filepath.Join(dir, "10")); err == nil {
		t.Error("an emptied folder is left")
	}
}

func TestOnlyCommitsAreReproducible(t *testing.T) {
	commit := result.Side{Commit: "1a2b"}
	for name, c := range map[string]struct {
		head    result.Side
		program bool
		want    bool
	}{
		"a commit":        {head: commit, want: true},
		"edits":           {head: result.Side{Commit: "1a2b", Dirty: true}},
		"a binary":        {head: result.Side{Label: "old.test"}},
		"a whole program": {head: commit, program: true},
	} {
		run := &result.Run{Sides: []result.Side{commit, c.head}}
		j := &job{workspace: &workspace.Workspace{Run: run}, targets: []*experiment.Target{{Program: c.program}}}
		if got := j.reproducible(); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
