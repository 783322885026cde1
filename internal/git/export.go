package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
)

// Export writes the files of c into dst, which must be empty or absent, as a
// full checkout would: filters and line endings are applied, modes and
// symbolic links are kept, and export-ignore and sparse patterns have no
// effect. Submodules are written at their recorded commits, recursively; one
// that is uninitialised is left empty.
//
// If the disk fills, the error matches [syscall.ENOSPC].
func (r *Repo) Export(ctx context.Context, c Commit, dst string) error {
	dst, err := filepath.Abs(dst)
	if err == nil {
		err = r.export(ctx, c.Hash, dst)
	}
	if err != nil {
		return copyError(fmt.Sprintf("commit %.12s", c.Hash), dst, err)
	}
	return nil
}

func (r *Repo) export(ctx context.Context, commit, dst string) error {
	var entries []entry
	err := r.detached(ctx, dst, func(git command) (err error) {
		if _, err = git.output(ctx, "read-tree", "--reset", "-u", "--no-recurse-submodules", commit); err == nil {
			entries, err = git.index(ctx)
		}
		return err
	})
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

// detached calls f with a git whose working tree is dst and whose index is
// empty and its own. It reads r's objects, but any that it fetches, as in a
// partial clone, go to a store that is thrown away.
func (r *Repo) detached(ctx context.Context, dst string, f func(command) error) error {
	objects, err := r.gitPath(ctx, "objects")
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dst, 0o777); err != nil {
		return err
	}
	// Inside dst, so that whoever clears dst after a crash clears this too.
	scratch, err := os.MkdirTemp(dst, ".tare-git-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	store := filepath.Join(scratch, "objects")
	if err := os.MkdirAll(filepath.Join(store, "info"), 0o777); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(store, "info", "alternates"), []byte(filepath.ToSlash(objects)+"\n"), 0o666); err != nil {
		return err
	}

	err = f(command{
		dir: dst,
		env: []string{
			"GIT_DIR=" + r.gitDir,
			"GIT_WORK_TREE=" + dst,
			"GIT_INDEX_FILE=" + filepath.Join(scratch, "index"),
			"GIT_OBJECT_DIRECTORY=" + store,
		},
		// A split index would keep its shared half in the git folder.
		config: []string{"core.sparseCheckout=false", "index.sparse=false", "core.splitIndex=false", "core.longpaths=true"},
	})
	if said(err, "unable to write") {
		// Git does not always say why. Find out by trying.
		if why := os.WriteFile(filepath.Join(scratch, "probe"), make([]byte, 1<<20), 0o666); why != nil {
			return errors.Join(err, why)
		}
	}
	return err
}

// copyError describes a failure to copy what into dst.
func copyError(what, dst string, err error) error {
	switch {
	case errors.Is(err, syscall.ENOSPC):
		return fmt.Errorf("copy %s: the disk that holds %s is full; free some space: %w", what, dst, err)
	case said(err, "promisor remote"):
		return fmt.Errorf("copy %s: this partial clone lacks its files; check that its remote can be reached: %w", what, err)
	case said(err, "filter"):
		return fmt.Errorf("copy %s: a filter named in .gitattributes failed; check that it is installed and works from any folder: %w", what, err)
	}
	return fmt.Errorf("copy %s: %w", what, err)
}
