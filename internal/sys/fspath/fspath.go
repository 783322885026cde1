// Package fspath says where a path lies, and what lies at it.
package fspath

import (
	"errors"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"strings"
)

// Upward yields dir and each of its parents.
func Upward(dir string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for d := dir; yield(d) && d != filepath.Dir(d); {
			d = filepath.Dir(d)
		}
	}
}

// Within reports whether path is dir or, by its text, lies beneath it.
func Within(dir, path string) bool {
	_, ok := Relative(dir, path)
	return ok
}

// Relative returns path relative to dir, and whether it is Within it.
func Relative(dir, path string) (string, bool) {
	rel, err := filepath.Rel(dir, path)
	return rel, err == nil && filepath.IsLocal(rel)
}

// Names splits a path into the names of its folders and its file.
func Names(path string) []string { return strings.Split(filepath.ToSlash(path), "/") }

// Nearest returns dir or its nearest parent that has a file called name, or "" if none has.
func Nearest(dir, name string) string {
	for dir := range Upward(dir) {
		if IsFile(filepath.Join(dir, name)) {
			return dir
		}
	}
	return ""
}

// Resolve follows the symbolic links in as much of path as exists.
func Resolve(path string) string {
	for dir := range Upward(path) {
		if resolved, err := filepath.EvalSymlinks(dir); err == nil {
			return filepath.Join(resolved, path[len(dir):])
		}
	}
	return path
}

// Exists reports whether anything is at path, even a broken link.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// IsFile reports whether path is, or is a link to, a regular file.
func IsFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// IsFolder reports whether path is a folder, and not a link to one.
func IsFolder(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}

// Copy copies the content of the file at src to dst, which must not exist.
func Copy(src, dst string, perm fs.FileMode) error {
	in, err := os.Open(src)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := os.OpenFile(dst, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return errors.Join(err, out.Close())
}
