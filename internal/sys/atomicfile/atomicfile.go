// Package atomicfile writes files that are either whole or absent.
package atomicfile

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// newFilePerm leaves a new file's mode to the umask, as os.Create does.
const newFilePerm = 0o666

// Write replaces the file at path with data. A reader sees the old content or
// the new, never a part, and a failed write leaves the old content in place.
// A symbolic link is followed, and a file that exists keeps its mode. What IsStream
// is not replaced: data goes after what it has been sent so far.
func Write(path string, data []byte) error { return WritePerm(path, data, newFilePerm) }

// WritePerm is like Write, but a new file has the mode perm, less the umask.
func WritePerm(path string, data []byte, perm fs.FileMode) error {
	return replace(path, perm, Bytes(data), os.Rename)
}

// Bytes returns a function that writes data.
func Bytes(data []byte) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	}
}

// Create writes a new file, and returns its path. If path is taken, the name gains
// a number before its extension, as in cpu.2.pprof.
func Create(path string, write func(io.Writer) error) (created string, err error) {
	err = writeTemp(path, newFilePerm, write, func(temp string) (err error) {
		created, err = renameToFree(temp, path)
		return err
	})
	return created, err
}

// A Target is a file that is to be replaced later, as it was at first.
type Target struct {
	Path   string
	before fs.FileInfo // nil if there was none
}

// Watch notes the state of the file at path, which need not exist.
func Watch(path string) Target {
	info, _ := os.Stat(path) // any fault will come again when it is written
	return Target{Path: path, before: info}
}

// Replace is like Write, unless the file has been made or changed since Watch. Then
// it is left alone, the content goes beside it as with Create, and the error says where.
func (t Target) Replace(write func(io.Writer) error) error {
	var beside string
	err := replace(t.Path, newFilePerm, write, func(temp, path string) (err error) {
		if !t.changed() {
			return os.Rename(temp, path)
		}
		beside, err = renameToFree(temp, path)
		return err
	})
	if err == nil && beside != "" {
		return fmt.Errorf("%s was made or changed meanwhile, so it was kept, and %s was written", t.Path, beside)
	}
	return err
}

func (t Target) changed() bool {
	now, err := os.Stat(t.Path)
	if err != nil || t.before == nil {
		return err == nil
	}
	return !os.SameFile(t.before, now) || t.before.Size() != now.Size() || !t.before.ModTime().Equal(now.ModTime())
}

// replace writes to a stream at once. For a file, it has rename put the content in place.
func replace(path string, perm fs.FileMode, write func(io.Writer) error, rename func(temp, path string) error) error {
	if IsStream(path) {
		file, err := openStream(path)
		if err != nil {
			return err
		}
		return cmp.Or(write(file), file.Close())
	}
	path, err := Resolve(path)
	if err != nil {
		return err
	}
	old, err := os.Stat(path)
	if err != nil {
		return writeTemp(path, perm, write, func(temp string) error { return rename(temp, path) })
	}
	return writeTemp(path, old.Mode().Perm(), write, func(temp string) error {
		// The umask may have taken some of the old mode.
		if err := os.Chmod(temp, old.Mode().Perm()); err != nil {
			return err
		}
		return rename(temp, path)
	})
}

// writeTemp writes a temporary file beside path, for place to rename.
func writeTemp(path string, perm fs.FileMode, write func(io.Writer) error, place func(temp string) error) (err error) {
	temp := filepath.Join(filepath.Dir(path), ".tare-"+rand.Text()+".tmp")
	defer func() {
		// The temporary file's name would only confuse.
		if cause, ok := errors.AsType[*fs.PathError](err); ok && cause.Path == temp {
			err = fmt.Errorf("write %s: %w", path, cause.Err)
		}
	}()
	file, err := os.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return err
	}
	defer os.Remove(temp)
	if err := cmp.Or(write(file), file.Sync(), file.Close()); err != nil {
		return err
	}
	return place(temp)
}

// renameToFree gives a file the first name like path that is not taken.
func renameToFree(temp, path string) (string, error) {
	extension := filepath.Ext(path)
	stem := strings.TrimSuffix(path, extension)
	for n := 2; ; n++ {
		_, err := os.Lstat(path)
		if errors.Is(err, fs.ErrNotExist) {
			return path, os.Rename(temp, path)
		}
		if err != nil {
			return "", err
		}
		path = fmt.Sprintf("%s.%d%s", stem, n, extension)
	}
}

// Resolve returns path without symbolic links. Unlike filepath.EvalSymlinks, it
// follows them to a file that does not exist yet.
func Resolve(path string) (string, error) {
	resolved, err := filepath.EvalSymlinks(path)
	if err == nil {
		return resolved, nil
	}
	if !errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("find %s: %w", path, err)
	}
	dir, name := filepath.Split(path)
	dir, err = filepath.EvalSymlinks(cmp.Or(dir, "."))
	if err != nil {
		return "", fmt.Errorf("find the folder of %s: %w", path, err)
	}
	link, err := os.Readlink(path)
	if err != nil {
		return filepath.Join(dir, name), nil
	}
	if !filepath.IsAbs(link) {
		link = dir + string(filepath.Separator) + link
	}
	return Resolve(link)
}

// descriptorPath matches the name of an open file of any process.
var descriptorPath = regexp.MustCompile(`^/(dev|proc/.+)/fd/\d+$`)

// IsStream reports whether path is something to add to, and never to replace: a
// device, a pipe, or by any name a file that this process was started with open for
// writing, such as the log that its standard output goes to.
func IsStream(path string) bool {
	info, err := os.Stat(path)
	if err != nil {
		return false
	}
	if !info.Mode().IsRegular() || descriptorPath.MatchString(path) {
		return true
	}
	file := inherited(info)
	if file != nil {
		file.Close()
	}
	return file != nil
}

// openStream prefers the descriptor that was inherited. Whoever shares that then
// writes after what is written here, and not over it.
func openStream(path string) (*os.File, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if file := inherited(info); file != nil {
		return file, nil
	}
	return os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
}
