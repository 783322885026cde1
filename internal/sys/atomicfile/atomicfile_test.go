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

func TestReplaceKeepsWhatAppearedMeanwhile(t *testing.T) {
	for name, before := range map[string]string{"made": "", "changed": "old"} {
		dir := t.TempDir()
		path := filepath.Join(dir, "report.md")
		if before != "" {
			os.WriteFile(path, []byte(before), 0o666)
		}
		target := Watch(path)
		os.WriteFile(path, []byte("the user's"), 0o666)
		err := target.Replace(Bytes([]byte("the report")))
		kept, _ := os.ReadFile(path)
		beside, _ := os.ReadFile(filepath.Join(dir, "report.2.md"))
		if err == nil || string(kept) != "the user's" || string(beside) != "the report" {
			t.Errorf("%s: %v; the file holds %q, and the one beside it %q", name, err, kept, beside)
		}
	}
}

func TestWriteFollowsLinkToNothing(t *testing.T) {
	dir := t.TempDir()
	if err := os.Symlink("file", filepath.Join(dir, "link")); err != nil {
		t.Skip(err)
	}
	err := Write(filepath.Join(dir, "link"), []byte("new"))
	if data, _ := os.ReadFile(filepath.Join(dir, "file")); string(data) != "new" {
		t.Errorf("the file holds %q, %v", data, err)
	}
}
