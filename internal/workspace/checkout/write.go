package checkout

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/tare/tare/internal/sys/fspath"
)

// makeFolder creates the counterpart of dir. Unlike os.MkdirAll it follows no
// link, since one may lead to the user's files. Every write begins with it.
func (l layout) makeFolder(dir string) error {
	for _, d := range slices.Backward(slices.Collect(fspath.Upward(dir))) {
		switch dst := l.copyOf(d); {
		case dst == l.dst, fspath.IsFolder(dst):
		case fspath.Exists(dst):
			return fmt.Errorf("%s is not a folder in this revision", l.display(d))
		default:
			if err := os.MkdirAll(dst, 0o777); err != nil {
				return err
			}
		}
	}
	return nil
}

// write makes the counterpart of path a regular file that holds data.
func (l layout) write(path string, data []byte) error {
	if err := l.makeFolder(filepath.Dir(path)); err != nil {
		return err
	}
	dst := l.copyOf(path)
	if err := os.Remove(dst); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return os.WriteFile(dst, data, 0o666)
}

// copyFile copies the user's file at path, if there is one and it has no counterpart
// yet. The copy is writable, and as old as the original. Where the file system can,
// the two share their blocks until one is written.
func (l layout) copyFile(path string) error {
	dst := l.copyOf(path)
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || fspath.Exists(dst) {
		return nil
	}
	if err := l.makeFolder(filepath.Dir(path)); err != nil {
		return err
	}
	mode := info.Mode().Perm() | 0o200
	if clone(path, dst) {
		return os.Chmod(dst, mode)
	}
	if err := fspath.Copy(path, dst, mode); err != nil {
		return err
	}
	return os.Chtimes(dst, time.Time{}, info.ModTime())
}
