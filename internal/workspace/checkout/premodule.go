package checkout

import (
	"os"
	"path/filepath"

	"golang.org/x/mod/modfile"

	"github.com/tare/tare/internal/sys/fspath"
)

// supplyModule gives a revision from before the code in dir was a module the
// go.mod and go.sum that the user has for it now.
func (b *builder) supplyModule(dir string) error {
	if found := b.nearest(dir, "go.mod"); found != "" && fspath.Within(b.root, found) {
		return nil
	}
	if module := fspath.Nearest(dir, "go.mod"); module != "" && fspath.Within(b.root, module) {
		return b.lendModule(module)
	}
	return nil
}

// lendModule copies the user's go.mod and go.sum in dir, and those of the
// modules in the repository that it names as replacements.
func (b *builder) lendModule(dir string) error {
	path := filepath.Join(dir, "go.mod")
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := b.write(path, data); err != nil {
		return err
	}
	if err := b.copyFile(filepath.Join(dir, "go.sum")); err != nil {
		return err
	}
	b.note("this revision has no %s, so it is built with your current one", b.display(path))

	// The go command refuses a vendor folder made by an older tool.
	vendor := filepath.Join(dir, "vendor")
	if fspath.IsFolder(b.copyOf(vendor)) && !fspath.IsFile(filepath.Join(b.copyOf(vendor), "modules.txt")) {
		b.note("its %s folder predates modules and is not used", b.display(vendor))
		if err := os.RemoveAll(b.copyOf(vendor)); err != nil {
			return err
		}
	}

	f, err := modfile.Parse(path, data, nil)
	if err != nil {
		return nil // for the go command to report
	}
	var absent []*modfile.Replace
	for _, r := range f.Replace {
		target := b.follow(dir, r.New.Path)
		mod := filepath.Join(target, "go.mod")
		switch {
		case r.New.Version != "", !fspath.Within(b.root, target), fspath.IsFile(b.copyOf(mod)):
		case fspath.IsFolder(b.copyOf(target)) && fspath.IsFile(mod):
			if err := b.lendModule(target); err != nil {
				return err
			}
		default:
			absent = append(absent, r)
		}
	}
	if len(absent) == 0 {
		return nil
	}
	for _, r := range absent {
		old := r.Old
		f.DropRequire(old.Path)
		f.DropReplace(old.Path, old.Version)
	}
	f.Cleanup()
	return b.write(path, modfile.Format(f.Syntax))
}
