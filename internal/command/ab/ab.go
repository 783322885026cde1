// Package ab is tare ab: it compares revisions, builds, benchmarks or whole programs.
package ab

import (
	"context"
	"errors"
	"slices"

	"github.com/tare/tare/internal/command"
	"github.com/tare/tare/internal/judge/compare"
	"github.com/tare/tare/internal/report/explanation"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/sys/awake"
)

// Command returns tare ab.
func Command() command.Command {
	return command.Command{
		Name:    "ab",
		Usage:   "[flags] [packages | base.test head.test] [-args ...]",
		Summary: "compare revisions, builds, benchmarks or whole programs",
		Help: `For each benchmark, ab gives the change, its interval and a verdict. All the
intervals of one report hold together at 95%. Your files, index and stash are
never changed.

With no flags it compares the working tree with HEAD. If the tree is clean, it
compares HEAD with its merge base with the default branch, or else its parent.
The packages are ./... unless you name some. It skips the benchmarks that the edit
cannot reach, and names the edited code that none runs.

It exits 0 when done, 1 if head broke a benchmark or a test or went beyond
-fail-over, 2 if it could not compare or -fail-over lacks the evidence to pass,
and 130 if interrupted.

Examples:

  tare ab                                   your edits against HEAD
  tare ab -bench Encode ./codec             only some benchmarks
  tare ab -base v1.4.0 -head main           two revisions
  tare ab -base main -head try1 -head try2  several against one
  tare ab -head main..HEAD                  each commit against its parent
  tare ab -why -format commit               with causes, for a commit message
  tare ab -head-flags=-pgo=cpu.pprof        one source, two builds
  tare ab -head-env GOGC=400                one source, two environments
  tare ab -bench Concat -vs Builder         rival implementations
  tare ab old.test new.test                 prebuilt test binaries
  tare ab -main ./cmd/wc -args big.txt      a whole program, built from each side
  tare ab -exec 'gzip -c f' -exec 'xz -c f' any commands
  tare ab -continue -time 30s               more time for the last run's unsure rows
  tare ab -test -fail-over 5% -format markdown -o report.md
`,
		Declare:  declare,
		Defaults: command.PlanDefaults,
	}
}

type options struct {
	command.MeasureFlags
	gate command.Gate
	why  bool
}

func declare(flags *command.Flags) command.Action {
	a := new(options)
	a.DeclareSides(flags, "a `revision` to judge, which may repeat; or A..B, for each commit against its parent")
	a.DeclareBenchmarks(flags)
	a.UseWorktree()
	a.DeclareAll(flags)
	a.DeclareRivals(flags)
	a.DeclarePrograms(flags)
	a.DeclareExec(flags)
	a.DeclareMeasuring(flags, command.DefaultTime)
	a.DeclareCounters(flags)
	flags.BoolVar(&a.why, "why", false, "add the causes of what changed")
	flags.Bool("continue", false, "go on sampling the unsure rows of a saved run: the argument, or else the latest")
	flags.DeclareTolerance(&a.Method.Tolerance)
	a.gate.Declare(flags)
	flags.DeclareOutput("commit")
	flags.DeclareRows(&a.Rows)
	return a.run
}

func (a *options) run(ctx context.Context, c *command.Call) error {
	if err := a.Resolve(c); err != nil {
		return err
	}
	if c.Earlier != nil {
		if err := a.Continue(c); err != nil {
			return err
		}
	}
	a.Method.Sampling.Limit = a.gate.Limit
	if err := a.checkWhy(c); err != nil {
		return err
	}
	start := awake.Now()
	run, err := a.measure(ctx, c)
	if run == nil {
		return err
	}
	verdicts := compare.Run(run)
	if a.why && err == nil && ctx.Err() == nil {
		err = a.explain(ctx, verdicts, a.TimeLimit()-awake.Since(start))
	}
	path := a.Save(c, run)
	rendering, damage := explanation.OfRun(verdicts, a.Rows, c.Dir, path)
	err = errors.Join(err, damage, c.Write(rendering))
	c.SayWhere(path)
	if err != nil {
		return err
	}
	return c.Conclude(a.gate.Judge(verdicts))
}

// measure compares the sides, or the commits of a range. With an error it may still return a run.
func (a *options) measure(ctx context.Context, c *command.Call) (*result.Run, error) {
	if slices.ContainsFunc(a.Sides.Heads, isRange) {
		return a.measureRange(ctx, c)
	}
	return a.Sample(ctx, c)
}
