package observe

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
)

var unsafeInName = regexp.MustCompile(`[^\pL\pN=.-]+`)

// save copies a recording into dir, under a name that is not yet taken. The copy
// streams, since a trace may be larger than memory, and is whole or absent.
func save(recording, dir, name string) (string, error) {
	in, err := os.Open(recording)
	if err != nil {
		return "", err
	}
	defer in.Close()
	out, err := os.CreateTemp(dir, ".tare-*")
	if err != nil {
		return "", err
	}
	defer os.Remove(out.Name())
	_, err = io.Copy(out, in)
	if err := cmp.Or(err, out.Chmod(0o644), out.Close()); err != nil {
		return "", err
	}
	stem := filepath.Join(dir, fmt.Sprintf("%.60s", unsafeInName.ReplaceAllString(name, "_")))
	for n, path := 2, stem+".trace"; ; n, path = n+1, fmt.Sprintf("%s.%d.trace", stem, n) {
		if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
			return path, os.Rename(out.Name(), path)
		} else if err != nil {
			return "", err
		}
	}
}
