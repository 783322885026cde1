// Package saved finds the runs that tare has saved, and opens them.
package saved

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/store/shard"
	"github.com/tare/tare/internal/text/phrase"
)

// A File is a saved run, which may or may not open.
type File struct {
	Position int    `json:"position"` // 1 for the latest
	Name     string `json:"name"`     // without the extension
	Path     string `json:"path"`

	started, written time.Time
}

// ID returns the part of the name that follows the time, or else all of it.
func (f File) ID() string {
	if id, ok := strings.CutPrefix(f.Name, f.started.Format(TimeLayout)+"-"); ok {
		return id
	}
	return f.Name
}

// List returns the runs in dir, the latest first. A folder that does not exist has none.
func List(dir string) ([]File, error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("list the saved runs: %w", err)
	}
	var files []File
	for _, entry := range entries {
		name, ok := strings.CutSuffix(entry.Name(), Extension)
		info, err := entry.Info()
		if !ok || err != nil || entry.IsDir() || strings.HasPrefix(name, ".") {
			continue
		}
		f := File{Path: filepath.Join(dir, entry.Name()), Name: name, written: info.ModTime()}
		if f.started, err = time.Parse(TimeLayout, name[:min(len(TimeLayout), len(name))]); err != nil {
			f.started = f.written // someone renamed it
		}
		files = append(files, f)
	}
	slices.SortFunc(files, func(a, b File) int {
		return cmp.Or(b.started.Compare(a.started), b.written.Compare(a.written), strings.Compare(b.Name, a.Name))
	})
	for i := range files {
		files[i].Position = i + 1
	}
	return files, nil
}

// Find returns the path of the run that a user means: by its own path, or by its
// position, name or ID in dir, or by the start of its name or ID. A number of up
// to five digits is always a position.
func Find(dir, which string) (string, error) {
	position, err := strconv.Atoi(which)
	numbered := err == nil && len(which) <= 5
	if info, err := os.Stat(which); err == nil && !info.IsDir() && !numbered {
		return which, nil
	} else if filepath.Base(which) != which {
		if err == nil {
			return "", fmt.Errorf("%s is a folder; name a run in it, or set TARE_RUNS to it", which)
		}
		return "", err
	}

	files, err := List(dir)
	switch {
	case err != nil:
		return "", err
	case len(files) == 0:
		return "", fmt.Errorf("%s has no saved runs; "+
			"tare ab and tare run save theirs there, and TARE_RUNS names another folder", dir)
	case numbered && (position < 1 || position > len(files)):
		return "", fmt.Errorf("there is no run number %d: the latest is 1, and the oldest %d", position, len(files))
	case numbered:
		return files[position-1].Path, nil
	}
	return match(files, strings.TrimSuffix(which, Extension))
}

// LatestMeasured returns, as a name for Find, the latest run in dir that is not one of tare why. If there is none, it is the latest.
func LatestMeasured(dir string) string {
	return Latest(dir, func(run *result.Run) bool { return !run.OnlyExplains() })
}

// Latest is LatestMeasured for the latest run that is wanted. It does not pass over one that is damaged.
func Latest(dir string, wanted func(*result.Run) bool) string {
	files, _ := List(dir) // Find says what is wrong
	for _, f := range files {
		if run, err := Load(f.Path); err != nil || wanted(run) {
			return f.Path
		}
	}
	return "1"
}

// match returns the path of the one file that has the name, or else starts with it.
func match(files []File, name string) (string, error) {
	var names []string
	var path string
	for _, f := range files {
		if f.Name == name {
			return f.Path, nil
		}
		if strings.HasPrefix(f.Name, name) || strings.HasPrefix(f.ID(), name) {
			names, path = append(names, f.Name), f.Path
		}
	}
	switch len(names) {
	case 0:
		return "", fmt.Errorf("%s is neither a file nor the name of a saved run; tare report -list lists those", name)
	case 1:
		return path, nil
	}
	return "", fmt.Errorf("%s could be any of %s (%s); give more of the name",
		name, phrase.Count(len(names), "run"), phrase.Some(names))
}

// Gather returns the paths of the runs that a user means: each name is as for
// Find, or is a folder, which stands for every run in it and beneath it.
func Gather(dir string, names []string) (paths []string, err error) {
	for _, name := range names {
		if info, err := os.Stat(name); err != nil || !info.IsDir() {
			path, err := Find(dir, name)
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
