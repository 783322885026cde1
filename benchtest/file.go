package benchtest

import (
	"bufio"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/gofrs/flock"
)

const cacheVariable = "BENCHTEST_CACHE"

// File returns the path of a read-only file that holds what generate writes.
// The file is kept between runs, and generate is called only if the calling
// package has none under key. So the key must name all that the content depends
// on, as "rows-1000000-v2.csv" does. The path keeps the key's extension.
//
// If several goroutines or processes ask at once, one generates and the others
// wait. None ever sees a part of a file, even if a generator was killed. If
// generate returns an error, nothing is kept and tb fails at once.
//
// Files are in the folder that BENCHTEST_CACHE names, or else in tare-benchtest
// within [os.UserCacheDir]. They stay until you delete them.
func File(tb testing.TB, key string, generate func(w io.Writer) error) string {
	tb.Helper()
	path, err := cachePath(callingPackage(), key)
	if err == nil {
		err = ensure(path, generate)
	}
	if err != nil {
		tb.Fatalf("benchtest.File %q: %v", key, err)
	}
	return path
}

// callingPackage returns the import path of the package that called File. Unlike
// its folder, that is the same in every checkout.
func callingPackage() string {
	pcs := make([]uintptr, 1)
	frame, _ := runtime.CallersFrames(pcs[:runtime.Callers(3, pcs)]).Next()
	// The name is like example.com/m/p_test.(*T).Method[...].func1.
	name, _, _ := strings.Cut(frame.Function, "[")
	slash := strings.LastIndex(name, "/") + 1
	last, _, _ := strings.Cut(name[slash:], ".")
	return name[:slash] + strings.TrimSuffix(last, "_test")
}

func cachePath(pkg, key string) (string, error) {
	dir := os.Getenv(cacheVariable)
	if dir == "" {
		user, err := os.UserCacheDir()
		if err != nil {
			return "", unusable(err)
		}
		dir = filepath.Join(user, "tare-benchtest")
	}
	// The hash tells files apart. The rest is for people, in letters that every system allows.
	legible := strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '.' || r == '-' {
			return r
		}
		return '_'
	}, key)
	sum := sha256.Sum256([]byte(pkg + "\x00" + key))
	return filepath.Abs(filepath.Join(dir, fmt.Sprintf("%x-%s", sum[:12], strings.TrimRight(legible[max(len(legible)-80, 0):], "."))))
}

// ensure makes the file at path, unless it exists.
func ensure(path string, generate func(io.Writer) error) error {
	if _, err := os.Stat(path); err == nil {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return unusable(err)
	}
	// The kernel frees the lock of a generator that dies.
	lock := flock.New(path+".lock", flock.SetPermissions(0o666))
	if err := lock.Lock(); err != nil {
		return unusable(err)
	}
	defer lock.Close()
	if _, err := os.Stat(path); err == nil {
		return nil
	}

	// The name is fixed so that a killed generator's file does not stay for good.
	partial := path + ".partial"
	os.Remove(partial)
	file, err := os.OpenFile(partial, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o444)
	if err != nil {
		return unusable(err)
	}
	// These also run if generate panics, or ends its test.
	defer os.Remove(partial)
	defer file.Close()
	w := bufio.NewWriterSize(file, 1<<16)
	if err := generate(w); err != nil {
		return err
	}
	// Flush also reports a failed write that generate took no notice of.
	err = errors.Join(w.Flush(), file.Sync(), file.Close())
	if err == nil {
		err = os.Rename(partial, path)
	}
	return unusable(err)
}

func unusable(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w; set %s to a folder with room that you can write to", err, cacheVariable)
}
