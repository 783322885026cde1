package bisect

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/tare/tare/internal/experiment"
	"github.com/tare/tare/internal/git"
	"github.com/tare/tare/internal/judge/compare"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/workspace"
)

// plan returns the comparison of two commits on the benchmark that is followed.
func (j *job) plan(from, to git.Commit) experiment.Plan {
	sides := j.Sides
	sides.Base, sides.Heads = from.Hash[:12], []string{to.Hash[:12]}
	// Every step runs the version that the ends ran.
	sides.Worktree = workspace.WorktreeNever
	if j.report.Ends.Run.ExtraOf(j.report.Change.Benchmark) != nil {
		sides.Worktree = workspace.WorktreeAlways
	}
	return experiment.Plan{Sides: sides, Selection: j.Only(j.report.Change.Benchmark), Method: j.Method}
}

// read compares two commits, until their share of the change is clear enough.
func (j *job) read(ctx context.Context, from, to git.Commit, decisive bool) (reading, error) {
	env, plan := j.Environment, j.plan(from, to)
	env.Progress = stepProgress{j.Environment.Progress, fmt.Sprintf("%.7s to %.7s: ", from.Hash, to.Hash)}
	plan.Selection.Unreached = j.Selection.Unreached
	plan.Method.Sampling.Enough = func(b *result.Benchmark, rules result.Rules) bool {
		row, ok := j.row(compare.Benchmark(b, rules, result.Settled))
		return !ok || j.share(row).margin <= leastShare && (!decisive || row.Verdict != compare.Unsure)
	}
	if decisive {
		plan.Method.Sampling.Budget *= 2
	}
	run, err := experiment.Run(ctx, env, plan)
	if ctx.Err() != nil {
		return reading{}, ctx.Err()
	}
	if failure, ok := errors.AsType[*workspace.BuildError](err); ok {
		return reading{}, j.unfit([]git.Commit{from, to}[min(failure.Side, 1)], "it does not build")
	} else if errors.Is(err, workspace.ErrNoneCompiles) {
		return reading{}, j.unfit(to, "the benchmark does not compile against it")
	} else if err != nil {
		return reading{}, fmt.Errorf("compare %.12s with %.12s: %w", to.Hash, from.Hash, err)
	}
	row, ok := j.row(compare.Run(run).Rows)
	if !ok {
		commit, reason := to, "it does not give "+j.report.Change.Unit+" for the benchmark"
		for _, b := range run.Benchmarks {
			if side := slices.IndexFunc(b.Outcomes, func(o result.Outcome) bool { return o.State != result.Runs }); side >= 0 {
				commit, reason = []git.Commit{from, to}[side], strings.TrimSuffix(b.Outcomes[side].Error(), ": ")
			}
		}
		return reading{}, j.unfit(commit, reason)
	}
	j.report.Comparisons = append(j.report.Comparisons, Comparison{from, to, row})
	r := j.share(row)
	j.Environment.Progress.Say(fmt.Sprintf("%.7s to %.7s holds %.0f%% of the change", from.Hash, to.Hash, max(100*r.share, 0)))
	return r, nil
}

func (j *job) unfit(c git.Commit, reason string) error {
	j.report.Unfit = append(j.report.Unfit, Unfit{c.Hash, c.Subject, reason})
	j.Environment.Progress.Say(fmt.Sprintf("stepping round %.7s: %s", c.Hash, reason))
	return fmt.Errorf("%.12s: %w: %s", c.Hash, errUnfit, reason)
}

// row returns the row in the unit that is followed.
func (j *job) row(rows []compare.Row) (compare.Row, bool) {
	at := slices.IndexFunc(rows, func(row compare.Row) bool { return compares(row, j.report.Change.Unit) })
	if at < 0 {
		return compare.Row{}, false
	}
	return rows[at], true
}

// compares reports whether a row tells of the change in a unit, or in any if that is empty. One that is unreached does in all.
func compares(row compare.Row, unit string) bool {
	return row.Benchmark.Unreached || row.Pairs > 0 && (unit == "" || row.Unit == unit)
}

// share returns a row as a part of the whole change.
func (j *job) share(row compare.Row) reading {
	if row.Benchmark != nil && row.Benchmark.Unreached {
		return reading{row: row}
	}
	size := func(row compare.Row, head float64) float64 { return math.Log(head / row.Base) }
	whole := *j.report.Change
	if whole.Base <= 0 || whole.Head <= 0 || row.Base <= 0 || row.Head <= 0 {
		size = func(row compare.Row, head float64) float64 { return head - row.Base }
	}
	all := size(whole, whole.Head)
	r := reading{share: size(row, row.Head) / all, row: row}
	r.margin = math.Abs((size(row, row.Base*(1+row.High)) - size(row, row.Base*(1+row.Low))) / 2 / all)
	if math.IsNaN(r.margin) {
		r.margin = 0
		if row.Verdict == compare.Unsure {
			r.margin = math.Inf(1)
		}
	}
	return r
}

func (j *job) branches(ctx context.Context, merge git.Link, parent git.Commit) (lines [][]git.Link, err error) {
	for _, hash := range merge.Parents {
		if hash == parent.Hash {
			continue
		}
		tip, errTip := j.repo.Resolve(ctx, hash)
		fork, related, errFork := j.repo.Fork(ctx, parent.Hash, hash)
		if err := errors.Join(errTip, errFork); err != nil {
			return nil, err
		}
		if related && fork.Hash != hash {
			line, err := j.repo.Line(ctx, fork, tip)
			if err != nil {
				return nil, err
			}
			lines = append(lines, line)
		}
	}
	return lines, nil
}

// A stepProgress shows the work of one comparison among many, and leaves no lines.
type stepProgress struct {
	workspace.Progress
	prefix string
}

func (p stepProgress) Status(text string) { p.Progress.Status(p.prefix + text) }

func (stepProgress) Show(string) {}

func (p stepProgress) Say(text string) { p.Status(text) }
