package git

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// Unversioned lists what the working tree and its submodules hold that git
// does not track, as paths relative to r.Root. A folder that is ignored whole,
// or that is another repository, stands for all that it holds.
func (r *Repo) Unversioned(ctx context.Context) (untracked, ignored []string, err error) {
	trees, err := r.trees(ctx)
	if err != nil {
		return nil, nil, err
	}
	for _, tree := range trees {
		changes, err := tree.status(ctx, "--ignored=matching")
		if err != nil {
			return nil, nil, err
		}
		for _, c := range changes {
			switch c.code {
			case codeUntracked:
				untracked = append(untracked, filepath.Join(tree.path, c.path))
			case codeIgnored:
				ignored = append(ignored, filepath.Join(tree.path, c.path))
			}
		}
	}
	return untracked, ignored, nil
}

// Ignores returns those of paths, which are relative to r.Root, that are untracked and ignored.
func (r *Repo) Ignores(ctx context.Context, paths []string) ([]string, error) {
	trees, err := r.trees(ctx)
	if err != nil {
		return nil, err
	}
	var ignored []string
	for _, tree := range slices.Backward(trees) { // a path belongs to the innermost that holds it
		var inner, outer []string
		for _, path := range paths {
			if rest, ok := strings.CutPrefix(filepath.ToSlash(path), tree.path); ok {
				inner = append(inner, rest)
			} else {
				outer = append(outer, path)
			}
		}
		paths = outer
		own, err := tree.git().reading(strings.Join(inner, "\x00")).records(ctx, "check-ignore", "-z", "--stdin")
		if err != nil && !answeredNo(err) {
			return nil, err
		}
		for _, path := range own {
			ignored = append(ignored, filepath.Join(tree.path, path))
		}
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
	args := []string{"status", "--porcelain=v2", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=dirty"}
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

// listTree lists the files and submodules of a commit.
func (c command) listTree(ctx context.Context, commit string) (entries []entry, err error) {
	records, err := c.records(ctx, "ls-tree", "-r", "-z", "--full-tree", commit)
	for _, rec := range records {
		info, path, _ := strings.Cut(rec, "\t")
		f := strings.Fields(info) // mode, type, hash
		entries = append(entries, entry{mode: f[0], hash: f[2], path: path})
	}
	return entries, err
}

// addToIndex puts entries in c's index.
func (c command) addToIndex(ctx context.Context, entries []entry) error {
	var input strings.Builder
	for _, e := range entries {
		fmt.Fprintf(&input, "%s %s\t%s\x00", e.mode, e.hash, e.path)
	}
	_, err := c.reading(input.String()).output(ctx, "update-index", "-z", "--index-info")
	return err
}
