package checkout

import (
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
)

// vendorFits reports whether path, which is all or part of the user's vendor
// folder, can serve this revision.
func (s *supplier) vendorFits(vendor, path string) bool {
	mod := filepath.Join(filepath.Dir(vendor), "go.mod")
	list := filepath.Join(vendor, "modules.txt")
	if !s.ignored[vendor] && !s.ignored[list] {
		// A stray file in a tracked vendor folder must not conjure up another.
		return exists(s.copyOf(filepath.Dir(path)))
	}
	if exists(s.copyOf(list)) {
		return false // the revision has its own
	}
	fits := slices.Equal(dependencies(mod), dependencies(s.copyOf(mod)))
	switch {
	case path != vendor && path != list: // one note for the folder is enough
	case !fits:
		s.note("your ignored %s folder was made for other requirements than this revision's, so the module cache is used instead", s.display(vendor))
	case s.replacesFromRepository(mod):
		s.note("your ignored %s folder holds a copy of code from this repository, so changes to that code are not measured; build with -mod=mod to include them", s.display(vendor))
	}
	return fits
}

// replacesFromRepository reports whether the go.mod file at path replaces a
// module with a folder in the repository.
func (s *supplier) replacesFromRepository(path string) bool {
	f := parseDirectives(path)
	return f != nil && slices.ContainsFunc(directives(f, "replace"), func(line *modfile.Line) bool {
		ref := folderOf("replace", line)
		return ref != "" && within(s.root, s.follow(filepath.Dir(path), ref))
	})
}

// dependencies returns the require and replace directives of a go.mod file.
func dependencies(path string) []string {
	f := parseDirectives(path)
	if f == nil {
		return nil
	}
	var deps []string
	for _, verb := range []string{"require", "replace"} {
		for _, line := range directives(f, verb) {
			deps = append(deps, strings.TrimPrefix(strings.Join(line.Token, " "), verb+" "))
		}
	}
	slices.Sort(deps)
	return deps
}
