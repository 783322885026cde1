package git

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
)

// Parentage picks what a committed head is compared with: its merge base with
// the default branch, or, when that is head itself or there is none, its first
// parent. why is a short phrase such as "merge base with origin/main" or
// "parent".
//
// It fails, and does not guess, if a shallow clone hides the answer.
func (r *Repo) Parentage(ctx context.Context, head Commit) (base Commit, why string, err error) {
	branch, err := r.defaultBranch(ctx)
	if err != nil {
		return Commit{}, "", err
	}
	cut, err := r.shallowEnds(ctx)
	if err != nil {
		return Commit{}, "", err
	}
	if branch != "" {
		base, err := r.mergeBase(ctx, head, branch, cut)
		if err != nil {
			return Commit{}, "", err
		}
		if base.Hash != "" && base.Hash != head.Hash {
			return base, "merge base with " + shortName(branch), nil
		}
	}
	if base, err = r.parent(ctx, head); err != nil {
		return Commit{}, "", err
	}
	if branch == "" && len(cut) > 0 {
		return base, "parent, as this shallow clone has no default branch", nil
	}
	return base, "parent", nil
}

// defaultBranch returns the full name of the default branch, or "" if there is
// none. A remote's branch is preferred, since a local copy is often behind.
func (r *Repo) defaultBranch(ctx context.Context) (string, error) {
	out, err := r.git().output(ctx, "for-each-ref", "--format=%(refname) %(symref)", "refs/heads", "refs/remotes")
	if err != nil {
		return "", err
	}
	target := make(map[string]string)
	for line := range strings.Lines(out) {
		if f := strings.Fields(line); len(f) > 0 {
			target[f[0]] = f[len(f)-1]
		}
	}
	remotes, err := r.git().output(ctx, "remote")
	if err != nil {
		return "", err
	}
	configured, err := r.git().line(ctx, "config", "--default=main", "init.defaultBranch")
	if err != nil {
		return "", err
	}

	prefixes := []string{"refs/remotes/origin/", "refs/remotes/upstream/"}
	if names := strings.Fields(remotes); len(names) == 1 {
		prefixes = append(prefixes, "refs/remotes/"+names[0]+"/")
	}
	for _, prefix := range append(prefixes, "refs/heads/") {
		for _, name := range []string{"HEAD", "main", "master", configured, "trunk"} {
			if ref, ok := target[prefix+name]; ok {
				return ref, nil
			}
		}
	}
	return "", nil
}

func shortName(ref string) string {
	return strings.TrimPrefix(strings.TrimPrefix(ref, "refs/heads/"), "refs/remotes/")
}

// mergeBase returns the merge base of head and branch, which has no Hash if
// they are unrelated. cut holds the ends of a shallow clone's history.
func (r *Repo) mergeBase(ctx context.Context, head Commit, branch string, cut []string) (Commit, error) {
	fork, _, err := r.Fork(ctx, head.Hash, branch)
	if err != nil || len(cut) == 0 || fork.Hash == head.Hash {
		return fork, err
	}
	// Where either side's own history is cut short, what is missing may lead
	// to a nearer common ancestor than any that git can see.
	own, err := r.git().output(ctx, "rev-list", head.Hash+"..."+branch, "--")
	if err != nil {
		return Commit{}, err
	}
	if slices.ContainsFunc(cut, func(end string) bool { return strings.Contains(own, end) }) {
		return Commit{}, fmt.Errorf("%w the history to find the merge base of %.12s and %s; "+
			"run `git fetch --unshallow` or `git fetch --deepen=N`, or name a base revision", ErrShallow, head.Hash, shortName(branch))
	}
	return fork, nil
}

// parent returns the first parent of c.
func (r *Repo) parent(ctx context.Context, c Commit) (Commit, error) {
	p, err := r.header(ctx, c)
	if err != nil {
		return Commit{}, err
	}
	if len(p.Parents) == 0 {
		return Commit{}, fmt.Errorf("%.12s is the first commit and has no parent to compare with; "+
			"edit the code, make another commit, or name a base revision", c.Hash)
	}
	present, err := r.has(ctx, p.Parents[0])
	if err != nil {
		return Commit{}, err
	}
	if !present {
		return Commit{}, fmt.Errorf("%w the parent of %.12s; run `git fetch --deepen=1` or `git fetch --unshallow`",
			ErrShallow, c.Hash)
	}
	return r.Resolve(ctx, p.Parents[0])
}

// ErrShallow marks a question that a shallow clone hides the answer to. It begins the sentence that says what is missing.
var ErrShallow = errors.New("this shallow clone lacks")

// shallowEnds returns the commits at which a shallow clone's history stops.
// A full clone has none.
func (r *Repo) shallowEnds(ctx context.Context) ([]string, error) {
	path, err := r.gitPath(ctx, "shallow")
	if err != nil {
		return nil, err
	}
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return strings.Fields(string(data)), err
}
