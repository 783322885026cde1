package why

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tare/tare/internal/analysis/cause"
	"github.com/tare/tare/internal/analysis/profdiff"
	"github.com/tare/tare/internal/experiment"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/sys/atomicfile"
)

var unsafeInName = regexp.MustCompile(`[^\pL\pN_.=-]+`)

// save writes a subject's profiles, one file for each side and kind. Both sides'
// cover the same number of operations.
func (p *profiler) save(s *cause.Subject) {
	const longest = 50 // characters; keeps a file's name within what every file system allows
	stem := []rune(unsafeInName.ReplaceAllString(filepath.Base(s.Package)+"."+s.Name, "_"))
	name := strings.Trim(string(stem[:min(len(stem), longest)]), "._-")
	// Names may differ only in what was replaced, or in case.
	folded := strings.ToLower(name)
	p.stems[folded]++
	if p.stems[folded] > 1 {
		name += fmt.Sprint("~", p.stems[folded])
	}
	for _, kind := range slices.Sorted(maps.Keys(p.files)) {
		var ops float64
		for _, f := range p.files[kind][head] {
			ops += f.Ops
		}
		for _, side := range p.sides {
			file := name + "." + string(kind)
			if kind == result.Trace {
				file = name + "." + string(profdiff.Asleep)
			}
			if p.Compared() {
				file += "." + sideName(side)
			}
			c := p.Code[side]
			data, err := profdiff.Encode(p.files[kind][side], ops, func(path string) string { return c.UserPath(c.Locate(path)) })
			keep(p.report, s, p.SaveIn, file+".pprof", data, err)
		}
	}
}

// keep saves a profile in a folder, if there is one. A failure, or err from encoding it, is only a warning.
func keep(r *cause.Report, s *cause.Subject, dir, name string, data []byte, err error) {
	if dir == "" {
		return
	}
	if err == nil {
		err = os.MkdirAll(dir, 0o755)
	}
	if err == nil {
		err = atomicfile.Write(filepath.Join(dir, name), data)
	}
	if err != nil {
		r.Warn("profile-not-saved", "a profile was not saved: "+err.Error(),
			"free some space, or give -profiles a folder that you can write")
		return
	}
	r.Saved, s.Files = dir, append(s.Files, filepath.Join(dir, name))
}

// listName is the file that lists the profiles of a folder that can be made again. Prune
// removes nothing that is not in such a list.
const listName = ".reproducible"

// keptFolders is how many folders of those profiles Prune leaves, which keeps them from filling the disk.
const keptFolders = 20

// reproducible reports whether a run's profiles can be made again from commits alone.
// The input of a whole program, or of a benchmark that takes arguments, may be gone by then.
func (j *job) reproducible() bool {
	uncommitted := func(s result.Side) bool { return s.Commit == "" }
	program := func(t *experiment.Target) bool { return t.Program }
	return len(j.Selection.Args) == 0 && !slices.ContainsFunc(j.workspace.Run.Sides, uncommitted) && !j.workspace.Run.UsesWorkingTree() &&
		!slices.ContainsFunc(j.targets, program)
}

// Prune lists the profiles that r saved, if they can be made again, and removes the
// oldest such profiles from the folders beside theirs. The names of the folders must
// sort by time.
func Prune(r *cause.Report) error {
	if !r.Reproducible {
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
