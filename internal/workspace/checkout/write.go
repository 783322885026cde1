package checkout

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"
)

// errBlocked reports a file or a link where a folder is needed.
var errBlocked = errors.New("is not a folder in this revision")

// makeFolder creates the counterpart of dir. Unlike os.MkdirAll it follows no
// link, since one may lead to the user's files. Every write begins with it.
func (l layout) makeFolder(dir string) error {
	for _, d := range slices.Backward(slices.Collect(upward(dir))) {
		switch dst := l.copyOf(d); {
		case dst == l.dst, isFolder(dst):
		case exists(dst):
			return fmt.Errorf("%s %w", l.display(d), errBlocked)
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

// copyFile copies the user's file at path, if there is one and it has no
// counterpart yet.
func (l layout) copyFile(path string) error {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || exists(l.copyOf(path)) {
		return nil
	}
	if err := l.makeFolder(filepath.Dir(path)); err != nil {
		return err
	}
	return Copy(path, l.copyOf(path))
}

// Copy copies the file at src to dst, which must not exist. The copy is writable, and
// as old as the original. Where the file system can, the two share their blocks until
// one is written.
func Copy(src, dst string) error {
	info, err := os.Stat(src)
	if err != nil {
		return err
	}
	mode := info.Mode().Perm() | 0o200
	if clone(src, dst) {
		return os.Chmod(dst, mode)
	}
	in, err := os.Open(src)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := os.OpenFile(dst, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return errors.Join(err, out.Close(), os.Chtimes(dst, time.Time{}, info.ModTime()))
}

// link makes the counterpart of path a symbolic link to target. Windows lets
// few users make links, so there it settles for a copy.
func (l layout) link(path, target string) error {
	if err := l.makeFolder(filepath.Dir(path)); err != nil {
		return err
	}
	err := os.Symlink(target, l.copyOf(path))
	if err == nil || runtime.GOOS != "windows" {
		return err
	}
	if isFile(path) {
		return l.copyFile(path)
	}
	return filepath.WalkDir(path, func(path string, d fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case d.IsDir() && (d.Name() == ".git" || d.Name() == "node_modules" || path == l.dst):
			return filepath.SkipDir
		}
		return l.copyFile(path)
	})
}
