package cli

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"

	"github.com/tare/tare/internal/judge/compare"
	"github.com/tare/tare/internal/judge/gate"
	"github.com/tare/tare/internal/report"
	"github.com/tare/tare/internal/report/checkreport"
	"github.com/tare/tare/internal/report/document"
	"github.com/tare/tare/internal/report/savedreport"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/store/saved"
)

// reportListed is how many runs a list for people has, without -v.
const reportListed = 30

func reportCommand() command {
	return command{
		name:    "report",
		usage:   "[flags] [run | shards...]",
		summary: "list saved runs, render one again, or merge shards",
		help: `Every run is saved with all its samples, in the folder that TARE_RUNS names or
else in your state folder. Report renders one again, in any format, without
measuring. Name it by its path, its position (1 is the latest, and the default),
or the start of its name or of the id that -list shows.

Several runs, or a folder of them, are merged. They must be all the shards of one
run, each once.

It exits as the check did, if the run is one, or as ab or macro would with
-fail-over; 1 if -expect fails; 2 if it cannot find, read or merge the runs; and
otherwise 0.

Examples:

  tare report                              the latest run
  tare report -list                        the runs that are saved
  tare report 2 -v                         the run before, with every row
  tare report -format html -o report.html  one page, with plots, that needs no network
  tare report -format markdown             a comment for a pull request
  tare report -format bench > both.txt     the samples, for benchstat -col side both.txt
  tare report shards/                      the whole, from what -shard saved there
`,
		setUp: func(flags *flag.FlagSet) action {
			r := new(reportFlags)
			flags.BoolVar(&r.list, "list", false, "list the saved runs, the latest first")
			r.gate.declare(flags)
			flags.Func("accept", "in a check, "+acceptUsage, acceptTo(&r.acceptances))
			r.output.declare(flags, "bench", "junit")
			r.growth.declare(flags)
			return r.run
		},
	}
}

type reportFlags struct {
	list        bool
	gate        gateFlags
	acceptances []result.Acceptance
	output      runOutput
	growth      growthFlags
}

func (r *reportFlags) run(ctx context.Context, c *call) error {
	switch {
	case r.list && len(c.args) > 0:
		return fmt.Errorf("-list lists every run; to see one, run tare report %s", c.args[0])
	case r.list && slices.Contains([]string{"bench", "junit"}, r.output.format.name):
		return fmt.Errorf("a list of runs has no samples for -format %s; leave out -list", r.output.format.name)
	}
	if err := r.output.check(); err != nil {
		return err
	}
	dir, err := saved.DefaultDir()
	if err != nil && len(c.args) == 0 {
		return err
	}
	if r.list {
		return r.listRuns(ctx, c, dir)
	}
	return r.render(c, dir)
}

func (r *reportFlags) render(c *call, dir string) error {
	names := c.args
	if len(names) == 0 {
		names = []string{"1"}
	}
	paths, err := saved.Gather(dir, names)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(paths, func(path string) bool { return reportsOver(path, r.output.file) }) {
		return fmt.Errorf("-o %s would overwrite the run itself; name another file", r.output.file)
	}
	// A shard that is named in a folder is meant to be merged, even if it is alone there.
	var run *result.Run
	var path string
	if info, failed := os.Stat(names[0]); len(paths) > 1 || failed == nil && info.IsDir() {
		run, err = saved.OpenWhole(paths)
	} else {
		path = paths[0]
		if run, err = saved.Load(path); err != nil {
			err = fmt.Errorf("%w\ntare report -list shows which runs open; tare stat reads the output of go test", err)
		}
	}
	if err != nil {
		return err
	}
	if run.IsCheck() {
		return r.renderCheck(c, run, path)
	}
	return r.renderRun(c, run, path)
}

func (r *reportFlags) renderRun(c *call, run *result.Run, path string) error {
	if r.output.format.name == "junit" {
		return errors.New("-format junit is for the budgets of tare check, and this run has none")
	}
	if r.acceptances != nil {
		return errors.New("-accept is for the budgets of tare check, and this run has none")
	}
	r.output.Growth = r.growth.GrowthOptions
	verdicts := compare.Run(run)
	if err := r.output.write(c, r.output.rendering(verdicts, path)); err != nil {
		return err
	}
	if r.gate.Limit != nil {
		if err := conclude(c, gate.Judge(verdicts, r.gate.Options)); err != nil {
			return err
		}
	}
	return r.growth.judge(c, run)
}

func (r *reportFlags) renderCheck(c *call, run *result.Run, path string) error {
	run.Acceptances = append(run.Acceptances, r.acceptances...)
	check := checkreport.Report{Run: run, Answer: gate.Judge(compare.Run(run), r.gate.Options)}
	rendering := checkRendering(check, r.output.All, path)
	rendering.others["bench"] = func() ([]byte, error) { return report.Bench(run), nil }
	if err := r.output.write(c, rendering); err != nil {
		return err
	}
	return checkAnswer(c, check, r.output.output)
}

func (r *reportFlags) listRuns(ctx context.Context, c *call, dir string) error {
	files, err := saved.List(dir)
	if err != nil {
		return err
	}
	all := len(files)
	if !r.output.All && r.output.format.name != "json" {
		files = files[:min(all, reportListed)]
	}
	runs, err := saved.Glances(ctx, files)
	if err != nil {
		return err
	}
	return r.output.write(c, rendering{
		document: func() *document.Document { return savedreport.New(dir, runs, all) },
		json:     func() any { return savedreport.JSON(runs) },
	})
}

// reportsOver reports whether the file to write is the one to read.
func reportsOver(read, write string) bool {
	a, errRead := os.Stat(read)
	b, errWrite := os.Stat(write)
	return errRead == nil && errWrite == nil && os.SameFile(a, b)
}
