// Package run is tare run: it measures one revision.
package run

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/tare/tare/internal/command"
	"github.com/tare/tare/internal/format/section"
	"github.com/tare/tare/internal/judge/compare"
	"github.com/tare/tare/internal/report"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/sys/atomicfile"
)

// Command returns tare run.
func Command() command.Command {
	return command.Command{
		Name:    "run",
		Usage:   "[flags] [packages | x.test] [-args ...]",
		Summary: "measure one revision, and how its costs grow with input size",
		Help: `For each benchmark, run gives the time, bytes and allocations of an operation with
their 95% intervals, and what go test leaves out: CPU time, collections, pause
time, peak resident memory and goroutines left running. Sub-benchmarks whose
names differ in a number are fitted to a curve.

The numbers hold for this machine as it was during the run. To judge a change,
use tare ab, which measures both sides at once.

It exits 0 when done, 1 if a benchmark or a test failed or growth was faster than
-expect, 2 if it could not measure, and 130 if interrupted.

Examples:

  tare run                                  every benchmark in ./...
  tare run -bench Encode -head v1.4.0       some benchmarks of a revision
  tare run -bench Lookup -expect 'log n'    fail if it grows faster than that
  tare run -bench Sort -at 100M             extrapolate to a larger input
  tare run -main ./cmd/wc -args big.txt     a whole program
  tare run -exec 'gzip -c big.txt'          any command
  tare run -format bench -o new.txt         for benchstat or tare stat
  tare run -doc BENCHMARK.md -note 'v1.4'   keep the results in the repository
`,
		Declare:  declare,
		Defaults: command.PlanDefaults,
	}
}

type options struct {
	command.MeasureFlags
	growth command.Growth
	doc    string
}

func declare(flags *command.Flags) command.Action {
	r := new(options)
	r.DeclareHead(flags, command.OneHeadUsage)
	r.DeclareBenchmarks(flags)
	r.DeclarePrograms(flags)
	r.DeclareExec(flags)
	r.DeclareMeasuring(flags, 3*time.Second)
	r.DeclareCounters(flags)
	flags.Lookup("count").Usage = "take at least `n` samples"
	flags.Lookup("test").Usage = "run the tests first"
	flags.Func("tolerance", "stop sampling once the time is known to within `percent` (default 2%)",
		command.PercentTo(&r.Method.Tolerance))
	flags.StringVar(&r.doc, "doc", "", "write or refresh tare's section of a Markdown `file`, such as BENCHMARK.md")
	r.growth.Declare(flags)
	flags.DeclareOutput("commit", "bench")
	flags.DeclareRows(&r.Rows)
	return r.run
}

func (r *options) run(ctx context.Context, c *command.Call) error {
	if err := r.Resolve(c); err != nil {
		return err
	}
	if err := r.checkDoc(c); err != nil {
		return err
	}
	r.Rows.Growth = r.growth.GrowthOptions
	measured, err := r.Measure(ctx, c)
	if err == nil && ctx.Err() == nil {
		err = r.writeDoc(c, measured)
	}
	if err != nil {
		return err
	}
	if measured.Broken() {
		return command.ErrNo
	}
	return r.growth.Conclude(c, measured.Run)
}

func (r *options) checkDoc(c *command.Call) error {
	switch {
	case r.doc == "":
		return nil
	case r.Selection.Shard.Count > 0:
		return fmt.Errorf("a shard would replace all the results in %s with a part; leave out -doc or -shard", r.doc)
	case command.SameFile(r.doc, c.Output.File):
		return fmt.Errorf("-o would replace all of %s, and -doc only its section; leave out -o", r.doc)
	case atomicfile.IsStream(r.doc):
		return fmt.Errorf("-doc %s is a log or a device, and has no section to refresh; name a Markdown file", r.doc)
	}
	r.Sides.Outputs = append(r.Sides.Outputs, r.doc)
	return cmp.Or(c.CheckWritable("-doc", r.doc), section.Check(r.doc))
}

// writeDoc refreshes the section, unless that would put part of a run in the place of a whole one.
func (r *options) writeDoc(c *command.Call, measured *compare.Report) error {
	cut := func(b *result.Benchmark) bool { return b.End == result.Cut }
	switch {
	case r.doc == "":
		return nil
	case measured.Broken() || slices.ContainsFunc(measured.Run.Benchmarks, cut):
		c.Warn(result.Diagnostic{
			Code:    "doc-not-refreshed",
			Message: r.doc + " was left as it is, since some results are missing",
			Remedy:  "mend what failed, or allow more with -max-time",
		})
		return nil
	}
	return section.Write(r.doc, report.Section(measured, r.Rows))
}
