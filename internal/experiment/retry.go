package experiment

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/tare/tare/internal/git"
	"github.com/tare/tare/internal/subject/gotest"
)

// mayLackSources reports whether err is a failure to build that generators might mend,
// as in a fresh clone, where there are no ignored files to show that they are needed.
func (j *job) mayLackSources(ctx context.Context, err error) bool {
	failure, ok := errors.AsType[*BuildError](err)
	if !ok || j.Prepare != "" || j.generated || failure.Side >= len(j.sides) {
		return false
	}
	s := j.sides[failure.Side]
	repo, err := git.Open(ctx, cmp.Or(s.root, j.Dir))
	if err != nil || s.tree.GOROOT || s.binary != "" {
		return false
	}
	if directives, _ := repo.Grep(ctx, `^//go:generate `, "*.go"); len(directives) == 0 {
		return false
	}
	// An ordinary slip in the code should not set every generator running.
	rules, _ := repo.Grep(ctx, ignoresSource, "*.gitignore")
	return len(rules) > 0 || j.missesFiles(ctx, failure.Side)
}

// ignoresSource matches a line of a .gitignore that hides source files: it ends as they
// do, or in a wildcard after part of a name such as zz_generated or .pb.
const ignoresSource = `^[^#!].*(\.(go|s|c|h|syso)|(gen|pb|mock|templ)[^/]*\*)[[:space:]]*$`

// missesFiles reports whether side i lacks a package that it imports or a file that it embeds.
func (j *job) missesFiles(ctx context.Context, i int) bool {
	for g, packages := range j.wanted(i) {
		dependencies, _ := j.builtFrom(ctx, g, packages...)
		if slices.ContainsFunc(dependencies, func(d gotest.Package) bool { return d.Error != nil }) {
			return true
		}
	}
	return false
}

// checkpoint returns a copy of the job, as far as its steps change it.
func (j *job) checkpoint() job {
	saved, run := *j, *j.run
	saved.run, saved.sides = &run, nil
	for _, s := range j.sides {
		copied := *s
		saved.sides = append(saved.sides, &copied)
	}
	return saved
}

// startAgain returns the job to a checkpoint, and has it run the generators this time.
func (j *job) startAgain(ctx context.Context, saved job) error {
	repo, err := git.Open(ctx, j.Dir)
	if err != nil {
		return err
	}
	*j = saved
	j.lacking = true
	for i, s := range j.sides {
		s.repo = repo // a side that was built in place now needs a copy
		if err := j.discardCopy(i); err != nil {
			return err
		}
	}
	return nil
}
