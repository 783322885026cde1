package why

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tare/tare/internal/experiment"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/sys/atomicfile"
)

// listName is the file that lists the profiles of a folder that can be made again. Prune
// removes nothing that is not in such a list.
const listName = ".reproducible"

// keptFolders is how many folders of those profiles Prune leaves.
const keptFolders = 20

// reproducible reports whether a run's profiles can be made again from commits alone.
// The input of a whole program, or of a benchmark that takes arguments, may be gone by then.
func (j *job) reproducible() bool {
	uncommitted := func(s result.Side) bool { return s.Commit == "" || s.Dirty }
	program := func(t *experiment.Target) bool { return t.Program }
	return len(j.Selection.Args) == 0 && !slices.ContainsFunc(j.workspace.Run.Sides, uncommitted) &&
		!slices.ContainsFunc(j.targets, program)
}

// Prune lists the profiles that r saved, if they can be made again, and removes the
// oldest such profiles from the folders beside theirs. The names of the folders must
// sort by time.
func Prune(r *Report) error {
	if !r.reproducible {
		return nil
	}
	var list strings.Builder
	for _, s := range r.Subjects {
		for _, file := range s.Files {
			list.WriteString(filepath.Base(file) + "\n")
		}
	}
	if err := atomicfile.Write(filepath.Join(r.Saved, listName), []byte(list.String())); err != nil {
		return err
	}
	dir := filepath.Dir(r.Saved)
	entries, err := os.ReadDir(dir)
	others := slices.DeleteFunc(entries, func(e fs.DirEntry) bool {
		_, unlisted := os.Stat(filepath.Join(dir, e.Name(), listName))
		return !e.IsDir() || unlisted != nil || e.Name() == filepath.Base(r.Saved)
	})
	for _, old := range others[:max(len(others)+1-keptFolders, 0)] {
		err = errors.Join(err, removeListed(filepath.Join(dir, old.Name())))
	}
	return err
}

// removeListed removes the listed profiles of a folder, and the folder if that empties it.
func removeListed(dir string) error {
	list, err := os.ReadFile(filepath.Join(dir, listName))
	if err != nil {
		return err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	listed := append(strings.Fields(string(list)), listName)
	left := len(entries)
	for _, e := range entries {
		if slices.Contains(listed, e.Name()) {
			err = errors.Join(err, os.Remove(filepath.Join(dir, e.Name())))
			left--
		}
	}
	if err != nil || left > 0 {
		return err
	}
	return os.Remove(dir)
}
