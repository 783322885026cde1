package git

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A Pedigree is what places a commit among others once the repository is gone.
type Pedigree struct {
	Commit
	Time    time.Time // when it was committed
	Parents []string  // even those that a shallow clone lacks
	Depth   int       // commits on its first-parent line, itself included; zero if a shallow clone hides some
}

// Pedigree describes the commit that rev names.
func (r *Repo) Pedigree(ctx context.Context, rev string) (Pedigree, error) {
	commit, err := r.Resolve(ctx, rev)
	if err != nil {
		return Pedigree{}, err
	}
	p, err := r.header(ctx, commit)
	if err != nil {
		return Pedigree{}, err
	}
	line, whole, err := r.Mainline(ctx, "", commit.Hash)
	if whole {
		p.Depth = len(line)
	}
	return p, err
}

// header reads a commit's time and parents from the object itself, which names them even where a shallow clone hides them.
func (r *Repo) header(ctx context.Context, commit Commit) (Pedigree, error) {
	object, err := r.git().output(ctx, "cat-file", "commit", commit.Hash)
	if err != nil {
		return Pedigree{}, err
	}
	p := Pedigree{Commit: commit}
	header, _, _ := strings.Cut(object, "\n\n")
	for line := range strings.Lines(header) {
		f := strings.Fields(line)
		switch {
		case strings.HasPrefix(line, "parent ") && len(f) == 2:
			p.Parents = append(p.Parents, f[1])
		case strings.HasPrefix(line, "committer ") && len(f) > 2:
			// Old tools wrote dates that git itself cannot read. They count as 1970.
			seconds, _ := strconv.ParseUint(f[len(f)-2], 10, 37)
			p.Time = time.Unix(int64(seconds), 0).UTC()
		}
	}
	return p, nil
}

// Mainline returns the hashes on the first-parent line that ends at the commit tip,
// oldest first. If after is not empty, it leaves out that commit and its ancestors.
// whole is false if the line ends early because the clone is shallow.
func (r *Repo) Mainline(ctx context.Context, after, tip string) (hashes []string, whole bool, err error) {
	args := []string{"rev-list", "--first-parent", "--reverse", tip}
	if after != "" {
		args = append(args, "^"+after)
	}
	out, err := r.git().output(ctx, append(args, "--")...)
	if err != nil {
		return nil, false, err
	}
	cut, err := r.shallowEnds(ctx)
	if err != nil {
		return nil, false, err
	}
	hashes = strings.Fields(out)
	return hashes, len(hashes) == 0 || !slices.Contains(cut, hashes[0]), nil
}

// ReadFiles returns, by slash-separated path, those of a commit's files that want accepts.
func (r *Repo) ReadFiles(ctx context.Context, hash string, want func(path string) bool) (map[string]string, error) {
	entries, err := r.git().listTree(ctx, hash)
	if err != nil {
		return nil, err
	}
	var paths []string
	var hashes strings.Builder
	for _, e := range entries {
		if e.mode != modeSubmodule && want(e.path) {
			paths = append(paths, e.path)
			hashes.WriteString(e.hash + "\n")
		}
	}
	out, err := r.git().reading(hashes.String()).output(ctx, "cat-file", "--batch=%(objectsize)")
	if err != nil {
		return nil, err
	}
	files := make(map[string]string)
	for _, path := range paths {
		header, rest, _ := strings.Cut(out, "\n")
		size, err := strconv.Atoi(header)
		if err != nil || size >= len(rest) {
			return nil, fmt.Errorf("read %s of %.12s: git says %q", path, hash, header)
		}
		files[path], out = rest[:size], rest[size+1:]
	}
	return files, nil
}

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
