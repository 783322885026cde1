package git

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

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
	between, err := r.git().output(ctx, "rev-list", "--reverse", head, "^"+base, "--")
	if err != nil {
		return nil, false, err
	}
	cut, err := r.shallowEnds(ctx)
	if err != nil {
		return nil, false, err
	}
	hashes := strings.Fields(between)
	whole = !slices.ContainsFunc(hashes, func(hash string) bool { return slices.Contains(cut, hash) })
	if !whole {
		between, err = r.git().output(ctx, "rev-list", "--reverse", "--ancestry-path", head, "^"+base, "--")
		if err != nil {
			return nil, false, err
		}
		hashes = append(strings.Fields(between), head)
	}
	if len(hashes) == 0 {
		return nil, whole, nil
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

// ReadFile returns the file of a commit at a slash-separated path, following symbolic
// links within the commit. It reports false if there is no such file.
func (r *Repo) ReadFile(ctx context.Context, hash, path string) (content []byte, found bool, err error) {
	batch := r.git().reading(hash + ":" + path + "\n")
	out, err := batch.output(ctx, "cat-file", "--batch=%(objecttype) %(objectsize)", "--follow-symlinks")
	if err != nil {
		return nil, false, err
	}
	header, rest, _ := strings.Cut(out, "\n")
	length, isFile := strings.CutPrefix(header, "blob ")
	if !isFile {
		return nil, false, nil
	}
	size, err := strconv.Atoi(length)
	if err != nil || size > len(rest) {
		return nil, false, fmt.Errorf("read %s of %.12s: git says %q", path, hash, header)
	}
	return []byte(rest[:size]), true, nil
}
