package saved

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/store/shard"
)

// Gather returns the paths of the runs that a user means: each name is as for
// find, or is a folder, which stands for every run in it and beneath it.
func Gather(dir string, names []string) (paths []string, err error) {
	for _, name := range names {
		if info, err := os.Stat(name); err != nil || !info.IsDir() {
			path, err := find(dir, name)
			if err != nil {
				return nil, err
			}
			paths = append(paths, path)
			continue
		}
		before := len(paths)
		err := fs.WalkDir(os.DirFS(name), ".", func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() && strings.HasSuffix(path, Extension) && !strings.HasPrefix(entry.Name(), ".") {
				paths = append(paths, filepath.Join(name, path))
			}
			return err
		})
		if err != nil {
			return nil, fmt.Errorf("read %s: %w", name, err)
		}
		if len(paths) == before {
			return nil, fmt.Errorf("the folder %s has no saved runs; a run is saved where TARE_RUNS says", name)
		}
	}
	return paths, nil
}

// OpenWhole opens one run that is not a shard, or merges all the shards of one.
func OpenWhole(paths []string) (*result.Run, error) {
	var parts []shard.Part
	for _, path := range paths {
		run, err := Load(path)
		if err != nil || len(paths) == 1 && run.Shard == nil {
			return run, err
		}
		parts = append(parts, shard.Part{Name: path, Run: run})
	}
	return shard.Merge(parts)
}
