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
// counterpart yet. The copy is writable.
func (l layout) copyFile(path string) error {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || exists(l.copyOf(path)) {
		return nil
	}
	in, err := os.Open(path)
	if err != nil {
		return err
	}
	defer in.Close()
	if err := l.makeFolder(filepath.Dir(path)); err != nil {
		return err
	}
	out, err := os.OpenFile(l.copyOf(path), os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm()|0o200)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return errors.Join(err, out.Close())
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
