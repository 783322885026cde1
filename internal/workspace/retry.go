package workspace

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/tare/tare/internal/git"
	"github.com/tare/tare/internal/text/distinct"
	"github.com/tare/tare/internal/workspace/gocmd"
)

// mayLackSources reports whether err is a failure to build that generators might mend,
// as in a fresh clone, where there are no ignored files to show that they are needed.
func (w *Workspace) mayLackSources(ctx context.Context, err error) bool {
	failure, ok := errors.AsType[*BuildError](err)
	if !ok || w.Prepare != "" || w.generators == haveRun {
		return false
	}
	s := w.allSides()[failure.Side]
	repo, err := git.Open(ctx, cmp.Or(s.root, w.Dir))
	if err != nil || s.tree.GOROOT || s.prebuilt != "" {
		return false
	}
	if directives, _ := repo.Grep(ctx, `^//go:generate `, "*.go"); len(directives) == 0 {
		return false
	}
	// An ordinary slip in the code should not set every generator running.
	rules, _ := repo.Grep(ctx, ignoresSource, "*.gitignore")
	return len(rules) > 0 || w.missesFiles(ctx, s)
}

// ignoresSource matches a line of a .gitignore that hides source files: it ends as they
// do, or in a wildcard after part of a name such as zz_generated or .pb.
const ignoresSource = `^[^#!].*(\.(go|s|c|h|syso)|(gen|pb|mock|templ)[^/]*\*)[[:space:]]*$`

// missesFiles reports whether a side lacks a package that it imports or a file that it embeds.
func (w *Workspace) missesFiles(ctx context.Context, s *Side) bool {
	dependencies, _ := w.builtFrom(ctx, w.wanted(s)...)
	return slices.ContainsFunc(dependencies, func(d gocmd.Package) bool { return d.Error != nil })
}

// allSides returns the sides and, last, that of GraftFrom.
func (w *Workspace) allSides() []*Side { return distinct.Append(slices.Clone(w.Sides), w.graftSide) }

// clone returns a copy of w from before Find, which later steps leave alone.
func (w *Workspace) clone() Workspace {
	saved := *w
	saved.Run, saved.Sides = new(*w.Run), nil
	for _, s := range w.allSides() {
		saved.graftSide = new(*s)
		saved.Sides = append(saved.Sides, saved.graftSide)
	}
	saved.Sides = saved.Sides[:len(w.Sides)]
	return saved
}

// startAgain returns w to a clone.
func (w *Workspace) startAgain(saved Workspace) error {
	*w = saved
	for _, s := range w.allSides() {
		s.repo = w.repo // a side that was built in place now needs a copy
		if err := w.discardCopy(s); err != nil {
			return err
		}
	}
	return nil
}
