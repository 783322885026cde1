package checkout

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// survey walks the copy of the repository. It corrects the symbolic links, and
// returns the folders that hold a module, other than test data.
func (b *builder) survey(ctx context.Context) (modules []string, err error) {
	top := b.copyOf(b.root)
	err = filepath.WalkDir(top, func(copied string, d fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		rel := copied[len(top):]
		path := filepath.Join(b.root, rel)
		if d.Name() == "go.mod" && !slices.ContainsFunc(strings.Split(rel, string(filepath.Separator)), holdsNoPackages) {
			modules = append(modules, filepath.Dir(path))
		}
		if d.Type()&fs.ModeSymlink != 0 {
			return b.correctLink(path)
		}
		return ctx.Err()
	})
	return modules, err
}

// correctLink makes the copied link at path lead into the copy if it led into
// the repository, and otherwise to where it led.
func (b *builder) correctLink(path string) error {
	copied := b.copyOf(path)
	ref, err := os.Readlink(copied)
	if err != nil || ref == path { // a stand-in for something too large to copy
		return err
	}
	rel, err := filepath.Rel(b.root, filepath.Dir(path))
	if err != nil {
		return err
	}
	if !filepath.IsAbs(ref) && filepath.IsLocal(filepath.Join(rel, ref)) {
		return nil // it never leaves the repository
	}
	if err := os.Remove(copied); err != nil {
		return err
	}
	// The kernel, unlike the go command, resolves ".." in the physical folder.
	target := b.follow(filepath.Join(b.physical, rel), ref)
	return os.Symlink(b.source(target), copied)
}

// linkOutside makes everything in b.outside visible in the copy.
func (b *builder) linkOutside(ctx context.Context) error {
	slices.Sort(b.outside) // a folder before what it holds
	for _, path := range slices.Compact(b.outside) {
		if err := b.expose(ctx, path); err != nil {
			return err
		}
	}
	return nil
}

// expose makes path, which is outside the repository, visible in the copy: by
// one link if it can, and piece by piece if the copy already has a folder
// there, as it does for a module that encloses the repository.
func (b *builder) expose(ctx context.Context, path string) error {
	dst := b.copyOf(path)
	info, err := os.Stat(path)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case err != nil, path == b.root, within(b.dst, path), b.behindLink(path):
		return nil
	case isFolder(dst):
		files, err := os.ReadDir(path)
		if err != nil {
			return err
		}
		for _, file := range files {
			if strings.HasPrefix(file.Name(), ".") {
				continue
			}
			if err := b.expose(ctx, filepath.Join(path, file.Name())); err != nil {
				return err
			}
		}
		return nil
	case exists(dst):
		return nil
	case info.Mode().IsRegular() && (info.Size() <= smallFile || isSource(path)):
		if err := b.copyFile(path); !os.IsPermission(err) {
			return err
		}
	}
	return b.link(path, b.source(b.canonical(path)))
}

// behindLink reports whether the copy has a link or a file in place of one of
// the parents of path.
func (l layout) behindLink(path string) bool {
	for dir := range upward(filepath.Dir(path)) {
		if dst := l.copyOf(dir); dst != l.dst && exists(dst) && !isFolder(dst) {
			return true
		}
	}
	return false
}
