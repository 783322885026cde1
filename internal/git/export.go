package git

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"syscall"
)

// Export writes the files of c into dst, which must be empty or absent, as a
// full checkout would: filters and line endings are applied, modes and
// symbolic links are kept, and export-ignore and sparse patterns have no
// effect. Where git accepts either kind of line ending for a file, it gets that
// of the user's file. Submodules are written at their recorded commits,
// recursively; one that is uninitialised is left empty.
//
// If the disk fills, the error matches [syscall.ENOSPC].
func (r *Repo) Export(ctx context.Context, c Commit, dst string) error {
	return copyTo(fmt.Sprintf("commit %.12s", c.Hash), dst, func(dst string) error { return r.export(ctx, c.Hash, dst) })
}

func (r *Repo) export(ctx context.Context, commit, dst string) error {
	var entries []entry
	err := r.detached(ctx, dst, func(git command) (err error) {
		if _, err = git.output(ctx, "read-tree", "--reset", "-u", "--no-recurse-submodules", commit); err != nil {
			return err
		}
		if entries, err = listIndex(ctx, git.records); err != nil {
			return err
		}
		return r.matchLineEnds(ctx, git, entries)
	})
	if said(err, "unable to read") {
		return fmt.Errorf("%w\nthe repository lacks some of this commit's files: run `git fetch --refetch`, or clone it again", err)
	}
	if err != nil {
		return err
	}
	for _, e := range entries {
		if e.mode != modeSubmodule {
			continue
		}
		if err := r.exportSubmodule(ctx, commit, e, filepath.Join(dst, e.path)); err != nil {
			return err
		}
	}
	return nil
}

// copyTo calls write with the absolute path of dst, and describes its failure to copy what.
func copyTo(what, dst string, write func(dst string) error) error {
	dst, err := filepath.Abs(dst)
	if err == nil {
		err = write(dst)
	}
	switch {
	case err == nil:
		return nil
	case errors.Is(err, syscall.ENOSPC):
		return fmt.Errorf("copy %s: the disk that holds %s is full; free some space: %w", what, dst, err)
	case said(err, "promisor remote"):
		return fmt.Errorf("copy %s: this partial clone lacks its files; check that its remote can be reached: %w", what, err)
	case said(err, "filter"):
		return fmt.Errorf("copy %s: a filter named in .gitattributes failed; "+
			"check that it is installed and works from any folder: %w", what, err)
	}
	return fmt.Errorf("copy %s: %w", what, err)
}
