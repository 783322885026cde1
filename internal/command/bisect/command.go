package bisect

import (
	"context"
	"errors"
	"slices"

	"github.com/tare/tare/internal/command"
	"github.com/tare/tare/internal/experiment/why"
	"github.com/tare/tare/internal/report"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
	"github.com/tare/tare/internal/sys/awake"
	"github.com/tare/tare/internal/workspace"
)

// Command returns tare bisect.
func Command() command.Command {
	return command.Command{
		Name:    "bisect",
		Usage:   "-base revision [flags] [packages] [-args ...]",
		Summary: "find the commit that made a change",
		Help: `Bisect confirms a change from -base to -head, finds the commit that made it,
confirms that against its parent, and says why. It steps round commits that do
not build, and looks inside merges. Your files and the state of git bisect are
never changed.

Of the benchmarks that -bench matches, it follows the one that changed most. If
the change came in several steps, or there is none, it says so.

It exits 0 when done, whatever it found, and 2 if it could not search.

Examples:

  tare bisect -base v1.4.0 -bench Encode ./codec
  tare bisect -base v1.4.0 -head v1.5.0 -bench Encode -unit allocs/op
  tare bisect -base v1.4.0 -main ./cmd/wc -args big.txt
`,
		Declare:  declare,
		Defaults: command.PlanDefaultsBut("vs", "base-flags", "head-flags", "base-env", "head-env"),
	}
}

func declare(flags *command.Flags) command.Action {
	j := new(job)
	j.DeclareSides(flags, "the `revision` that has the change")
	j.DeclareBenchmarks(flags)
	j.UseWorktree()
	j.DeclareAll(flags)
	j.DeclarePrograms(flags)
	j.DeclareExec(flags)
	j.DeclareSampling(flags, command.DefaultTime)
	flags.DeclareTolerance(&j.Method.Tolerance)
	flags.StringVar(&j.unit, "unit", "", "follow the change in this `unit` (default sec/op if that changed, or else another)")
	flags.BoolVar(&j.explain, "why", true, "end with tare why on the commit (default true)")
	flags.DeclareOutput("commit")
	return j.run
}

func (j *job) run(ctx context.Context, c *command.Call) error {
	if err := j.ResolveSampling(c); err != nil {
		return err
	}
	switch {
	case j.Sides.Base == "":
		return errors.New("name the revision from before the change with -base, as in tare bisect -base v1.4.0 -bench Encode")
	case len(j.Sides.Heads) > 1 || slices.ContainsFunc(j.Selection.Patterns, workspace.IsBinary):
		return errors.New("bisect searches the commits from one base to one head; leave out test binaries and any second -head")
	case !slices.Equal(j.Sides.BaseFlags, j.Sides.HeadFlags) || !slices.Equal(j.Sides.BaseEnv, j.Sides.HeadEnv):
		return errors.New("every commit must be built and run alike; give base and head the same flags and environment, or use GOFLAGS")
	}
	ctx, cancel := awake.WithTimeout(ctx, j.TimeLimit())
	defer cancel()
	j.unit = metric.Tidy(j.unit)
	r, err := j.search(ctx)
	if r == nil {
		return err
	}
	if culprit := r.Culprit(); culprit != nil && j.explain && len(j.Selection.Commands) == 0 {
		plan := j.plan(culprit.From, culprit.Commits[0])
		var failed error
		r.Why, failed = why.Run(ctx, why.Options{
			Environment: j.Environment, Sides: plan.Sides, Selection: plan.Selection, Budget: 2 * j.Method.Sampling.Budget,
		})
		if failed != nil && ctx.Err() == nil {
			c.Warn(result.Diagnostic{Code: "not-explained", Message: "the commit could not be explained: " + failed.Error()})
		}
	}
	r.Options.Brief = c.Output.Format == "commit"
	ends := r.Ends.Run
	ends.Command = c.Words
	return errors.Join(err, c.Write(report.Rendering{Document: r.Document, JSON: r.JSON, Warnings: ends.Warnings, Run: ends}))
}
