package revert

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/tools/txtar"

	"github.com/tare/tare/internal/sys/fspath"
	"github.com/tare/tare/internal/sys/proc"
	"github.com/tare/tare/internal/workspace/gocmd"
)

func TestMain(m *testing.M) { proc.Dispatch(proc.Reaper); m.Run() }

var versions = regexp.MustCompile(`(?s)«([^«»¦]*)¦([^«»¦]*)»`)

func write(t *testing.T, dir string, files map[string][]byte) {
	t.Helper()
	for name, content := range files {
		path := filepath.Join(dir, name)
		if len(bytes.TrimSpace(content)) == 0 {
			os.Remove(path)
		} else if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, content, 0o666)); err != nil {
			t.Fatal(err)
		}
	}
}

// newSide writes one version of an archive whose files have «BASE¦HEAD» where they differ.
func newSide(t *testing.T, archive *txtar.Archive, version string) Side {
	dir := fspath.Resolve(t.TempDir())
	for _, f := range archive.Files {
		write(t, dir, map[string][]byte{f.Name: versions.ReplaceAll(f.Data, []byte(version))})
	}
	g, err := gocmd.Open(t.Context(), gocmd.Settings{Dir: dir, Scratch: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	packages, err := g.CompileMain(t.Context(), gocmd.Package{ImportPath: "m"})
	if err != nil {
		t.Fatal(err)
	}
	for _, p := range packages {
		if p.Error != nil {
			t.Fatal(p.Error.Err)
		}
	}
	return Side{Root: dir, Packages: packages}
}

func TestEachGroupTakesBackItsOwnBehaviour(t *testing.T) {
	archive, err := txtar.ParseFile("testdata/edits.txtar")
	if err != nil {
		t.Fatal(err)
	}
	unreached := []string{"m.unreached", "m/lib.tested"}
	sides := [2]Side{newSide(t, archive, "$1"), newSide(t, archive, "$2")}
	d := Compare(sides[base], sides[head], nil, func(name string) bool { return !slices.Contains(unreached, name) })

	dir := t.TempDir()
	run := func(edits []*Edit) string {
		if err := errors.Join(os.RemoveAll(dir), os.CopyFS(dir, os.DirFS(sides[head].Root))); err != nil {
			t.Fatal(err)
		}
		write(t, dir, d.Files(edits))
		cmd := exec.Command("go", "run", ".")
		cmd.Dir = dir
		out, _ := cmd.CombinedOutput()
		return string(out)
	}
	got := make(map[string]string)
	for _, g := range d.Groups() {
		var names []string
		for _, e := range g.Edits {
			for _, place := range e.Places {
				names = append(names, place.Name)
			}
			names = append(names, d.Helpers(e)...)
		}
		if g.Users > 0 {
			names = append(names, "needed")
		}
		got[strings.Join(names, " ")] = run(d.complete(g.Edits))
	}
	want := map[string]string{
		"m.body m.wasHelper": "body",
		"m.swap":             "swap",
		"m.leaf":             "",
		"m.moved":            "moved",
		"m.lost":             "lost",
		"m.zeroth m.first":   "order",
		"m.limit":            "spec",
		"m.early":            "early",
		"m.named":            "named",
		"m.init":             "init",
		"data.txt":           "data",
		"m/lib.U.String":     "method",
		"m/lib.Field":        "field",
		"m/lib.T needed":     "field type",

		"m.caller m/lib.Signature m/lib.tested":      "caller",
		"m.adds m.set m.newSet m.set.Len m.set.Less": "adds",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("what is the base's without each group (-want +got):\n%s", diff)
	}
	if got, want := run(d.Edits()), "body swap moved lost caller field type order spec init method data adds early named"; got != want {
		t.Errorf("without any edit the program prints %q, want %q", got, want)
	}
}
