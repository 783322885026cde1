package git

import (
	"context"
	"path/filepath"
	"strings"
)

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

// Ignores returns those of paths, which are relative to r.Root, that are untracked and ignored.
func (r *Repo) Ignores(ctx context.Context, paths []string) ([]string, error) {
	subs, err := r.submodules(ctx)
	if err != nil {
		return nil, err
	}
	var ignored []string
	for _, sub := range subs {
		prefix := filepath.FromSlash(sub.path + "/")
		var inner, outer []string
		for _, path := range paths {
			if rest, ok := strings.CutPrefix(path, prefix); ok {
				inner = append(inner, rest)
			} else {
				outer = append(outer, path)
			}
		}
		paths = outer
		if inner, err = sub.Ignores(ctx, inner); err != nil {
			return nil, err
		}
		for _, path := range inner {
			ignored = append(ignored, prefix+path)
		}
	}
	git := r.git()
	git.stdin = filepath.ToSlash(strings.Join(paths, "\x00"))
	own, err := git.records(ctx, "check-ignore", "-z", "--stdin")
	if err != nil && !answeredNo(err) {
		return nil, err
	}
	for _, path := range own {
		ignored = append(ignored, filepath.FromSlash(path))
	}
	return ignored, nil
}

// A change is a line of git status.
type change struct {
	code, path string

	// Of a tracked file that is not in conflict:
	headHash string
	sameMode bool // in HEAD and in the working tree
}

const (
	codeTracked   = "1"
	codeConflict  = "u"
	codeUntracked = "?"
	codeIgnored   = "!"
)

// status lists the changes in r. Of a submodule it reports only a change of
// commit: git would look inside one under that submodule's own settings.
func (r *Repo) status(ctx context.Context, flags ...string) ([]change, error) {
	args := []string{"status", "--porcelain=v2", "-z", "--no-renames", "--untracked-files=all"}
	args = append(args, "--ignore-submodules=dirty")
	records, err := r.readIndex(ctx, append(args, flags...)...)
	var changes []change
	for _, rec := range records {
		code, rest, _ := strings.Cut(rec, " ")
		switch code {
		case codeUntracked, codeIgnored:
			changes = append(changes, change{code: code, path: rest})
		case codeTracked:
			f := strings.SplitN(rest, " ", 8) // XY, submodule, three modes, two hashes, path
			changes = append(changes, change{code: code, path: f[7], headHash: f[5], sameMode: f[2] == f[4]})
		case codeConflict:
			f := strings.SplitN(rest, " ", 10) // XY, submodule, four modes, three hashes, path
			changes = append(changes, change{code: code, path: f[9]})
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
