// Package atomicfile writes files that are either whole or absent.
package atomicfile

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// Write replaces the file at path with data. A reader sees the old content or
// the new, never a part, and a failed write leaves the old content in place.
// A symbolic link is followed. What is not a regular file, such as /dev/stdout,
// is written in place.
func Write(path string, data []byte) error {
	return Stream(path, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// Stream is like Write, for content that is too much to hold at once.
func Stream(path string, write func(io.Writer) error) error {
	mode := os.FileMode(0o644)
	if info, err := os.Stat(path); err == nil {
		if !info.Mode().IsRegular() {
			return inPlace(path, write)
		}
		mode = info.Mode().Perm()
		if path, err = filepath.EvalSymlinks(path); err != nil {
			return err
		}
	}
	if err := replace(path, write, mode); err != nil {
		// The temporary file's name would only confuse.
		if cause, ok := errors.AsType[*os.PathError](err); ok {
			err = cause.Err
		}
		return fmt.Errorf("write %s: %w", path, err)
	}
	return nil
}

func inPlace(path string, write func(io.Writer) error) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_TRUNC, 0)
	if err != nil {
		return err
	}
	return cmp.Or(write(file), file.Close())
}

func replace(path string, write func(io.Writer) error, mode os.FileMode) error {
	file, err := os.CreateTemp(filepath.Dir(path), ".tare-*.tmp")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	defer file.Close()
	if err := write(file); err != nil {
		return err
	}
	if err := file.Sync(); err != nil {
		return err
	}
	if err := file.Close(); err != nil {
		return err
	}
	if err := os.Chmod(file.Name(), mode); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}
