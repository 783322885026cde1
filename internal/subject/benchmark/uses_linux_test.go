package benchmark

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/tare/tare/internal/result"
)

// The kernel charges a process for the new access time of a file that it reads, as it does for a write.
func TestOnlyAWriteKeepsTheSidesApart(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "input")
	var disk unix.Statfs_t
	if err := unix.Statfs(filepath.Dir(path), &disk); err != nil || disk.Type == unix.TMPFS_MAGIC {
		t.Skip("the temporary folder is on no disk")
	}
	_, b := open(t, true, "ODD_FILE="+path)
	for name, apart := range map[string]bool{"BenchmarkCallsRead": false, "BenchmarkCallsWrite": true} {
		if err := errors.Join(os.WriteFile(path, []byte("old"), 0o644), os.Chtimes(path, time.Unix(1, 0), time.Unix(2, 0))); err != nil {
			t.Fatal(err)
		}
		b.Uses = NewUses()
		p := b.Process([]string{name}, nil)
		defer p.Close(t.Context())
		if err := p.Seek(t.Context(), name); err != nil {
			t.Fatal(err)
		}
		unix.Sync() // a page that is dirty already costs nothing
		if _, err := p.Run(t.Context(), name, result.Request{N: 20}); err != nil {
			t.Fatal(err)
		}
		if why := b.Uses.Conflict(name); (why != "") != apart {
			t.Errorf("%s: the conflict is %q", name, why)
		}
	}
}
