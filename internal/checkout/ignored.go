package checkout

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Ignored files that the go command reads are copied whatever their size.
// Others are copied within these limits, and linked beyond them.
const (
	smallFile   = 1 << 20  // bytes in a file
	smallFolder = 8 << 20  // bytes in a folder
	copyBudget  = 64 << 20 // bytes in all
	minFileCost = 8 << 10  // bytes that a file counts as, which bounds their number

	searchLimit = 20000 // entries of a folder to look through for Go files
)

// A supplier adds the user's ignored files to the copy.
type supplier struct {
	*builder
	ignored map[string]bool
	embeds  embedIndex
	budget  int64
}

// supplyIgnored adds the ignored files and folders, given relative to the
// root, wherever the revision has nothing of the same name.
func (b *builder) supplyIgnored(ctx context.Context, ignored []string) error {
	s := &supplier{builder: b, ignored: map[string]bool{}, embeds: embedIndex{layout: b.layout}, budget: copyBudget}
	for _, rel := range ignored {
		s.ignored[filepath.Join(b.root, rel)] = true
	}
	// Decide first: supplying one file may create the folder of the next.
	var paths []string
	for _, rel := range ignored {
		if path := filepath.Join(b.root, rel); s.belongs(path) {
			paths = append(paths, path)
		}
	}
	for _, path := range paths {
		if err := s.supply(ctx, path, false); err != nil {
			return err
		}
	}
	return nil
}

// belongs reports whether an ignored path has a place in this revision.
func (s *supplier) belongs(path string) bool {
	dir := filepath.Dir(path)
	switch {
	case s.behindLink(path):
		return false
	case filepath.Ext(path) == ".go" && !exists(s.copyOf(dir)):
		// Generated files alone would make a broken package of one that this
		// revision does not have.
		files, _ := os.ReadDir(dir)
		return !slices.ContainsFunc(files, func(f fs.DirEntry) bool {
			return filepath.Ext(f.Name()) == ".go" && !s.ignored[filepath.Join(dir, f.Name())]
		})
	}
	for vendor := range upward(path) {
		if vendor == s.root {
			break
		}
		if filepath.Base(vendor) == "vendor" && isFile(filepath.Join(vendor, "modules.txt")) {
			return s.vendorFits(vendor, path)
		}
	}
	return true
}

// supply copies or links path. If needed is set, nothing in it is linked.
func (s *supplier) supply(ctx context.Context, path string, needed bool) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	dst := s.copyOf(path)
	info, err := os.Lstat(path)
	if err != nil || filepath.Base(path) == ".git" || exists(dst) && !(info.IsDir() && isFolder(dst)) {
		return nil
	}
	embedded, holdsEmbedded := s.embeds.covers(path)
	needed = needed || embedded

	switch {
	case info.Mode()&fs.ModeSymlink != 0:
		var target string
		if target, err = os.Readlink(path); err == nil {
			err = s.link(path, target)
		}
	case info.Mode().IsRegular():
		if needed || isSource(path) || info.Size() <= smallFile && s.spend(info.Size()) {
			err = s.copyFile(path)
		} else {
			err = s.link(path, path)
		}
	case !info.IsDir(), within(resolve(path), resolve(s.dst)):
		// A socket or the like, or the folder that the copy is being made in.
	case needed, isFile(filepath.Join(path, "modules.txt")) && info.Name() == "vendor":
		err = s.supplyFolder(ctx, path, true)
	case holdsEmbedded, exists(dst), within(path, s.workDir), s.isSmall(path), holdsPackage(path):
		err = s.supplyFolder(ctx, path, false)
	default:
		err = s.link(path, path)
	}
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, fs.ErrNotExist) {
		return nil // a build in place could not read it either
	}
	return err
}

func (s *supplier) supplyFolder(ctx context.Context, dir string, needed bool) error {
	files, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	if err := s.makeFolder(dir); err != nil {
		return err
	}
	for _, file := range files {
		if err := s.supply(ctx, filepath.Join(dir, file.Name()), needed); err != nil {
			return err
		}
	}
	return nil
}

// spend charges a file to the budget, if there is enough left.
func (s *supplier) spend(size int64) bool {
	cost := max(size, minFileCost)
	if cost > s.budget {
		return false
	}
	s.budget -= cost
	return true
}

// isSmall reports whether all of dir is cheap to copy.
func (s *supplier) isSmall(dir string) bool {
	if filepath.Base(dir) == "node_modules" {
		return false
	}
	left := min(smallFolder, s.budget)
	filepath.WalkDir(dir, func(_ string, d fs.DirEntry, err error) error {
		if err != nil {
			return nil
		}
		if info, err := d.Info(); err == nil {
			left -= max(info.Size(), minFileCost)
		}
		if left < 0 {
			return filepath.SkipAll
		}
		return nil
	})
	return left >= 0
}

// holdsPackage reports whether there seems to be a Go package in or beneath
// dir. Such a folder cannot be linked: "./..." does not follow links.
func holdsPackage(dir string) (found bool) {
	seen := 0
	filepath.WalkDir(dir, func(_ string, d fs.DirEntry, err error) error {
		if err != nil {
			return nil
		}
		if d.IsDir() && holdsNoPackages(d.Name()) {
			return filepath.SkipDir
		}
		found = !d.IsDir() && filepath.Ext(d.Name()) == ".go"
		if seen++; found || seen > searchLimit {
			return filepath.SkipAll
		}
		return nil
	})
	return found
}

// holdsNoPackages reports whether a folder called name is one that "./..."
// passes over, or holds other people's code: npm's, or a module cache's.
func holdsNoPackages(name string) bool {
	return name == "testdata" || name == "vendor" || name == "node_modules" ||
		strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_") || strings.Contains(name, "@")
}

// isSource reports whether the go command may read path as part of a build.
func isSource(path string) bool {
	switch filepath.Ext(path) {
	case ".go", ".s", ".S", ".c", ".h", ".cc", ".cpp", ".cxx", ".hh", ".hpp", ".m", ".syso", ".pgo", ".mod", ".sum", ".work":
		return true
	}
	return false
}
