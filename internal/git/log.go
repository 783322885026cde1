package git

import (
	"cmp"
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
	if after == "" {
		return r.commits(ctx, "--first-parent", tip)
	}
	return r.commits(ctx, "--first-parent", tip, "^"+after)
}

// commits returns the hashes that git rev-list selects, oldest first. whole is false if
// a shallow clone hides the parents of any.
func (r *Repo) commits(ctx context.Context, selection ...string) (hashes []string, whole bool, err error) {
	out, err := r.git().output(ctx, slices.Concat([]string{"rev-list", "--reverse"}, selection, []string{"--"})...)
	if err != nil {
		return nil, false, err
	}
	cut, err := r.shallowEnds(ctx)
	if err != nil {
		return nil, false, err
	}
	return strings.Fields(out), !slices.ContainsFunc(cut, func(end string) bool { return strings.Contains(out, end) }), nil
}

// ReadFile returns the file of a commit at a slash-separated path, following symbolic
// links within the commit. It reports false if there is no such file.
func (r *Repo) ReadFile(ctx context.Context, hash, path string) (content []byte, found bool, err error) {
	blobs, err := r.readBlobs(ctx, hash+":"+path+"\n")
	if len(blobs) == 0 {
		return nil, false, err
	}
	return []byte(blobs[0]), true, nil
}

// ReadFiles returns, by slash-separated path, those of a commit's files that want accepts.
func (r *Repo) ReadFiles(ctx context.Context, hash string, want func(path string) bool) (map[string]string, error) {
	entries, err := r.git().listTree(ctx, hash)
	if err != nil {
		return nil, err
	}
	entries = slices.DeleteFunc(entries, func(e entry) bool { return e.mode == modeSubmodule || !want(e.path) })
	var hashes strings.Builder
	for _, e := range entries {
		hashes.WriteString(e.hash + "\n")
	}
	blobs, err := r.readBlobs(ctx, hashes.String())
	if len(blobs) < len(entries) {
		return nil, cmp.Or(err, fmt.Errorf("read %s of %.12s: the repository lacks it", entries[len(blobs)].path, hash))
	}
	files := make(map[string]string)
	for i, e := range entries {
		files[e.path] = blobs[i]
	}
	return files, nil
}

// readBlobs returns the content of the objects that lines name, up to the first that is no file.
func (r *Repo) readBlobs(ctx context.Context, lines string) (blobs []string, err error) {
	out, err := r.git().reading(lines).output(ctx, "cat-file", "--batch=%(objecttype) %(objectsize)", "--follow-symlinks")
	for {
		header, rest, _ := strings.Cut(out, "\n")
		size, notBlob := strconv.Atoi(strings.TrimPrefix(header, "blob "))
		if notBlob != nil || size >= len(rest) {
			return blobs, err
		}
		blobs, out = append(blobs, rest[:size]), rest[size+1:]
	}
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
	between, err := r.links(ctx, "--ancestry-path", descendant.Hash, "^"+ancestor.Hash)
	if err != nil {
		return nil, err
	}
	links := map[string]Link{ancestor.Hash: {Commit: ancestor}}
	for _, link := range between {
		links[link.Hash] = link
	}
	var line []Link
	// Only the ancestor is listed without parents.
	for next := []string{descendant.Hash}; len(next) > 0; next = line[len(line)-1].Parents {
		at := slices.IndexFunc(next, func(hash string) bool { return links[hash].Hash != "" })
		if at < 0 {
			return nil, ErrNotAncestor
		}
		line = append(line, links[next[at]])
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

// A Trailer is a line "Key: value" in the message of a commit.
type Trailer struct {
	Commit, Value string

	// Misplaced says that the line is not in the last paragraph, so git takes it for prose.
	Misplaced bool
}

// Trailers returns those with a key in the commits that head has and base lacks, the
// oldest first. Both are hashes.
//
// A shallow clone may hide some of those commits, and then whole is false. It may also
// hide that base has a commit, so only head and the descendants of base are then read.
func (r *Repo) Trailers(ctx context.Context, base, head, key string) (trailers []Trailer, whole bool, err error) {
	hashes, whole, err := r.commits(ctx, head, "^"+base)
	if err == nil && !whole {
		hashes, _, err = r.commits(ctx, "--ancestry-path", head, "^"+base)
		hashes = append(hashes, head)
	}
	if err != nil || len(hashes) == 0 {
		return nil, whole, err
	}

	batch := r.git().reading(strings.Join(hashes, "\n") + "\n")
	format := "--format=%x00%H%x00%(trailers:key=" + key + ",valueonly,unfold)%x00%B%x00"
	out, err := batch.output(ctx, "rev-list", "--no-walk=unsorted", "--encoding=UTF-8", format, "--stdin")
	if err != nil {
		return nil, false, err
	}
	// Each commit gives a heading, and the three fields of the format.
	for fields := range slices.Chunk(strings.Split(out, "\x00"), 4) {
		if len(fields) == 4 {
			trailers = append(trailers, trailersOf(fields[1], fields[2], fields[3], key)...)
		}
	}
	return trailers, whole, nil
}

// trailersOf returns the trailers of a commit, given the values that git found in its message.
func trailersOf(hash, values, message, key string) (trailers []Trailer) {
	for line := range strings.Lines(message) {
		name, value, _ := strings.Cut(line, ":")
		value = strings.TrimSpace(value)
		if strings.EqualFold(name, key) && !strings.Contains(values, value) {
			trailers = append(trailers, Trailer{Commit: hash, Value: value, Misplaced: true})
		}
	}
	for value := range strings.Lines(values) {
		trailers = append(trailers, Trailer{Commit: hash, Value: strings.TrimSpace(value)})
	}
	return trailers
}
