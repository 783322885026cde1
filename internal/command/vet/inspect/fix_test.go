package inspect

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tare/tare/internal/analysis/lint"
	"github.com/tare/tare/internal/workspace"
)

func TestEditedKeepsLayout(t *testing.T) {
	for old, want := range map[string]string{
		"package p\n\nvar a int\n":       "package p\n\nvar b int\nvar a int\n",
		"package p\n\nvar a    int\n":    "package p\n\nvar  b int\nvar a    int\n",
		"package p\r\n\r\nvar a int\r\n": "package p\r\n\r\nvar  b int\r\nvar a int\r\n",
	} {
		at := strings.Index(old, "var")
		if got, err := edited([]byte(old), []lint.Edit{{Start: at, End: at, Text: "var  b int\n"}}); string(got) != want || err != nil {
			t.Errorf("%q became %q, %v", old, got, err)
		}
	}
}

func TestOverlappingFixesTakeTurns(t *testing.T) {
	fix := func(start, end int, text string) lint.Finding {
		return lint.Finding{Fix: []lint.Edit{{File: "f", Start: start, End: end, Text: text}}}
	}
	edits, taken := compatible([]lint.Finding{fix(0, 5, "a"), fix(0, 5, "a"), fix(3, 8, "b"), fix(9, 9, "c"), {}})
	if len(edits["f"]) != 2 || len(taken) != 3 {
		t.Errorf("took %d fixes, with %v", len(taken), edits)
	}
}

func TestChangedFileStopsEveryWrite(t *testing.T) {
	dir := t.TempDir()
	a, b := filepath.Join(dir, "a.go"), filepath.Join(dir, "b.go")
	os.WriteFile(a, []byte("old"), 0o666)
	os.WriteFile(b, []byte("own"), 0o666)
	m := &mending{
		originals: map[string][]byte{a: []byte("old"), b: []byte("old")},
		texts:     map[string][]byte{a: []byte("new"), b: []byte("new")},
	}
	err := m.write()
	first, _ := os.ReadFile(a)
	second, _ := os.ReadFile(b)
	if err == nil || string(first) != "old" || string(second) != "own" {
		t.Errorf("the files have %q and %q after %v", first, second, err)
	}
}

type quiet struct{}

func (quiet) Status(string) {}
func (quiet) Say(string)    {}
func (quiet) Show(string)   {}

func TestBadMendIsNotWritten(t *testing.T) {
	dir := t.TempDir()
	path, source := filepath.Join(dir, "p.go"), "package p\n\nvar a int\n"
	for name, text := range map[string]string{path: source, filepath.Join(dir, "go.mod"): "module p\n"} {
		if err := os.WriteFile(name, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	at := strings.Index(source, "int")
	bad := &lint.Report{Findings: []lint.Finding{{Fix: []lint.Edit{{File: path, Start: at, End: at + 3, Text: "nowhere"}}}}}
	bad.Sources = map[string][]byte{path: []byte(source)}
	_, err := new(Report).mend(t.Context(), Options{Sides: workspace.Spec{Dir: dir}, Environment: workspace.Environment{Progress: quiet{}}}, bad)
	if left, _ := os.ReadFile(path); err == nil || !strings.Contains(err.Error(), "undefined: nowhere") || string(left) != source {
		t.Errorf("left %q after %v", left, err)
	}
}
