package bisect

import (
	"context"
	"errors"
	"slices"

	"github.com/tare/tare/internal/command"
	"github.com/tare/tare/internal/experiment/why"
	"github.com/tare/tare/internal/report"
	"github.com/tare/tare/internal/report/explanation"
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

type commandFlags struct {
	command.PlanFlags
	unit    string
	explain bool
}

func declare(flags *command.Flags) command.Action {
	b := new(commandFlags)
	b.DeclareSides(flags, command.HeadsUsage)
	b.DeclareBenchmarks(flags)
	b.DeclareRivals(flags)
	b.DeclarePrograms(flags)
	b.DeclareExec(flags)
	b.DeclareSampling(flags, command.DefaultTime)
	flags.DeclareTolerance(&b.Method.Tolerance)
	flags.StringVar(&b.unit, "unit", "", "follow the change in this `unit` (default sec/op if that changed, or else another)")
	flags.BoolVar(&b.explain, "why", true, "end with tare why on the commit (default true)")
	flags.DeclareOutput()
	return b.run
}

func (b *commandFlags) run(ctx context.Context, c *command.Call) error {
	if err := b.ResolveSampling(c); err != nil {
		return err
	}
	switch {
	case b.Sides.Base == "":
		return errors.New("name the revision from before the change with -base, as in tare bisect -base v1.4.0 -bench Encode")
	case len(b.Sides.Heads) > 1 || len(b.Selection.Rivals) > 0 || slices.ContainsFunc(b.Selection.Patterns, workspace.IsBinary):
		return errors.New("bisect searches the commits from one base to one head; leave out -vs, test binaries and any second -head")
	case !slices.Equal(b.Sides.BaseFlags, b.Sides.HeadFlags) || !slices.Equal(b.Sides.BaseEnv, b.Sides.HeadEnv):
		return errors.New("every commit must be built and run alike; give base and head the same flags and environment, or use GOFLAGS")
	}
	if b.MaxTime > 0 {
		var cancel context.CancelFunc
		ctx, cancel = awake.WithTimeout(ctx, b.MaxTime)
		defer cancel()
	}
	found, err := Run(ctx, Options{Environment: b.Environment, Plan: b.Plan, Unit: metric.Tidy(b.unit)})
	if found == nil {
		return err
	}
	r := presentation{Report: found, Options: explanation.Options{Dir: b.Sides.Dir}}
	if found.Culprit() != nil && b.explain && len(b.Selection.Commands) == 0 {
		var failed error
		r.Why, failed = why.Run(ctx, why.Options{
			Environment: b.Environment, Sides: found.Plan.Sides, Selection: found.Plan.Selection, Budget: 2 * b.Method.Sampling.Budget,
		})
		if failed != nil && ctx.Err() == nil {
			c.Warn(result.Diagnostic{Code: "not-explained", Message: "the commit could not be explained: " + failed.Error()})
		}
	}
	return errors.Join(err, c.Write(report.Rendering{Document: r.Document, JSON: r.JSON, Warnings: found.Ends.Run.Warnings}))
}
