package workspace

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/tare/tare/internal/workspace/revert"
)

// A Variant is a side that is made from the head, or else the base as it is.
type Variant struct {
	Label string
	Base  bool
	Files map[string][]byte // by relative path, those that differ from the head's; nil for one that it lacks
}

// vary puts the variants, if any, in the place of the base and the head.
func (w *Workspace) vary() {
	if len(w.Variants) == 0 {
		return
	}
	base, head := w.Sides[0], w.Sides[len(w.Sides)-1]
	w.Sides = nil
	for i, v := range w.Variants {
		s := new(*head)
		if v.Base {
			s = new(*base)
		}
		s.index, s.role, s.Label, s.changes = i, "", v.Label, v.Files
		w.Sides = append(w.Sides, s)
	}
}

// writeChanges makes the copy of each variant differ from the head as it should. That comes after
// the generators, which would undo it.
func (w *Workspace) writeChanges() error {
	for _, s := range w.Sides {
		for name, content := range s.changes {
			if err := replaceFile(s.root, name, content); err != nil {
				return fmt.Errorf("make %s: %w", s, err)
			}
			w.Suites = nil // which list the files as they were
		}
	}
	return nil
}

// replaceFile writes a file of a copy, or removes it if it has no content. The copy may
// have links to the user's own files, and none of those is written through.
func replaceFile(dir, name string, content []byte) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := root.RemoveAll(name); err != nil || content == nil {
		return err
	}
	if err := root.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	return root.WriteFile(name, content, 0o666)
}

// Diff finds the edits from the base to the head in a suite that has been built, a declaration at
// a time. Reached is as for revert.Compare. It returns nil unless the sides are copies of a repository.
func (w *Workspace) Diff(ctx context.Context, s *Suite, reached func(name string) bool) (*revert.Diff, error) {
	var sides [2]revert.Side
	for i, p := range []*Part{s.Parts[0], s.Parts[len(s.Parts)-1]} {
		if p.Side.root == "" {
			return nil, nil
		}
		compile := p.Go.CompileTest
		if w.Found == Programs {
			compile = p.Go.CompileMain
		}
		packages, err := compile(ctx, p.Package)
		if err != nil {
			return nil, err
		}
		sides[i] = revert.Side{Root: p.Side.root, Packages: packages}
	}
	return revert.Compare(sides[0], sides[1], w.differences(), reached), nil
}
