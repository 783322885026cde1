package checkout

import (
	"os"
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
	fits := slices.Equal(dependencies(mod), dependencies(s.copyOf(mod))) && listsRequirements(list, mod)
	// A workspace's folder serves many go.mod files, and holds what they replace.
	shared := isFile(filepath.Join(filepath.Dir(vendor), "go.work"))
	once := path == vendor || path == list
	if once && (!fits || shared || s.replacesFromRepository(mod)) {
		s.tree.Vendors = append(s.tree.Vendors, filepath.FromSlash(s.display(filepath.Dir(vendor))))
	}
	return fits
}

// listsRequirements reports whether a modules.txt has every version that a go.mod
// requires. It does not if go.mod was edited after go mod vendor.
func listsRequirements(list, mod string) bool {
	text, err := os.ReadFile(list)
	f := parseDirectives(mod)
	if err != nil || f == nil {
		return true
	}
	listed := make(map[string]bool)
	for line := range strings.Lines(string(text)) {
		words := strings.Fields(line)
		if len(words) >= 3 && words[0] == "#" {
			listed[words[1]+" "+words[2]] = true
		}
	}
	return !slices.ContainsFunc(directives(f, "require"), func(line *modfile.Line) bool {
		requirement := strings.TrimPrefix(strings.Join(line.Token, " "), "require ")
		return !listed[strings.ReplaceAll(requirement, `"`, "")]
	})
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
