package passes

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"time"

	"github.com/tare/tare/internal/config"
	"github.com/tare/tare/internal/git"
	"github.com/tare/tare/internal/judge/budget"
	"github.com/tare/tare/internal/result"
)

// A review is what the commits between base and head say about the check itself.
type review struct {
	result.Gate
	sides    []result.Side
	warnings []result.Diagnostic
	shallow  bool // the clone may hide commits that accept a regression
}

// newReview finds the budgets that head edited, and the regressions that it accepts.
// Both go by the base of the command line, even for a budget that is pinned to
// another: an acceptance would otherwise last for as long as the pin.
func newReview(ctx context.Context, opts Options) (*review, error) {
	r := &review{Gate: result.Gate{Acceptances: opts.Acceptances}}
	// Not every check needs a base. A pass that does will say why there is none.
	sides, err := opts.ChooseSides(ctx)
	if err != nil || sides[0].Commit == "" || sides[0].Dirty {
		return r, ctx.Err()
	}
	repo, err := git.Open(ctx, opts.Sides.Dir)
	if err != nil {
		return nil, err
	}
	r.sides = sides
	if err := r.findEdits(ctx, repo, opts); err != nil {
		return nil, fmt.Errorf("compare the budgets with the base's: %w", err)
	}
	if err := r.findAcceptances(ctx, repo); err != nil {
		return nil, fmt.Errorf("read the messages of head's commits: %w", err)
	}
	return r, nil
}

func (r *review) findEdits(ctx context.Context, repo *git.Repo, opts Options) error {
	base, err := r.budgetsAt(ctx, repo, opts.Sides.Dir, r.sides[0])
	if err != nil {
		return err
	}
	r.BudgetEdits = budget.Edits(base, opts.File.Budgets)
	if len(r.BudgetEdits) > 0 || len(opts.Sides.Heads) == 0 {
		return nil
	}
	// The budgets in force are the working tree's, and a named head may have others.
	head, err := r.budgetsAt(ctx, repo, opts.Sides.Dir, r.sides[1])
	r.BudgetEdits = budget.Edits(base, head)
	return err
}

// budgetsAt returns the budgets that would apply in dir if a side's commit were checked out.
func (r *review) budgetsAt(ctx context.Context, repo *git.Repo, dir string, side result.Side) ([]result.Budget, error) {
	within, err := filepath.Rel(repo.Root, dir)
	if err != nil {
		return nil, err
	}
	folder, name := filepath.ToSlash(within), config.FileName
	for {
		data, found, err := repo.ReadFile(ctx, side.Commit, path.Join(folder, config.FileName))
		switch {
		case found:
			return r.parse(name, data, side), nil
		case err != nil || folder == ".":
			return nil, err
		}
		folder, name = path.Dir(folder), "../"+name
	}
}

// parse returns the budgets in a side's file. One that head had to mend must not stop the check.
func (r *review) parse(name string, data []byte, side result.Side) []result.Budget {
	file, err := config.Parse(name, data)
	if err == nil {
		err = file.BudgetFault
	}
	if err != nil {
		r.warnings = append(r.warnings, result.Diagnostic{
			Code:    "base-budgets-unreadable",
			Message: fmt.Sprintf("the budgets of %s cannot be read, so it counts as having none: %v", side.Label, err),
			Remedy:  "git diff shows what head edited",
		})
		return nil
	}
	return file.Budgets
}

func (r *review) findAcceptances(ctx context.Context, repo *git.Repo) error {
	trailers, whole, err := repo.Trailers(ctx, r.sides[0].Commit, r.sides[1].Commit, budget.AcceptKey)
	r.shallow = !whole
	for _, t := range trailers {
		a := budget.ParseAcceptance(t.Value, t.Commit)
		if t.Misplaced {
			a.Problem = "it is no trailer to git; put it in the last paragraph of the message, with only other trailers"
		}
		r.Acceptances = append(r.Acceptances, a)
	}
	return err
}

// addTo puts the review in the first pass of a check.
func (r *review) addTo(run *result.Run) {
	run.Gate = r.Gate
	run.Warnings = append(run.Warnings, r.warnings...)
	if !r.shallow {
		return
	}
	for _, l := range budget.Judge(run) {
		if l.State == budget.Broken && l.Limit == budget.Change {
			run.Warn("shallow-clone", "this shallow clone lacks commits between base and head, and so any "+budget.AcceptKey+" in them",
				"run git fetch --unshallow, or give -accept")
		}
	}
}

// alone returns a check that measured nothing, to carry the review.
func (r *review) alone() *result.Run {
	run := &result.Run{
		Version: result.Version, Title: r.sides[1].Label + " against " + r.sides[0].Label, Started: time.Now(), Sides: r.sides,
	}
	r.addTo(run)
	return run
}
