package ab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/tare/tare/internal/command"
	"github.com/tare/tare/internal/experiment"
	"github.com/tare/tare/internal/git"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/sys/awake"
	"github.com/tare/tare/internal/text/phrase"
	"github.com/tare/tare/internal/workspace"
)

// mostCommits is the longest range that is measured without -max-time, which keeps a slip
// in a revision from starting a run of many hours.
const mostCommits = 50

// leastShare is what a commit gets of -max-time while any is left: a few commits with
// verdicts are worth more than many that were only built.
const leastShare = 10 * time.Second

// A rangeJob compares each commit of a range with its parent.
type rangeJob struct {
	*options
	repo *git.Repo
	git.Range

	unbuilt map[string]bool // by hash, the commits that were found not to build
	cause   error           // why the first commit that was not measured was not
}

// isRange reports whether the value of a -head is a range of commits.
func isRange(head string) bool { return git.IsRange(head) && !workspace.IsBinary(head) }

// checkRange refuses the flags that have no meaning for a range.
func (a *options) checkRange(c *command.Call) error {
	stdin, err := os.Stat(a.Selection.Stdin)
	switch {
	case len(a.Sides.Heads) > 1:
		return errors.New("a range gives all the heads; leave out every other -head")
	case c.Typed("base"):
		return errors.New("each commit of a range is compared with its parent; leave out -base, or give -head one revision")
	case len(a.Selection.Rivals) > 0 || len(a.Selection.Commands) > 1 || slices.ContainsFunc(a.Selection.Patterns, workspace.IsBinary):
		return errors.New("a range compares commits; leave out -vs, test binaries and any second -exec")
	case !slices.Equal(a.Sides.BaseFlags, a.Sides.HeadFlags) || !slices.Equal(a.Sides.BaseEnv, a.Sides.HeadEnv):
		return errors.New("every commit of a range must be built and run alike; give base and head the same flags and environment")
	case a.Selection.Shard.Count > 0:
		return errors.New("a range cannot be sharded; give each machine a part of the range")
	case a.Selection.Stdin == "-" || err == nil && !stdin.Mode().IsRegular() && a.Selection.Stdin != os.DevNull:
		return errors.New("-stdin must name a file, since every commit reads it again")
	}
	return nil
}

// measureRange returns a run with a pass for every commit of the range, even if ctx ends or
// time runs out first. It fails if it could measure none.
func (a *options) measureRange(ctx context.Context, c *command.Call) (*result.Run, error) {
	j := &rangeJob{options: a, unbuilt: make(map[string]bool)}
	text := a.Sides.Heads[0]
	err := a.checkRange(c)
	if err == nil {
		j.repo, err = git.Open(ctx, c.Dir)
	}
	if err == nil {
		j.Range, err = j.repo.Range(ctx, text)
	}
	if err != nil {
		return nil, err
	}
	if len(j.Commits) > mostCommits && a.MaxTime == 0 {
		return nil, fmt.Errorf("%s has %d commits, and each takes as long as a whole tare ab; "+
			"narrow it to %d, give -max-time, or find one change with tare bisect", text, len(j.Commits), mostCommits)
	}

	run := &result.Run{
		Version: result.Version, Title: "each commit of " + text + " against its parent", Started: time.Now(), Range: true,
		Sides: []result.Side{sideOf(j.From), sideOf(j.To)}, Rules: a.Method.Rules(),
	}
	c.Say(fmt.Sprintf("comparing %s, oldest first", phrase.Count(len(j.Commits), "commit")))
	start := awake.Now()
	for i, commit := range j.Commits {
		left := len(j.Commits) - i
		pass := j.compare(ctx, commit, i, a.TimeLimit()-awake.Since(start))
		pass.Merge = len(commit.Parents) > 1
		run.More = append(run.More, pass)
		if left > 1 && pass.Omitted == nil && ctx.Err() == nil {
			rest := min(awake.Since(start)/time.Duration(i+1)*time.Duration(left-1), a.TimeLimit()-awake.Since(start))
			c.Say(fmt.Sprintf("%d of %d done, about %s left", i+1, len(j.Commits), phrase.Roughly(max(rest, 0))))
		}
	}
	at := slices.IndexFunc(run.More, func(pass *result.Run) bool { return pass.Omitted == nil })
	if at < 0 {
		return nil, cmp.Or(ctx.Err(), fmt.Errorf("no commit of %s could be measured: %w", text, j.cause))
	}
	first := run.More[at]
	run.Seed, run.Machine, run.Args, run.Folder = first.Seed, first.Machine, first.Args, first.Folder
	run.Sides[0].Go, run.Sides[1].Go = first.Sides[0].Go, first.Sides[1].Go
	run.Seconds = awake.Since(start).Seconds()
	return run, nil
}

func sideOf(c git.Commit) result.Side {
	return result.Side{Label: fmt.Sprintf("%.7s", c.Hash), Commit: c.Hash, Subject: c.Subject}
}

// compare returns the pass of the n'th commit, given the time that is left for it and the rest.
func (j *rangeJob) compare(ctx context.Context, commit git.Link, n int, left time.Duration) *result.Run {
	omit := func(code, reason, remedy string) *result.Run {
		j.cause = cmp.Or(j.cause, errors.New(reason+"; "+remedy))
		return &result.Run{
			Version: result.Version, Sides: []result.Side{{}, sideOf(commit.Commit)},
			Omitted: &result.Diagnostic{Code: code, Message: reason, Remedy: remedy},
		}
	}
	base := j.baseOf(commit)
	switch {
	case ctx.Err() != nil:
		return omit("interrupted", "the run was interrupted", "measure the rest of the range")
	case left <= 0:
		return omit("max-time", "-max-time left no time for it", "allow more, or narrow the range")
	case len(commit.Parents) == 0:
		return omit("no-parent", "it has no parent", "measure it alone, with tare run -head")
	case base == "":
		return omit("parent-not-built", "its parent does not build", "start the range at a commit that builds")
	}

	plan, env := j.Plan, j.Environment
	plan.Sides.Base, plan.Sides.Heads, plan.Sides.ExtraFrom = base[:12], []string{commit.Hash[:12]}, j.To.Hash
	if !plan.Sides.Graft {
		plan.Sides.ExtraFrom = ""
	}
	plan.Method.Passes = len(j.Commits)
	if plan.MaxTime > 0 {
		plan.MaxTime = max(left/time.Duration(len(j.Commits)-n), min(left, leastShare))
	}
	env.Progress = commitProgress{env.Progress, fmt.Sprintf("%d of %d, %.7s: ", n+1, len(j.Commits), commit.Hash)}
	start := awake.Now()
	pass, err := experiment.Run(ctx, env, plan)
	if pass != nil {
		pass.SteppedTo = base != commit.Parents[0]
		pass.Sides[0].Label, pass.Sides[1].Label = base[:7], commit.Hash[:7]
		if err != nil {
			pass.Warn("commit-cut-short", "measuring ended early: "+err.Error(), "compare that commit alone, with -head")
		}
		return pass
	}

	unbuilt, isBuild := errors.AsType[*workspace.BuildError](err)
	switch {
	case ctx.Err() != nil:
		return j.compare(ctx, commit, n, left)
	case isBuild && unbuilt.Side == 0:
		j.unbuilt[base], j.cause = true, cmp.Or(j.cause, err)
		return j.compare(ctx, commit, n, left-awake.Since(start))
	case isBuild:
		j.unbuilt[commit.Hash], j.cause = true, cmp.Or(j.cause, err)
		return omit("commit-not-built", "it does not build: "+unbuilt.Complaint(), "mend that commit, or leave the package out")
	case errors.Is(err, workspace.ErrNoMatch) || errors.Is(err, workspace.ErrNoneCompiles):
		j.cause = cmp.Or(j.cause, err)
		return omit("no-benchmark", "it can run none of the selected benchmarks", "start the range after it")
	case plan.MaxTime > 0 && awake.Since(start) >= plan.MaxTime:
		return j.compare(ctx, commit, n, 0)
	}
	j.cause = cmp.Or(j.cause, err)
	reason, _, _ := strings.Cut(err.Error(), "\n")
	return omit("commit-not-measured", reason, "compare that commit alone, with -head")
}

// baseOf returns the hash of a commit's first parent or, if that does not build, of the
// nearest before it that may. It returns nothing if the range has none.
func (j *rangeJob) baseOf(commit git.Link) string {
	for len(commit.Parents) > 0 {
		parent := commit.Parents[0]
		if !j.unbuilt[parent] {
			return parent
		}
		at := slices.IndexFunc(j.Commits, func(c git.Link) bool { return c.Hash == parent })
		if at < 0 {
			break
		}
		commit = j.Commits[at]
	}
	return ""
}

// A commitProgress shows the work on one commit among many.
type commitProgress struct {
	workspace.Progress
	prefix string
}

func (p commitProgress) Status(text string) { p.Progress.Status(p.prefix + text) }

func (p commitProgress) Say(text string) { p.Progress.Say(p.prefix + text) }

func (p commitProgress) Show(text string) { p.Progress.Show(p.prefix + text) }
