package settings

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// A Kernel is the files through which settings are read and changed. Names are
// as in io/fs, such as sys/devices/system/cpu/smt/control.
type Kernel interface {
	fs.FS
	// Write writes to a file that exists.
	Write(name, value string) error
	Mkdir(name string) error
	Rmdir(name string) error
}

// A Machine is a kernel's settings, with the journal of changes to them.
type Machine struct {
	Kernel Kernel
	// Journal is a folder that only root can write to.
	Journal string
	// Patience is how long a write may take to show. The kernel applies new
	// limits to the frequency in the background.
	Patience time.Duration
}

// At returns the machine whose /sys, /proc and /run are beneath root.
func At(root string) Machine {
	return Machine{Kernel: folder{os.DirFS(root), root}, Journal: filepath.Join(root, "run", "tare"), Patience: 200 * time.Millisecond}
}

type folder struct {
	fs.FS
	root string
}

func (f folder) Mkdir(name string) error { return os.Mkdir(filepath.Join(f.root, name), 0o755) }
func (f folder) Rmdir(name string) error { return os.Remove(filepath.Join(f.root, name)) }

func (f folder) Write(name, value string) error {
	file, err := os.OpenFile(filepath.Join(f.root, name), os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	n, err := file.WriteString(value + "\n")
	// This matters only to a tree of ordinary files. Truncating first would
	// leave one of those empty for a moment, as the kernel's never are.
	if err == nil {
		_ = file.Truncate(int64(n))
	}
	return errors.Join(err, file.Close())
}

func (m Machine) read(name string) (string, error) {
	data, err := fs.ReadFile(m.Kernel, name)
	return strings.TrimSpace(string(data)), describe("read", name, err)
}

func (m Machine) write(name, value string) error {
	return describe("write "+value+" to", name, m.Kernel.Write(name, value))
}

// set writes a value and reads it back.
func (m Machine) set(name, value string) error {
	if err := m.write(name, value); err != nil {
		return err
	}
	return m.expect(name, value, nil)
}

// expect reads a file until it shows want, or else what near accepts.
func (m Machine) expect(name, want string, near func(got string) bool) error {
	const tries = 20
	for try := 0; ; try++ {
		got, err := m.read(name)
		switch {
		case err != nil:
			return err
		case got == want || near != nil && near(got):
			return nil
		case try == tries:
			return fmt.Errorf("/%s reads %q where %s was expected", name, got, want)
		}
		time.Sleep(m.Patience / tries)
	}
}

// describe words an error with the name that the kernel gives the file.
func describe(action, name string, err error) error {
	if err == nil {
		return nil
	}
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	return fmt.Errorf("%s /%s: %w", action, name, err)
}
