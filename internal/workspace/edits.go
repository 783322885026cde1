package workspace

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tare/tare/internal/git"
	"github.com/tare/tare/internal/gosource"
	"github.com/tare/tare/internal/workspace/checkout"
)

// worktreeEdits is how the working tree differs from HEAD.
type worktreeEdits struct {
	any        bool
	digest     string   // of those that a benchmark may meet; empty if there are none
	onlyStrays []string // every edit, if all are untracked files that no build uses
}

func (w *Workspace) findEdits(ctx context.Context, repo *git.Repo) (worktreeEdits, error) {
	edits, err := repo.Edits(ctx, w.Outputs...)
	found := worktreeEdits{any: len(edits) > 0}
	if err != nil || !found.any {
		return found, err
	}
	untracked := make(map[string]bool)
	for _, e := range edits {
		untracked[e.Path] = e.Untracked
	}
	embedded := checkout.Embedded(repo.Root)
	var used []git.Edit
	var strays []string
	for _, e := range edits {
		if e.Untracked && !embedded(e.Path) && isStray(repo.Root, e.Path, untracked) {
			strays = append(strays, e.Path)
		} else {
			used = append(used, e)
		}
	}
	if len(used) == 0 {
		found.onlyStrays = strays
	}
	if w.Sharded {
		// A stray file may be input that the shards must agree on, or the last shard's report.
		read, err := namedInSource(ctx, repo, strays)
		if err != nil {
			return found, err
		}
		for _, path := range read {
			used = append(used, git.Edit{Path: path, Untracked: true})
		}
	}
	if len(used) > 0 {
		found.digest, err = repo.Digest(ctx, used)
	}
	return found, err
}

var neverBuilt = regexp.MustCompile(`(?m)^//go:build ignore\r?$`)

// isStray reports whether, to judge by the source, neither a build nor a test would use an
// untracked file that is not embedded. It may err that way, since head still gets the file.
func isStray(root, path string, untracked map[string]bool) bool {
	name, file := filepath.Base(path), filepath.Join(root, path)
	slashed := "/" + filepath.ToSlash(path)
	switch {
	case strings.Contains(slashed, "/testdata/"):
		return strings.Contains(slashed, "/testdata/fuzz/")
	case !checkout.IsSource(name), strings.HasPrefix(name, "."), strings.HasPrefix(name, "_"):
		return true
	case !checkout.IsCompiled(name):
		return false
	}
	text, _ := os.ReadFile(file)
	if neverBuilt.Match(text) {
		return true
	}
	if bytes.Contains(text, []byte("func Benchmark")) {
		return false
	}
	// Nothing that is committed can import a package that is not.
	return !slices.ContainsFunc(gosource.Files(filepath.Dir(file)), func(sibling string) bool {
		return !untracked[filepath.Join(filepath.Dir(path), filepath.Base(sibling))]
	})
}

// namedInSource returns those of paths that are source files, or that end a path in a
// Go string, or whose folder is part of one.
func namedInSource(ctx context.Context, repo *git.Repo, paths []string) ([]string, error) {
	// mostNames keeps the expression within what a command line holds.
	const mostNames = 200
	names := func(path string) []string { return []string{filepath.Base(path), filepath.Base(filepath.Dir(path))} }
	var quoted []string
	for _, path := range paths {
		for _, name := range names(path) {
			if name != "." && !strings.Contains(name, "\n") {
				quoted = append(quoted, regexp.QuoteMeta(name))
			}
		}
	}
	slices.Sort(quoted)
	quoted = slices.Compact(quoted)
	if len(quoted) == 0 || len(quoted) > mostNames {
		return paths, nil
	}
	matches, err := repo.Grep(ctx, `["/](`+strings.Join(quoted, "|")+`)["/]`, "*.go")
	found := make(map[string]bool)
	for _, match := range matches {
		found[strings.Trim(match, `"/`)] = true
	}
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		return !checkout.IsSource(path) && !slices.ContainsFunc(names(path), func(name string) bool { return found[name] })
	}), err
}
