package checkout

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/tare/tare/internal/sys/fspath"
)

// vendorFits reports whether path, which is all or part of the user's vendor
// folder, can serve this revision.
func (b *builder) vendorFits(vendor, path string) bool {
	mod := filepath.Join(filepath.Dir(vendor), "go.mod")
	list := filepath.Join(vendor, "modules.txt")
	if !b.ignored[vendor] && !b.ignored[list] {
		// A stray file in a tracked vendor folder must not conjure up another.
		return fspath.Exists(b.copyOf(filepath.Dir(path)))
	}
	if fspath.Exists(b.copyOf(list)) {
		return false // the revision has its own
	}
	same := func(verb string) bool { return slices.Equal(arguments(mod, verb), arguments(b.copyOf(mod), verb)) }
	fits := same("require") && same("replace") && listsRequirements(list, mod)
	// A workspace's folder serves many go.mod files, and holds what they replace.
	shared := fspath.IsFile(filepath.Join(filepath.Dir(vendor), "go.work"))
	once := path == vendor || path == list
	if once && (!fits || shared || b.replacesFromRepository(mod)) {
		b.tree.Vendors = append(b.tree.Vendors, filepath.FromSlash(b.display(filepath.Dir(vendor))))
	}
	return fits
}

// listsRequirements reports whether a modules.txt has every version that a go.mod
// requires. It does not if go.mod was edited after go mod vendor.
func listsRequirements(list, mod string) bool {
	text, err := os.ReadFile(list)
	if err != nil {
		return true
	}
	listed := make(map[string]bool)
	for line := range strings.Lines(string(text)) {
		words := strings.Fields(line)
		if len(words) >= 3 && words[0] == "#" {
			listed[words[1]+" "+words[2]] = true
		}
	}
	return !slices.ContainsFunc(arguments(mod, "require"), func(requirement string) bool {
		return !listed[strings.ReplaceAll(requirement, `"`, "")]
	})
}

// replacesFromRepository reports whether the go.mod file at path replaces a
// module with a folder in the repository.
func (b *builder) replacesFromRepository(path string) bool {
	f := parseDirectives(path)
	return f != nil && slices.ContainsFunc(directives(f, "replace"), func(line *modfile.Line) bool {
		ref := folderOf("replace", line)
		return ref != "" && fspath.Within(b.root, b.follow(filepath.Dir(path), ref))
	})
}

// arguments returns what follows verb in each of its directives in a go.mod file, sorted.
func arguments(path, verb string) (all []string) {
	if f := parseDirectives(path); f != nil {
		for _, line := range directives(f, verb) {
			all = append(all, strings.TrimPrefix(strings.Join(line.Token, " "), verb+" "))
		}
	}
	slices.Sort(all)
	return all
}
