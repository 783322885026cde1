package why

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestPrune(t *testing.T) {
	// A saved run of tare macro refers to the first. The second began long ago, and has just ended.
	names := []string{"00-macro", "00" + Suffix}
	for i := range keptFolders + 2 {
		names = append(names, fmt.Sprintf("%02d%s", i+1, Suffix))
	}
	dir := t.TempDir()
	for _, name := range names {
		if err := os.MkdirAll(filepath.Join(dir, name, "content"), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	if err := Prune(filepath.Join(dir, names[1])); err != nil {
		t.Fatal(err)
	}
	var left []string
	entries, err := os.ReadDir(dir)
	for _, e := range entries {
		left = append(left, e.Name())
	}
	if want := slices.Delete(names, 2, 5); err != nil || !slices.Equal(left, want) {
		t.Errorf("left %v, want %v; %v", left, want, err)
	}
}
