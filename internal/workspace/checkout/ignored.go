package checkout

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tare/tare/internal/git"
	"github.com/tare/tare/internal/gosource"
	"github.com/tare/tare/internal/sys/fspath"
)

// searchLimit is how many entries of a folder are looked through for Go files.
const searchLimit = 20000

// supplyIgnored adds the ignored files and folders, given relative to the
// root, wherever the revision has nothing of the same name.
func (b *builder) supplyIgnored(ctx context.Context, ignored []string) error {
	b.ignored = make(map[string]bool)
	var paths []string
	for _, rel := range ignored {
		path := filepath.Join(b.root, rel)
		b.ignored[path] = true
		paths = append(paths, path)
	}
	// Decide first: supplying one file may create the folder of the next.
	paths = slices.DeleteFunc(paths, func(path string) bool { return !b.belongs(path) })
	for _, path := range paths {
		if err := b.supply(ctx, path, b.tree.GOROOT && b.isToolchain(path)); err != nil {
			return err
		}
	}
	return nil
}

// belongs reports whether an ignored path has a place in this revision.
func (b *builder) belongs(path string) bool {
	dir := filepath.Dir(path)
	switch {
	case b.behindLink(path):
		return false
	case filepath.Ext(path) == ".go" && !fspath.Exists(b.copyOf(dir)):
		// Generated files alone would make a broken package of one that this
		// revision does not have.
		return !slices.ContainsFunc(gosource.Files(dir), func(file string) bool { return !b.ignored[file] })
	}
	for vendor := range fspath.Upward(path) {
		if vendor == b.root {
			break
		}
		if isVendor(vendor) {
			return b.vendorFits(vendor, path)
		}
	}
	return true
}

// supply copies what the go command may read at path, whatever its size, and has
// the rest wait for room. If whole is set, it copies everything.
func (b *builder) supply(ctx context.Context, path string, whole bool) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	dst := b.copyOf(path)
	info, err := os.Lstat(path)
	if err != nil || filepath.Base(path) == ".git" || fspath.Exists(dst) && !(info.IsDir() && fspath.IsFolder(dst)) {
		return nil
	}
	embedded, holdsEmbedded := b.embeds.covers(path)
	whole = whole || embedded

	switch {
	case info.Mode()&fs.ModeSymlink != 0:
		err = b.copyLink(ctx, path, whole)
		b.borrow(path, embedded)
	case info.Mode().IsRegular() && (whole || IsSource(path)):
		err = b.copyFile(path)
		b.borrow(path, embedded)
	case info.Mode().IsRegular():
		b.waiting = append(b.waiting, path)
	case !info.IsDir(), fspath.Within(fspath.Resolve(b.dst), fspath.Resolve(path)):
		// A socket or the like, or the copy itself.
	case fspath.Within(fspath.Resolve(path), fspath.Resolve(b.dst)) && !fspath.Exists(dst):
		// The folder that the copies are made in.
	case whole, isVendor(path):
		err = b.supplyFolder(ctx, path, true)
	case holdsEmbedded, fspath.Exists(dst), fspath.Within(path, b.workDir), holdsPackage(path):
		err = b.supplyFolder(ctx, path, false)
	default:
		b.waiting = append(b.waiting, path)
	}
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, fs.ErrNotExist) {
		return nil // a build in place could not read it either
	}
	return err
}

func (b *builder) supplyFolder(ctx context.Context, dir string, whole bool) error {
	files, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	if err := b.makeFolder(dir); err != nil {
		return err
	}
	// A folder that encloses the repository, such as a home folder, has others' settings.
	encloses := fspath.Within(dir, b.root)
	for _, file := range files {
		path := filepath.Join(dir, file.Name())
		if path == b.root || encloses && strings.HasPrefix(file.Name(), ".") {
			continue
		}
		if err := b.supply(ctx, path, whole); err != nil {
			return err
		}
	}
	return nil
}

// borrow records a file that was supplied, if a build might use it or have made it.
func (b *builder) borrow(path string, embedded bool) {
	if !fspath.Within(b.root, path) || git.IsLitter(filepath.Base(path)) {
		return
	}
	for dir := range fspath.Upward(filepath.Dir(path)) {
		if dir == b.root {
			break
		}
		if isVendor(dir) || !embedded && filepath.Base(dir) == "node_modules" {
			return
		}
	}
	rel := filepath.FromSlash(b.display(path))
	if embedded || IsCompiled(path) || IsLibrary(path) {
		b.tree.Borrowed = append(b.tree.Borrowed, rel)
	} else if _, err := exec.LookPath(path); err == nil {
		b.tree.Programs = append(b.tree.Programs, rel)
	}
}

func isVendor(dir string) bool {
	return filepath.Base(dir) == "vendor" && fspath.IsFile(filepath.Join(dir, "modules.txt"))
}

// holdsPackage reports whether there seems to be a Go package in or beneath dir.
func holdsPackage(dir string) (found bool) {
	seen := 0
	filepath.WalkDir(dir, func(_ string, d fs.DirEntry, err error) error {
		if err != nil {
			return nil
		}
		if d.IsDir() && holdsNoOwnPackages(d.Name()) {
			return filepath.SkipDir
		}
		found = !d.IsDir() && filepath.Ext(d.Name()) == ".go"
		seen++
		if found || seen > searchLimit {
			return filepath.SkipAll
		}
		return nil
	})
	return found
}

// holdsNoOwnPackages is HoldsNoPackages, and true too of a module cache's folders.
func holdsNoOwnPackages(name string) bool {
	return HoldsNoPackages(name) || strings.Contains(name, "@")
}
