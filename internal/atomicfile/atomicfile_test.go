package atomicfile

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func TestWriteKeepsLinkAndMode(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs symbolic links and file modes")
	}
	dir := t.TempDir()
	file, link := filepath.Join(dir, "file"), filepath.Join(dir, "link")
	os.WriteFile(file, []byte("old"), 0o600)
	os.Symlink(file, link)
	reader, _ := os.Open(file)
	defer reader.Close()

	if err := Write(link, []byte("newer")); err != nil {
		t.Fatal(err)
	}
	data, _ := os.ReadFile(file)
	info, _ := os.Stat(file)
	entries, _ := os.ReadDir(dir)
	if string(data) != "newer" || info.Mode() != 0o600 || len(entries) != 2 {
		t.Errorf("the file holds %q with mode %v, among %d entries", data, info.Mode(), len(entries))
	}
	if old, _ := reader.Stat(); old.Size() != 3 {
		t.Error("the file was rewritten in place")
	}
}

func TestErrorNamesTheFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "missing", "report.md")
	if err := Write(path, nil); err == nil || !strings.Contains(err.Error(), path) || strings.Contains(err.Error(), ".tmp") {
		t.Errorf("error = %v", err)
	}
}
