package git

import (
	"context"
	"errors"
	"slices"
	"strings"
)

// ErrNotAncestor means that no line of descent leads from one commit to another,
// at least in the part of the history that the clone has.
var ErrNotAncestor = errors.New("not an ancestor")

// A Link is a commit in a line of descent.
type Link struct {
	Commit
	Parents []string
}

// Line returns commits from ancestor to descendant, both included, each a parent of
// the next. At a merge it keeps to the first parent that descends from ancestor.
func (r *Repo) Line(ctx context.Context, ancestor, descendant Commit) ([]Link, error) {
	out, err := r.git().output(ctx, "rev-list", "--ancestry-path", "--format=%x00%H %P%x00%s",
		descendant.Hash, "^"+ancestor.Hash, "--")
	if err != nil {
		return nil, err
	}
	links := map[string]Link{ancestor.Hash: {Commit: ancestor}}
	for line := range strings.Lines(out) {
		if fields := strings.SplitN(strings.TrimSuffix(line, "\n"), "\x00", 3); len(fields) == 3 {
			hashes := strings.Fields(fields[1])
			links[hashes[0]] = Link{Commit{Hash: hashes[0], Subject: fields[2]}, hashes[1:]}
		}
	}
	link, ok := links[descendant.Hash]
	line := []Link{link}
	for ok && link.Hash != ancestor.Hash {
		at := slices.IndexFunc(link.Parents, func(hash string) bool { return links[hash].Hash != "" })
		ok = at >= 0
		if ok {
			link = links[link.Parents[at]]
			line = append(line, link)
		}
	}
	if !ok {
		return nil, ErrNotAncestor
	}
	slices.Reverse(line)
	return line, nil
}

// Fork returns the last commit that two histories share. It reports false if there is none.
func (r *Repo) Fork(ctx context.Context, a, b string) (Commit, bool, error) {
	hash, err := r.git().lineIfAny(ctx, "merge-base", a, b)
	if hash == "" {
		return Commit{}, false, err
	}
	commit, err := r.Resolve(ctx, hash)
	return commit, err == nil, err
}
