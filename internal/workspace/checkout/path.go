package checkout

import (
	"iter"
	"os"
	"path/filepath"
)

// upward yields dir and each of its parents.
func upward(dir string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for d := dir; yield(d) && d != filepath.Dir(d); {
			d = filepath.Dir(d)
		}
	}
}

// within reports whether path is dir or, by its text, lies beneath it.
func within(dir, path string) bool {
	rel, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(rel)
}

// join returns the path that ref, absolute or not, means in the folder dir.
func join(dir, ref string) string {
	if filepath.IsAbs(ref) {
		return filepath.Clean(ref)
	}
	return filepath.Join(dir, ref)
}

// resolve follows the symbolic links in as much of path as exists.
func resolve(path string) string {
	for dir := range upward(path) {
		if resolved, err := filepath.EvalSymlinks(dir); err == nil {
			return filepath.Join(resolved, path[len(dir):])
		}
	}
	return path
}

// exists reports whether anything is at path, even a broken link.
func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// isFile reports whether path is, or is a link to, a regular file.
func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// isFolder reports whether path is a folder, and not a link to one.
func isFolder(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}
