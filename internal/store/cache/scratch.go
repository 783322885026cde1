package cache

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"github.com/gofrs/flock"
)

// A Scratch is an empty folder that belongs to one run.
type Scratch struct {
	Dir  string
	lock *flock.Flock
}

// Scratch claims a folder, after clearing whatever dead runs left behind.
//
// It is the first free one of a numbered row, not a random one, because the go
// command's cache knows a package by its path: the same folder next time means
// that only edited packages are compiled again.
func (c *Cache) Scratch() (*Scratch, error) {
	if err := os.MkdirAll(c.scratch(), 0o777); err != nil {
		return nil, err
	}
	// Another run's leavings may be beyond us; our own folder is checked below.
	_ = c.sweep()
	for slot := 0; ; slot++ {
		s, err := claim(filepath.Join(c.scratch(), strconv.Itoa(slot)))
		if err != nil {
			return nil, err
		}
		if s == nil {
			continue
		}
		if removeAll(s.Dir) != nil {
			s.lock.Close()
			continue
		}
		if err := os.Mkdir(s.Dir, 0o700); err != nil {
			s.lock.Close()
			return nil, err
		}
		return s, nil
	}
}

// Remove deletes the folder and frees it for another run.
func (s *Scratch) Remove() error {
	return errors.Join(removeAll(s.Dir), s.lock.Close())
}

// claim locks dir, or returns nil if a live run has it.
func claim(dir string) (*Scratch, error) {
	lock := flock.New(dir + ".lock")
	locked, err := lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("lock %s: %w; set TARE_CACHE to a folder on a local disk", dir, err)
	}
	if !locked {
		return nil, nil
	}
	return &Scratch{Dir: dir, lock: lock}, nil
}

// sweep removes the scratch folders that no live run has.
func (c *Cache) sweep() error {
	entries, _ := os.ReadDir(c.scratch())
	var errs []error
	for _, entry := range entries {
		if !entry.IsDir() {
			continue
		}
		s, err := claim(filepath.Join(c.scratch(), entry.Name()))
		if s != nil {
			err = s.Remove()
		}
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

// removeAll is os.RemoveAll for trees that may hold read-only folders.
func removeAll(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	return os.RemoveAll(dir)
}
