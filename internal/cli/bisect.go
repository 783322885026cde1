package cli

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"slices"
	"time"

	"github.com/tare/tare/internal/command/bisect"
	"github.com/tare/tare/internal/experiment/why"
	"github.com/tare/tare/internal/report/bisectreport"
	"github.com/tare/tare/internal/report/whyreport"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
	"github.com/tare/tare/internal/sys/awake"
	"github.com/tare/tare/internal/workspace"
)

func bisectCommand() command {
	return command{
		name:    "bisect",
		usage:   "-base revision [flags] [packages] [-args ...]",
		summary: "find the commit that made a change",
		help: `Bisect confirms a change from -base to -head, finds the commit that made it,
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
		setUp: func(flags *flag.FlagSet) action {
			b := new(bisectFlags)
			b.declare(flags)
			return b.run
		},
	}
}

type bisectFlags struct {
	sideFlags
	output  output
	unit    string
	explain bool
}

func (b *bisectFlags) declare(flags *flag.FlagSet) {
	b.sideFlags.declare(flags, true)
	b.declareSampling(flags, 10*time.Second)
	flags.Func("tolerance", "the largest change, in `percent`, to call the same (default 2%)", percentTo(&b.Method.Tolerance))
	flags.StringVar(&b.unit, "unit", "", "follow the change in this `unit` (default sec/op if that changed, or else another)")
	flags.BoolVar(&b.explain, "why", true, "end with tare why on the commit (default true)")
	b.output.declare(flags)
}

func (b *bisectFlags) run(ctx context.Context, c *call) error {
	b.ignored = []string{"vs", "base-flags", "head-flags", "base-env", "head-env"}
	if err := cmp.Or(b.complete(c), b.completeSampling(c), b.output.check()); err != nil {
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
	found, err := bisect.Run(ctx, bisect.Options{Environment: b.Environment, Plan: b.Plan, Unit: metric.Tidy(b.unit)})
	if found == nil {
		return err
	}
	r := bisectreport.Report{Report: found, Options: whyreport.Options{Dir: b.Sides.Dir}}
	if found.Culprit() != nil && b.explain && len(b.Selection.Commands) == 0 {
		var failed error
		r.Why, failed = why.Run(ctx, why.Options{
			Environment: b.Environment, Sides: found.Plan.Sides, Selection: found.Plan.Selection, Budget: 2 * b.Method.Sampling.Budget,
		})
		if failed != nil && ctx.Err() == nil {
			c.stderr.Warn(result.Diagnostic{Message: "the commit could not be explained: " + failed.Error()})
		}
	}
	return errors.Join(err, b.output.write(c, rendering{document: r.Document, json: r.JSON, warnings: found.Ends.Run.Warnings}))
}
