package git

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
)

// IsRange reports whether a revision is written as A..B or A...B.
func IsRange(rev string) bool { return strings.Contains(rev, "..") && !strings.Contains(rev, ":") }

// A Range is the commits that To has and From lacks.
type Range struct {
	From, To Commit
	Commits  []Link // each after its parents; never empty
}

// Range returns the commits of A..B, where an end that is left out is HEAD.
func (r *Repo) Range(ctx context.Context, text string) (Range, error) {
	first, last, _ := strings.Cut(text, "..")
	last, symmetric := strings.CutPrefix(last, ".")
	first, last = cmp.Or(first, "HEAD"), cmp.Or(last, "HEAD")
	if symmetric {
		return Range{}, fmt.Errorf("%s is the commits of two branches; write %s..%s for those of %[3]s", text, first, last)
	}
	from, errFrom := r.Resolve(ctx, first)
	to, errTo := r.Resolve(ctx, last)
	if err := cmp.Or(errFrom, errTo); err != nil {
		return Range{}, err
	}
	hashes, whole, err := r.commits(ctx, to.Hash, "^"+from.Hash)
	switch {
	case err != nil:
		return Range{}, err
	case from.Hash == to.Hash:
		return Range{}, fmt.Errorf("%s has no commits, since both ends are %.7s; start it earlier, as in %s~3..%[3]s", text, to.Hash, last)
	case len(hashes) == 0:
		return Range{}, fmt.Errorf("%s has no commits, since %s is an ancestor of %s; put the older revision first, as in %[2]s..%[3]s", text, last, first)
	case !whole:
		return Range{}, fmt.Errorf("%w some commits of %s; run `git fetch --unshallow`", ErrShallow, text)
	}
	links, err := r.links(ctx, "--reverse", "--topo-order", to.Hash, "^"+from.Hash)
	return Range{From: from, To: to, Commits: links}, err
}

// links returns the commits that git rev-list selects, in its order.
func (r *Repo) links(ctx context.Context, selection ...string) (links []Link, err error) {
	out, err := r.git().output(ctx, slices.Concat([]string{"rev-list", "--encoding=UTF-8", "--format=%x00%H %P%x00%s"}, selection, []string{"--"})...)
	for line := range strings.Lines(out) {
		if fields := strings.SplitN(strings.TrimSuffix(line, "\n"), "\x00", 3); len(fields) == 3 {
			hashes := strings.Fields(fields[1])
			links = append(links, Link{Commit{Hash: hashes[0], Subject: fields[2]}, hashes[1:]})
		}
	}
	return links, err
}
