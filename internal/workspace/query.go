package workspace

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tare/tare/internal/sys/fspath"
	"github.com/tare/tare/internal/workspace/checkout"
)

// A query is some package patterns, and the folder in which they have their meaning.
type query struct {
	dir      string
	patterns []string
}

// queries turns the user's patterns, typed in userDir, into those for a side
// whose counterpart of that folder is dir. Unlike the go command, it lets a path
// lead into another module.
func queries(userDir, dir string, targets []string) []query {
	if len(targets) == 0 {
		targets = []string{"./..."}
	}
	var all []query
	add := func(dir, pattern string) {
		at := slices.IndexFunc(all, func(q query) bool { return q.dir == dir })
		if at < 0 {
			at, all = len(all), append(all, query{dir: dir})
		}
		all[at].patterns = append(all[at].patterns, pattern)
	}
	for _, target := range targets {
		path, wildcard, local := localPattern(userDir, dir, target)
		if !local {
			add(dir, target)
			continue
		}
		if _, err := os.Stat(path); err != nil {
			continue // it may exist on another side
		}
		if module := fspath.Nearest(path, "go.mod"); module != "" {
			// Paths in build flags are relative to where the user is.
			from := module
			if module == fspath.Nearest(dir, "go.mod") {
				from = dir
			}
			rel, _ := filepath.Rel(from, filepath.Join(path, wildcard))
			add(from, "./"+filepath.ToSlash(rel))
		} else if wildcard != "" {
			for _, module := range modulesBelow(path) {
				add(module, "./...")
			}
		}
	}
	return all
}

// localPattern splits a pattern that is a path into a folder on the side and
// the part from its first wildcard on.
func localPattern(userDir, dir, target string) (path, wildcard string, local bool) {
	if filepath.IsAbs(target) {
		if rel, err := filepath.Rel(userDir, target); err == nil {
			target = "./" + rel
		}
	}
	parts := fspath.Names(target)
	fixed := slices.IndexFunc(parts, func(part string) bool { return strings.Contains(part, "...") })
	if fixed < 0 {
		fixed = len(parts)
	}
	return filepath.Join(dir, filepath.Join(parts[:fixed]...)), filepath.Join(parts[fixed:]...), parts[0] == "." || parts[0] == ".."
}

// modulesBelow returns the outermost modules beneath dir.
func modulesBelow(dir string) []string {
	var modules []string
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || !entry.IsDir() || path == dir:
			return nil
		case checkout.HoldsNoPackages(entry.Name()):
			return filepath.SkipDir
		case fspath.IsFile(filepath.Join(path, "go.mod")):
			modules = append(modules, path)
			return filepath.SkipDir
		}
		return nil
	})
	return modules
}
