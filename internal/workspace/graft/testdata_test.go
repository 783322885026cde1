package graft

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestTestdata(t *testing.T) {
	base, head := writeSides(t, map[string]string{
		"base/testdata/same":         "1",
		"head/testdata/same":         "1",
		"base/testdata/edited":       "old",
		"head/testdata/edited":       "new",
		"base/testdata/retired":      "old",
		"head/testdata/sub/added":    "new",
		"base/testdata/folder":       "was a file",
		"head/testdata/folder/inner": "new",
		"base/testdata/file/inner":   "was a folder",
		"head/testdata/file":         "new",
	})
	want := []string{"testdata/edited", "testdata/file", "testdata/folder/inner", "testdata/sub/added"}
	if got, err := Testdata(base.Dir, head.Dir); err != nil || !slices.Equal(got, want) {
		t.Fatalf("got %q, %v; want %q", got, err, want)
	}
	for _, name := range want {
		checkFile(t, filepath.Join(base.Dir, name), "new")
	}
	checkFile(t, filepath.Join(base.Dir, "testdata/retired"), "old")
	for _, from := range []string{head.Dir, t.TempDir()} {
		if got, err := Testdata(base.Dir, from); err != nil || len(got) > 0 {
			t.Errorf("with nothing to copy: got %q, %v", got, err)
		}
	}
}

func TestTestdataDoesNotWriteThroughLinks(t *testing.T) {
	base, head := writeSides(t, map[string]string{
		"elsewhere/edited":     "old",
		"elsewhere/retired":    "old",
		"head/testdata/edited": "new",
	})
	elsewhere := filepath.Join(base.Dir, "..", "elsewhere")
	if err := os.Symlink(elsewhere, filepath.Join(base.Dir, "testdata")); err != nil {
		t.Skip(err)
	}
	if err := os.Symlink(".", filepath.Join(head.Dir, "testdata", "cycle")); err != nil {
		t.Fatal(err)
	}
	before := snapshot(t, elsewhere)
	if _, err := Testdata(base.Dir, head.Dir); err != nil {
		t.Fatal(err)
	}
	checkFile(t, filepath.Join(base.Dir, "testdata/edited"), "new")
	checkFile(t, filepath.Join(base.Dir, "testdata/retired"), "old")
	if diff := cmp.Diff(before, snapshot(t, elsewhere)); diff != "" {
		t.Errorf("the link's target was edited:\n%s", diff)
	}
}

func checkFile(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); err != nil || string(got) != want {
		t.Errorf("%s holds %q, %v; want %q", path, got, err, want)
	}
}
