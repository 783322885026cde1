package gotest

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"regexp"
)

// An overlay is the content of files, by the path where the go command sees them.
type overlay map[string][]byte

// add lays the named files of the hook over the package in dir.
func (o overlay) add(dir string, names ...string) error {
	for _, name := range names {
		data, err := hookFiles.ReadFile("hook/" + name)
		if err != nil {
			return err
		}
		o[filepath.Join(dir, "tare_"+name)] = bytes.TrimPrefix(data, []byte("//go:build ignore"))
	}
	return nil
}

// A patch replaces the matches of a regular expression, of which there must be
// count. It moves no line.
type patch struct {
	pattern, replacement string
	count                int
}

// errNewGo means that a patch does not fit. That costs speed, not truth: tare
// then does without it.
var errNewGo = errors.New("its source is not one that this tare knows")

// patch lays a patched copy over the file at path.
func (o overlay) patch(path string, patches []patch) error {
	source, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	for _, p := range patches {
		pattern := regexp.MustCompile(p.pattern)
		if len(pattern.FindAll(source, -1)) != p.count {
			return errNewGo
		}
		source = pattern.ReplaceAll(source, []byte(p.replacement))
	}
	o[path] = source
	return nil
}

// write stores the files in a new folder in scratch, and returns the one to give to -overlay.
func (o overlay) write(scratch string) (string, error) {
	dir, err := os.MkdirTemp(scratch, "hook")
	if err != nil {
		return "", err
	}
	replace := make(map[string]string)
	for path, data := range o {
		replace[path] = filepath.Join(dir, filepath.Base(path))
		if err := os.WriteFile(replace[path], data, 0o644); err != nil {
			return "", err
		}
	}
	index, err := json.Marshal(map[string]any{"Replace": replace})
	if err != nil {
		return "", err
	}
	path := filepath.Join(dir, "overlay.json")
	return path, os.WriteFile(path, index, 0o644)
}

// overlayRoot returns a GOROOT that overlays can be laid on, and has g use it.
func (g *Go) overlayRoot() (string, error) {
	goroot := g.vars["GOROOT"]
	if below, err := filepath.Rel(g.vars["GOMODCACHE"], goroot); err != nil || !filepath.IsLocal(below) {
		return goroot, nil
	}
	// The go command refuses an overlay in the module cache, where it
	// keeps downloaded toolchains, but not on a link to the same place.
	link := filepath.Join(g.Scratch, filepath.Base(goroot))
	if err := os.Symlink(goroot, link); err != nil && !errors.Is(err, os.ErrExist) {
		return "", err
	}
	g.program = filepath.Join(link, "bin", "go")
	g.rootEnv = []string{"GOROOT=" + link, "GOTOOLCHAIN=local"}
	return link, nil
}
