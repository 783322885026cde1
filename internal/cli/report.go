package cli

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"

	"github.com/tare/tare/internal/compare"
	"github.com/tare/tare/internal/document"
	"github.com/tare/tare/internal/report"
	"github.com/tare/tare/internal/report/savedreport"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/saved"
)

// reportListed is how many runs a list for people has, without -v.
const reportListed = 30

func reportCommand() command {
	return command{
		name:    "report",
		usage:   "[flags] [run]",
		summary: "list saved runs, or render one again",
		help: `Every run is saved with all its samples, in the folder that TARE_RUNS names or
else in your state folder. Report renders one again, in any format, without
measuring. Name it by its path, its position (1 is the latest, and the default),
or the start of its name or of the id that -list shows.

It exits 0 whatever the run found, unless -expect fails, and 2 if it cannot find
or read the run.

Examples:

  tare report                              the latest run
  tare report -list                        the runs that are saved
  tare report 2 -v                         the run before, with every row
  tare report -format html -o report.html  one page, with plots, that needs no network
  tare report -format markdown             a comment for a pull request
  tare report -format bench > both.txt     the samples, for benchstat -col side both.txt
`,
		setUp: func(flags *flag.FlagSet) action {
			r := new(reportFlags)
			flags.BoolVar(&r.list, "list", false, "list the saved runs, the latest first")
			r.output.declare(flags, "bench")
			r.growth.declare(flags)
			return r.run
		},
	}
}

type reportFlags struct {
	list   bool
	output runOutput
	growth growthFlags
}

func (r *reportFlags) run(ctx context.Context, c *call) error {
	switch {
	case r.list && len(c.args) > 0:
		return fmt.Errorf("-list lists every run; to see one, run tare report %s", c.args[0])
	case r.list && r.output.format.name == "bench":
		return errors.New("a list of runs has no samples for -format bench; leave out -list")
	case len(c.args) > 1:
		return errors.New("report renders one run at a time; to compare saved runs, give their paths to tare stat")
	}
	if err := r.output.check(); err != nil {
		return err
	}
	dir, err := result.DefaultDir()
	if err != nil && len(c.args) == 0 {
		return err
	}
	if r.list {
		return r.listRuns(ctx, c, dir)
	}
	return r.render(c, dir)
}

func (r *reportFlags) render(c *call, dir string) error {
	var which string
	if len(c.args) > 0 {
		which = c.args[0]
	}
	path, err := saved.Find(dir, which)
	if err != nil {
		return err
	}
	if reportsOver(path, r.output.file) {
		return fmt.Errorf("-o %s would overwrite the run itself; name another file", r.output.file)
	}
	run, err := saved.Open(path)
	if err != nil {
		return fmt.Errorf("%w\ntare report -list shows which runs open; tare stat reads the output of go test", err)
	}
	r.output.Growth = r.growth.GrowthOptions
	rendering := r.output.rendering(compare.Run(run), path)
	rendering.others = map[string]func() ([]byte, error){"bench": func() ([]byte, error) { return report.Bench(run), nil }}
	if err := r.output.write(c, rendering); err != nil {
		return err
	}
	return r.growth.judge(c, run)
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
