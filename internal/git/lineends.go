package git

import (
	"bytes"
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// largestText is the size beyond which a file is not read to see its line endings.
const largestText = 64 << 20

// matchLineEnds gives the files that git has just checked out the line endings
// of the user's, wherever git takes both for the same content. With
// core.autocrlf, a checkout writes CRLF though the user's file may have LF, and
// the working tree would differ from a commit in files that nobody edited.
func (r *Repo) matchLineEnds(ctx context.Context, git command, entries []entry) error {
	originals := make(map[string][]byte)
	for _, e := range entries {
		ours, users := filepath.Join(git.dir, e.path), filepath.Join(r.Root, e.path)
		if !mayDifferInLineEnds(ours, users) {
			continue
		}
		model, err := os.ReadFile(users)
		if err != nil {
			continue // there is nothing to match
		}
		original, err := os.ReadFile(ours)
		if err != nil {
			return err
		}
		converted := withLineEndsOf(model, original)
		if bytes.Equal(converted, original) {
			continue
		}
		originals[e.path] = original
		if err := os.WriteFile(ours, converted, 0o666); err != nil {
			return err
		}
	}
	hashes, err := git.hashFiles(ctx, slices.Collect(maps.Keys(originals)))
	if err != nil {
		return err
	}
	for _, e := range entries {
		original, converted := originals[e.path]
		if converted && hashes[e.path] != e.hash {
			// To git, this file's line endings are content.
			if err := os.WriteFile(filepath.Join(git.dir, e.path), original, 0o666); err != nil {
				return err
			}
		}
	}
	return nil
}

func mayDifferInLineEnds(pathA, pathB string) bool {
	a, errA := os.Lstat(pathA)
	b, errB := os.Lstat(pathB)
	if errA != nil || errB != nil || !a.Mode().IsRegular() || !b.Mode().IsRegular() {
		return false
	}
	return a.Size() != b.Size() && max(a.Size(), b.Size()) <= largestText
}

// withLineEndsOf returns text with the line endings that model has.
func withLineEndsOf(model, text []byte) []byte {
	lf, crlf := []byte("\n"), []byte("\r\n")
	plain := bytes.ReplaceAll(text, crlf, lf)
	switch {
	case bytes.Equal(plain, bytes.ReplaceAll(model, crlf, lf)):
		return model
	case bytes.Contains(model, crlf):
		return bytes.ReplaceAll(plain, lf, crlf)
	}
	return plain
}
