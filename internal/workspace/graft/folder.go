package graft

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// A folder lays files over a directory and can take them off again.
type folder struct {
	dir   string
	shown map[string][]byte    // by slash-separated name
	saved map[string]*original // nil for a file that did not exist
	made  []string             // directories that did not exist, parents first
}

type original struct {
	data []byte
	mode fs.FileMode
}

func newFolder(dir string) *folder {
	return &folder{dir: dir, shown: map[string][]byte{}, saved: map[string]*original{}}
}

func (f *folder) path(name string) string { return filepath.Join(f.dir, filepath.FromSlash(name)) }

// had reports whether the directory began with a file of that name.
func (f *folder) had(name string) bool {
	if old, ok := f.saved[name]; ok {
		return old != nil
	}
	_, err := os.Lstat(f.path(name))
	return err == nil
}

// show makes the directory hold what it began with, overlaid with files.
func (f *folder) show(files map[string][]byte) error {
	for name := range f.shown {
		if _, ok := files[name]; !ok {
			if err := f.restore(name); err != nil {
				return err
			}
		}
	}
	for _, dir := range slices.Backward(f.made) {
		_ = os.Remove(dir) // fails while still in use
	}
	for name, data := range files {
		if old, ok := f.shown[name]; ok && bytes.Equal(old, data) {
			continue
		}
		if err := f.save(name); err != nil {
			return err
		}
		if err := writeFile(f.path(name), data, 0o644); err != nil {
			return err
		}
		f.shown[name] = data
	}
	return nil
}

func (f *folder) save(name string) error {
	if _, ok := f.saved[name]; ok {
		return nil
	}
	path := f.path(name)
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		f.saved[name] = nil
		at := len(f.made)
		for dir := filepath.Dir(path); ; dir = filepath.Dir(dir) {
			if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
				return nil
			}
			f.made = slices.Insert(f.made, at, dir)
		}
	}
	if err != nil {
		return err
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	f.saved[name] = &original{data, info.Mode().Perm()}
	return nil
}

func (f *folder) restore(name string) (err error) {
	if old := f.saved[name]; old != nil {
		err = writeFile(f.path(name), old.data, old.mode)
	} else {
		err = os.Remove(f.path(name))
	}
	if err == nil {
		delete(f.shown, name)
	}
	return err
}

// writeFile replaces the file at path by renaming a new one over it, so that it
// may be read-only, and whatever it is linked to stays as it is.
func writeFile(path string, data []byte, mode fs.FileMode) (err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("write %s: %w", path, err)
		}
	}()
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	tmp, err := os.CreateTemp(filepath.Dir(path), ".graft")
	if err != nil {
		return err
	}
	defer os.Remove(tmp.Name())
	_, err = tmp.Write(data)
	if err := errors.Join(err, tmp.Chmod(mode), tmp.Close()); err != nil {
		return err
	}
	err = os.Rename(tmp.Name(), path)
	// Windows will not replace a read-only file, but will remove one.
	if errors.Is(err, fs.ErrPermission) && os.Remove(path) == nil {
		err = os.Rename(tmp.Name(), path)
	}
	return err
}
