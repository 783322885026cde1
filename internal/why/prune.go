package why

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Suffix ends the name of a folder of profiles that Prune may remove.
const Suffix = "-why"

// keptFolders is how many of those Prune leaves.
const keptFolders = 20

// Prune removes the oldest folders of profiles beside latest, which it keeps.
// Their names must sort by time.
func Prune(latest string) error {
	dir := filepath.Dir(latest)
	entries, err := os.ReadDir(dir)
	others := slices.DeleteFunc(entries, func(e fs.DirEntry) bool {
		return !e.IsDir() || !strings.HasSuffix(e.Name(), Suffix) || e.Name() == filepath.Base(latest)
	})
	for _, old := range others[:max(len(others)+1-keptFolders, 0)] {
		err = errors.Join(err, os.RemoveAll(filepath.Join(dir, old.Name())))
	}
	return err
}
