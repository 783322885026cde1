package checkout

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tare/tare/internal/sys/fspath"
)

// A layout maps the user's paths to those of the copy.
type layout struct {
	// root is the repository as the user reaches it, perhaps by a symbolic
	// link. The go command resolves ".." in a path by its text, so that route
	// is the one to mirror.
	root     string
	physical string // root with its links resolved
	workDir  string // at or beneath root
	dst      string
}

func newLayout(repoRoot, workDir, dst string) (layout, error) {
	workDir, err := filepath.Abs(workDir)
	if err != nil {
		return layout{}, err
	}
	if dst, err = filepath.Abs(dst); err != nil {
		return layout{}, err
	}
	l := layout{root: repoRoot, physical: repoRoot, dst: dst}
	top, err := os.Stat(repoRoot)
	if err != nil {
		return layout{}, err
	}
	for dir := range fspath.Upward(workDir) {
		if info, err := os.Stat(dir); err == nil && os.SameFile(info, top) {
			l.root = dir
			break
		}
	}
	l.workDir = l.canonical(fspath.Resolve(workDir))
	if !fspath.Within(l.root, l.workDir) {
		return layout{}, fmt.Errorf("%s is outside the repository %s; change to a folder in it", workDir, repoRoot)
	}
	return l, nil
}

// canonical returns path as a path beneath l.root if by any route it leads
// into the repository, and otherwise unchanged.
func (l layout) canonical(path string) string {
	if fspath.Within(l.root, path) {
		return path
	}
	if rel, ok := fspath.Relative(l.physical, fspath.Resolve(path)); ok {
		return filepath.Join(l.root, rel)
	}
	return path
}

// follow returns the canonical path to which ref leads from the folder dir.
func (l layout) follow(dir, ref string) string {
	return l.canonical(join(dir, ref))
}

// join returns the path that ref, absolute or not, means in the folder dir.
func join(dir, ref string) string {
	if filepath.IsAbs(ref) {
		return filepath.Clean(ref)
	}
	return filepath.Join(dir, ref)
}

// copyOf returns the counterpart of an absolute path.
func (l layout) copyOf(path string) string {
	volume := filepath.VolumeName(path)
	return filepath.Join(l.dst, strings.NewReplacer(":", "", "?", "").Replace(volume), path[len(volume):])
}

// source returns where to read path as it would be with the revision checked
// out: in the copy if it is in the repository, and otherwise in place.
func (l layout) source(path string) string {
	if fspath.Within(l.root, path) {
		return l.copyOf(path)
	}
	return path
}

// nearest returns the file called name in dir or its nearest parent, as it
// would be with the revision checked out, or "" if there is none.
func (l layout) nearest(dir, name string) string {
	for dir := range fspath.Upward(dir) {
		if path := filepath.Join(dir, name); fspath.IsFile(l.source(path)) {
			return path
		}
	}
	return ""
}

// display returns path as a note should give it.
func (l layout) display(path string) string {
	if rel, ok := fspath.Relative(l.root, path); ok {
		return filepath.ToSlash(rel)
	}
	return path
}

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
