package graft

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/tare/tare/internal/sys/fspath"
)

// A Replacement replaces whole files of base's, and can put them back.
// The zero Replacement has replaced none.
type Replacement struct {
	originals map[string]*content // by path; nil where base had no file
	made      []string            // directories that did not exist, parents first
}

// A content is what a file holds. A nil one stands for no file.
type content struct {
	data []byte
	mode fs.FileMode
}

// Lay makes the named files in baseDir what they are in headDir. One that head lacks is removed.
func (r *Replacement) Lay(baseDir, headDir string, names []string) error {
	for _, name := range names {
		theirs, err := readContent(filepath.Join(headDir, name))
		if err != nil {
			return err
		}
		if err := r.put(filepath.Join(baseDir, name), theirs); err != nil {
			return err
		}
	}
	return nil
}

// Undo gives base its own files again.
func (r *Replacement) Undo() error {
	for path, original := range r.originals {
		if err := original.writeTo(path); err != nil {
			return err
		}
		delete(r.originals, path)
	}
	for _, dir := range slices.Backward(r.made) {
		_ = os.Remove(dir) // fails if something else has been put there
	}
	r.made = nil
	return nil
}

// put replaces the file at path, and remembers what Undo needs.
func (r *Replacement) put(path string, c *content) error {
	if r.originals == nil {
		r.originals = make(map[string]*content)
	}
	if _, saved := r.originals[path]; !saved {
		original, err := readContent(path)
		if err != nil {
			return err
		}
		r.originals[path] = original
	}
	at := len(r.made)
	for dir := filepath.Dir(path); !fspath.Exists(dir) && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		r.made = slices.Insert(r.made, at, dir)
	}
	return c.writeTo(path)
}

// overlay makes dir hold what it began with, and over that the files, by slash-separated name.
func (r *Replacement) overlay(dir string, files map[string][]byte) error {
	if err := r.Undo(); err != nil {
		return err
	}
	for name, data := range files {
		if err := r.put(filepath.Join(dir, filepath.FromSlash(name)), &content{data, 0o644}); err != nil {
			return err
		}
	}
	return nil
}

// had reports whether there was a file at path before any was replaced.
func (r *Replacement) had(path string) bool {
	if original, saved := r.originals[path]; saved {
		return original != nil
	}
	return fspath.Exists(path)
}

func readContent(path string) (*content, error) {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	data, err := os.ReadFile(path)
	return &content{data, info.Mode().Perm()}, err
}

func (c *content) writeTo(path string) error {
	if c == nil {
		return os.RemoveAll(path)
	}
	return writeFile(path, c.data, c.mode)
}

// writeFile puts a new file in place of whatever is at path, which may thus be read-only,
// or a link to something that must stay as it is.
func writeFile(path string, data []byte, mode fs.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	if err := os.RemoveAll(path); err != nil {
		return err
	}
	return os.WriteFile(path, data, mode)
}
