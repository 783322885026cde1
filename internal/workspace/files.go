package workspace

import (
	"bytes"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// stamps describe the files of a tree, by relative path, well enough to see them written.
type stamps map[string]stamp

type stamp struct {
	size     int64
	modified int64
	link     bool
}

// stampFiles describes the files and links beneath root, git's own aside.
func stampFiles(root string) stamps {
	all := make(stamps)
	_ = fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case entry.IsDir() && entry.Name() == ".git":
			return fs.SkipDir
		case !entry.IsDir():
			if info, err := entry.Info(); err == nil {
				link := entry.Type()&fs.ModeSymlink != 0
				all[filepath.FromSlash(name)] = stamp{info.Size(), info.ModTime().UnixNano(), link}
			}
		}
		return nil
	})
	return all
}

// changedSince returns the files that are new, or have been written.
func (now stamps) changedSince(before stamps) map[string]bool {
	changed := make(map[string]bool)
	for file, s := range now {
		if old, ok := before[file]; !ok || old != s {
			changed[file] = true
		}
	}
	return changed
}

// largeFile is the size from which files of one size and time are taken to be the same, unread.
// Copies of the user's ignored data keep its time, and may be too large to read. Files that
// were written for this run can share a time only where the clock counts whole seconds.
const largeFile = 1 << 20

// differingFiles returns the relative paths at which two trees differ, sorted. Either may
// be missing. If among is not nil, only the files that it accepts are compared.
func differingFiles(a, b string, among func(file string) bool) (files []string) {
	ours, theirs := stampFiles(a), stampFiles(b)
	all := maps.Clone(ours)
	maps.Copy(all, theirs)
	for _, file := range slices.Sorted(maps.Keys(all)) {
		s, inOurs := ours[file]
		t, inTheirs := theirs[file]
		same := inOurs && inTheirs && s.link == t.link && s.size == t.size
		switch {
		case among != nil && !among(file):
			continue
		case !same:
		case s.link:
			first, _ := os.Readlink(filepath.Join(a, file))
			second, _ := os.Readlink(filepath.Join(b, file))
			same = first == second
		case s != t || s.size < largeFile || s.modified%int64(time.Second) == 0:
			same = sameFile(filepath.Join(a, file), filepath.Join(b, file))
		}
		if !same {
			files = append(files, file)
		}
	}
	return files
}

// differences returns the relative paths at which the copy of any head differs from the base's.
func (w *Workspace) differences() (files []string) {
	for _, s := range w.Sides[1:] {
		if s.root != "" {
			files = append(files, differingFiles(w.Sides[0].root, s.root, nil)...)
		}
	}
	return files
}

func sameFile(a, b string) bool {
	first, errA := os.ReadFile(a)
	second, errB := os.ReadFile(b)
	return errA == nil && errB == nil && bytes.Equal(first, second)
}
