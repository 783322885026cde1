package graft

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// A Replacement replaces whole files of base's with head's, and can put them back.
// The zero Replacement has replaced none.
type Replacement struct {
	originals map[string]*original // by path; nil where base had no file
}

// Lay makes the named files in baseDir what they are in headDir. One that head lacks is removed.
func (r *Replacement) Lay(baseDir, headDir string, names []string) error {
	if r.originals == nil {
		r.originals = make(map[string]*original)
	}
	for _, name := range names {
		path := filepath.Join(baseDir, name)
		ours, errBase := readOriginal(path)
		theirs, errHead := readOriginal(filepath.Join(headDir, name))
		if err := errors.Join(errBase, errHead); err != nil {
			return err
		}
		if _, saved := r.originals[path]; !saved {
			r.originals[path] = ours
		}
		if err := theirs.writeTo(path); err != nil {
			return err
		}
	}
	return nil
}

// Undo gives base its own files again.
func (r *Replacement) Undo() error {
	for path, file := range r.originals {
		if err := file.writeTo(path); err != nil {
			return err
		}
		delete(r.originals, path)
	}
	return nil
}

func readOriginal(path string) (*original, error) {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	data, err := os.ReadFile(path)
	return &original{data, info.Mode().Perm()}, err
}

func (f *original) writeTo(path string) error {
	if f == nil {
		return os.RemoveAll(path)
	}
	return writeFile(path, f.data, f.mode)
}
