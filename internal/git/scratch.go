package git

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
)

// scratch makes a temporary folder in parent, for the caller to remove. It
// returns r.git() changed to read r's objects but write new ones there.
func (r *Repo) scratch(ctx context.Context, parent string) (git command, dir string, err error) {
	objects, err := r.gitPath(ctx, "objects")
	if err != nil {
		return command{}, "", err
	}
	if dir, err = os.MkdirTemp(parent, ".tare-git-"); err != nil {
		return command{}, "", err
	}
	if err := borrowObjects(dir, objects); err != nil {
		os.RemoveAll(dir)
		return command{}, "", err
	}
	git = r.git()
	git.env = append(git.env, "GIT_OBJECT_DIRECTORY="+filepath.Join(dir, "objects"))
	return git, dir, nil
}

// borrowObjects lets the objects folder in gitDir stand for those in store too.
func borrowObjects(gitDir, store string) error {
	return writeText(filepath.Join(gitDir, "objects", "info", "alternates"), filepath.ToSlash(store)+"\n")
}

// readIndex runs a command that reads r's index and returns its records.
// Merely expanding a sparse index writes tree objects, so those are diverted.
func (r *Repo) readIndex(ctx context.Context, args ...string) ([]string, error) {
	sparse, err := r.git().line(ctx, "config", "--type=bool", "--default=false", "index.sparse")
	if err != nil {
		return nil, err
	}
	if sparse != "true" {
		return r.git().records(ctx, args...)
	}
	git, dir, err := r.scratch(ctx, "")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	return git.records(ctx, args...)
}

// detached calls f with a git whose working tree is dst and whose index is
// empty and its own. Objects that it fetches, as in a partial clone, are
// thrown away afterwards.
func (r *Repo) detached(ctx context.Context, dst string, f func(command) error) error {
	if err := os.MkdirAll(dst, 0o777); err != nil {
		return err
	}
	// Inside dst, so that whoever clears dst after a crash clears this too.
	git, dir, err := r.scratch(ctx, dst)
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	git.dir = dst
	git.env = append(git.env, "GIT_WORK_TREE="+dst, "GIT_INDEX_FILE="+filepath.Join(dir, "index"))
	git.config = []string{
		"core.sparseCheckout=false",
		"index.sparse=false",
		"core.splitIndex=false", // which would keep half of the index in the git folder
		"core.longpaths=true",
	}

	err = f(git)
	if said(err, "unable to write") {
		// Git does not always say why. Find out by trying.
		if why := os.WriteFile(filepath.Join(dir, "probe"), make([]byte, 1<<20), 0o666); why != nil {
			return cmp.Or(errors.Unwrap(why), why) // without the name of the probe
		}
	}
	return err
}
