package git

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Dirty reports whether the working tree, or that of any submodule, has
// staged, unstaged or untracked edits. Ignored files do not count. Nor does an
// untracked file that is a tare.toml, an entry of tare's history, one of outputs,
// or empty, as that of a shell's redirection still is.
func (r *Repo) Dirty(ctx context.Context, outputs ...string) (bool, error) {
	changes, err := r.status(ctx)
	if err != nil {
		return false, err
	}
	for _, c := range changes {
		if c.code != codeUntracked || !incidental(filepath.Join(r.Root, c.path), outputs) {
			return true, nil
		}
	}
	subs, err := r.submodules(ctx)
	if err != nil {
		return false, err
	}
	for _, sub := range subs {
		if dirty, err := sub.Dirty(ctx, outputs...); dirty || err != nil {
			return dirty, err
		}
	}
	return false, nil
}

func incidental(path string, outputs []string) bool {
	info, err := os.Lstat(path)
	if err != nil || !info.Mode().IsRegular() {
		return false
	}
	return info.Name() == "tare.toml" || filepath.Ext(path) == ".tare" || info.Size() == 0 || slices.ContainsFunc(outputs, func(output string) bool {
		other, err := os.Stat(output)
		return err == nil && os.SameFile(info, other)
	})
}

// Unversioned lists what the working tree and its submodules hold that git
// does not track, as paths relative to r.Root. A folder that is ignored whole,
// or that is another repository, stands for all that it holds.
func (r *Repo) Unversioned(ctx context.Context) (untracked, ignored []string, err error) {
	changes, err := r.status(ctx, "--ignored=matching")
	if err != nil {
		return nil, nil, err
	}
	for _, c := range changes {
		switch c.code {
		case codeUntracked:
			untracked = append(untracked, filepath.Clean(c.path))
		case codeIgnored:
			ignored = append(ignored, filepath.Clean(c.path))
		}
	}
	subs, err := r.submodules(ctx)
	if err != nil {
		return nil, nil, err
	}
	for _, sub := range subs {
		u, i, err := sub.Unversioned(ctx)
		if err != nil {
			return nil, nil, err
		}
		for _, p := range u {
			untracked = append(untracked, filepath.Join(sub.path, p))
		}
		for _, p := range i {
			ignored = append(ignored, filepath.Join(sub.path, p))
		}
	}
	return untracked, ignored, nil
}

// A change is a line of git status.
type change struct{ code, path string }

const (
	codeUntracked = "??"
	codeIgnored   = "!!"
)

// status lists the changes in r. Of a submodule it reports only a change of
// commit: git would look inside one under that submodule's own settings.
func (r *Repo) status(ctx context.Context, flags ...string) ([]change, error) {
	args := []string{"status", "--porcelain=v1", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=dirty"}
	records, err := r.readIndex(ctx, append(args, flags...)...)
	var changes []change
	for _, rec := range records {
		if len(rec) > len("XY ") {
			changes = append(changes, change{code: rec[:2], path: rec[3:]})
		}
	}
	return changes, err
}

// An entry is a path in an index.
type entry struct {
	mode, hash, path string
	sparse           bool // marked as left out of a sparse checkout
}

const modeSubmodule = "160000"

// listIndex lists the index that run reads, with one entry for a path that is
// in conflict.
func listIndex(ctx context.Context, run func(context.Context, ...string) ([]string, error)) ([]entry, error) {
	records, err := run(ctx, "ls-files", "-z", "-t", "--stage")
	var entries []entry
	for _, rec := range records {
		info, name, _ := strings.Cut(rec, "\t")
		f := strings.Fields(info) // tag, mode, hash, stage
		if len(f) == 4 && (len(entries) == 0 || entries[len(entries)-1].path != name) {
			entries = append(entries, entry{mode: f[1], hash: f[2], path: name, sparse: f[0] == "S"})
		}
	}
	return entries, err
}
