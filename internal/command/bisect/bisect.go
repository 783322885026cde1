// Package bisect is tare bisect: it confirms a change between two
// revisions, and finds the commits that made it.
//
// Every comparison is one run of package experiment, on copies of two commits, with the
// head revision's version of the benchmark on both.
package bisect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"os"
	"slices"

	"github.com/tare/tare/internal/analysis/cause"
	"github.com/tare/tare/internal/command"
	"github.com/tare/tare/internal/experiment"
	"github.com/tare/tare/internal/git"
	"github.com/tare/tare/internal/judge/compare"
	"github.com/tare/tare/internal/report/explanation"
	"github.com/tare/tare/internal/result/metric"
	"github.com/tare/tare/internal/sys/awake"
)

// A Finding is the kind of answer.
type Finding string

// The findings.
const (
	One     Finding = "one"     // one commit made the change
	Among   Finding = "among"   // one step made it, within commits that cannot be measured
	Several Finding = "several" // more steps than one did, or many that are too small to find
	None    Finding = "none"    // there is no change
	Unsure  Finding = "unsure"  // the change, or the step that made it, could not be confirmed
)

// A Report is what the search found.
type Report struct {
	Finding Finding
	Ends    *compare.Report // the base against the head
	Change  *compare.Row    // the row of Ends that was followed; nil if none changed
	Commits int             // after the base, on the line that was searched

	Steps       []Step
	Comparisons []Comparison // after the first, as they were made
	Unfit       []Unfit
	Seconds     float64

	Why *cause.Report // explains the one commit that was found; may be nil
	explanation.Options
}

// A Step is a confirmed change from one commit to a later one.
type Step struct {
	From    git.Commit
	Commits []git.Commit // those after From, one of which made it; all but the last are unmeasured
	Row     compare.Row
	Share   float64 // of the whole change

	Merge    bool        // the commit is a merge, and no branch shows the change by itself
	MergedBy *git.Commit // if it lies on a branch

	margin     float64 // of Share
	unfinished bool    // the search ran out of comparisons within it
}

// A Comparison is one that the search made.
type Comparison struct {
	From, To git.Commit
	Row      compare.Row
}

// An Unfit is a commit that the search stepped round.
type Unfit struct {
	Hash    string `json:"commit"`
	Subject string `json:"-"`
	Reason  string `json:"reason"`
}

// Culprit returns the step of the one commit that made the change, or nil.
func (r *Report) Culprit() *Step {
	if r.Finding != One {
		return nil
	}
	return &r.Steps[0]
}

// A job is one call of tare bisect. Its plan compares the ends: one base, and at most one head.
type job struct {
	command.PlanFlags
	unit    string // tidy; empty to choose
	explain bool

	repo   *git.Repo
	report *Report
}

// search fills in the report and returns it. If ctx ends once the change is confirmed,
// it returns the comparisons so far, as unsure.
func (j *job) search(ctx context.Context) (*Report, error) {
	start := awake.Now()
	j.report = &Report{Finding: Unsure, Options: explanation.Options{Dir: j.Sides.Dir}}
	line, err := j.line(ctx)
	if err == nil {
		err = j.confirm(ctx)
	}
	if err != nil {
		return nil, err
	}
	r := j.report
	r.Commits = len(line) - 1
	if r.Change != nil {
		s := &search{read: j.read, branches: j.branches, unfit: make(map[string]bool), left: mostReadings(len(line))}
		r.Steps, err = s.find(ctx, line, 1)
		if err == nil {
			r.Finding = conclude(r.Steps, r.Comparisons, j.share)
		}
	}
	r.Seconds = awake.Since(start).Seconds()
	if ctx.Err() != nil {
		err = nil
	}
	return r, err
}

// mostReadings keeps noise from making a search endless. It allows six for each halving
// of the line, which is enough to go back and to find several steps.
func mostReadings(commits int) int { return 12 + 6*bits.Len(uint(commits)) }

// line returns the commits from the base to the head.
func (j *job) line(ctx context.Context) (line []git.Link, err error) {
	if j.repo, err = git.Open(ctx, j.Sides.Dir); err != nil {
		return nil, err
	}
	if len(j.Sides.Heads) == 0 {
		j.Sides.Heads = []string{"HEAD"}
	}
	base, errBase := j.repo.Resolve(ctx, j.Sides.Base)
	head, errHead := j.repo.Resolve(ctx, j.Sides.Heads[0])
	if err := cmp.Or(errBase, errHead); err != nil {
		return nil, err
	}
	if base.Hash == head.Hash {
		return nil, fmt.Errorf("%s and %s are the same commit; name an older one with -base", j.Sides.Base, j.Sides.Heads[0])
	}
	stdin := j.Selection.Stdin
	info, err := os.Stat(stdin)
	if stdin == "-" || err == nil && !info.Mode().IsRegular() && stdin != os.DevNull {
		return nil, errors.New("-stdin must name a file, since every comparison reads it again")
	}
	j.Sides.GraftFrom = head.Hash
	line, err = j.repo.Line(ctx, base, head)
	if !errors.Is(err, git.ErrNotAncestor) {
		return line, err
	}
	remedy := "if the clone is shallow, git fetch --unshallow gets the commits between them"
	if fork, ok, _ := j.repo.Fork(ctx, base.Hash, head.Hash); fork.Hash == head.Hash {
		remedy = "swap them, since bisect finds gains as well as losses"
	} else if ok {
		remedy = fmt.Sprintf("search from where they part, with -base %.12s", fork.Hash)
	}
	return nil, fmt.Errorf("%s is not an ancestor of %s; %s", j.Sides.Base, j.Sides.Heads[0], remedy)
}

// confirm compares the ends, and chooses the row to follow.
func (j *job) confirm(ctx context.Context) error {
	plan := j.Plan
	for range 2 {
		run, err := experiment.Run(ctx, j.Environment, plan)
		if err != nil {
			return err
		}
		r := compare.Run(run)
		rows := slices.DeleteFunc(slices.Clone(r.Rows), func(row compare.Row) bool {
			return !compares(row, j.unit)
		})
		if len(rows) == 0 && ctx.Err() == nil {
			return fmt.Errorf("no benchmark gives %s at both ends; tare ab -v with the same flags shows what they give",
				cmp.Or(j.unit, "a result"))
		}
		j.report.Ends, j.report.Change = r, largest(rows)
		doubted := slices.ContainsFunc(rows, func(row compare.Row) bool {
			return row.Verdict == compare.Unsure && (j.unit != "" || row.Unit == metric.Time)
		})
		if j.report.Change != nil || ctx.Err() != nil {
			break
		}
		if !doubted {
			j.report.Finding = None
			break
		}
		// Nothing can be found without this, so it is worth another and longer try.
		plan.Method.Sampling.Budget *= 3
	}
	return nil
}

// largest returns the row that changed most, of those in time if any did, or nil.
func largest(rows []compare.Row) *compare.Row {
	rows = slices.DeleteFunc(rows, func(row compare.Row) bool { return !row.Verdict.Differs() })
	if len(rows) == 0 {
		return nil
	}
	// The near end of the interval is how large a change surely is.
	const endless = 10 // on a scale of logarithms, which has no place for a change from or to zero
	weight := func(row compare.Row) float64 {
		least := min(math.Abs(math.Log1p(row.Low)), math.Abs(math.Log1p(row.High)), endless)
		switch {
		case math.IsNaN(least):
			return endless
		case row.Unit == metric.Time:
			return 2*endless + least
		}
		return least
	}
	return new(slices.MaxFunc(rows, func(a, b compare.Row) int { return cmp.Compare(weight(a), weight(b)) }))
}

// conclude says what the steps amount to.
func conclude(steps []Step, made []Comparison, share func(compare.Row) reading) Finding {
	// Where the sides ran different benchmarks, a step may be only the edit.
	if slices.ContainsFunc(steps, func(s Step) bool { return s.unfinished || s.Row.Benchmark != nil && s.Row.Benchmark.Edited }) {
		return Unsure
	}
	if len(steps) > 1 {
		return Several
	}
	if len(steps) == 1 && steps[0].Share+min(steps[0].margin, leastShare)/2 >= mostShare {
		if len(steps[0].Commits) > 1 {
			return Among
		}
		return One
	}
	// Some stretch surely holds a part of the change, and surely not all of it.
	if slices.ContainsFunc(made, func(c Comparison) bool {
		r := share(c.Row)
		return r.real() && r.share+r.margin < wholeShare
	}) {
		return Several
	}
	return Unsure
}
