package cli

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"io"
	"os"
	"strconv"
	"strings"

	"github.com/tare/tare/internal/command/stat"
	"github.com/tare/tare/internal/judge/compare"
	"github.com/tare/tare/internal/report"
	"github.com/tare/tare/internal/report/document"
)

func statCommand() command {
	return command{
		name:    "stat",
		usage:   "[flags] [label=]file...",
		summary: "summarise and compare saved results, in place of benchstat",
		help: `Stat takes benchstat's flags and prints benchstat's tables. After each change it
adds an interval and a verdict; all the intervals of one report hold together at
95%. The first file is the base.

A file is whatever go test -bench printed, with or without -json, even inside a
CI log or a Markdown page, a run that tare saved, or summaries by k6, vegeta, hey
or tare load. - is standard input.
Each line that looks like a result and is not used is reported.

It exits 0 when done, 1 beyond -fail-over or -expect, and 2 if a file is missing
or holds no result. With -fail-over it also exits 1 if something failed in a head
and not in the base, and 2 if it lacks the evidence to pass, as with one sample.

Examples:

  tare stat old.txt new.txt
  go test -run '^$' -bench . -count 10 | tare stat BENCHMARK.md -
  tare stat -fail-over 5% -format markdown -o report.md old.txt new.txt
  tare stat -col /format -row .name bench.txt     sub-benchmarks side by side
  tare stat -filter '.name:Encode .unit:B/op' old.txt new.txt
  tare stat -expect 'n log n' bench.txt           growth with input size
`,
		setUp: func(flags *flag.FlagSet) action {
			s := new(statFlags)
			s.declare(flags)
			return s.run
		},
	}
}

type statFlags struct {
	stat.Options
	layout  stat.Layout
	output  runOutput
	growth  growthFlags
	geomean bool
	gate    gateFlags
	gated   bool // the command line itself gives -fail-over

	problems []string
}

func (s *statFlags) declare(flags *flag.FlagSet) {
	s.Options = stat.Defaults()
	flags.StringVar(&s.Table, "table", s.Table, "make a table for each value of the `keys` (default .config)")
	flags.StringVar(&s.Row, "row", s.Row, "make a row for each value of the `keys` (default .fullname)")
	flags.StringVar(&s.Col, "col", s.Col, "make a column for each value of the `keys`; the first is the base (default .file)")
	flags.StringVar(&s.Ignore, "ignore", "", "put together results that differ only in the `keys`")
	flags.StringVar(&s.Filter, "filter", s.Filter, "use only the results that match `query`")
	flags.Func("alpha", "show ~ for a change whose p-value is above `level` (default 0.05)", statLevelTo(&s.Alpha))
	flags.Func("confidence", "the `level` of each median's interval (default 0.95)", statLevelTo(&s.Confidence))

	flags.Func("tolerance", "the largest change, in `percent`, to call the same (default 2%)", percentTo(&s.Tolerance))
	s.gate.declare(flags)
	s.growth.declare(flags)
	flags.BoolVar(&s.layout.ASCII, "ascii", false, "write no byte above 127")
	s.output.declare(flags, "csv")

	// These are flags of benchstat before 2023.
	flags.Func("delta-test", "the `test` that gives p-values: utest, ttest or none (default utest)", s.setTest)
	flags.Func("outliers", "the `rule` for outliers: none, or iqr to drop them and show means (default none)", func(text string) error {
		s.DropOutliers = text == "iqr"
		if !s.DropOutliers && text != "none" {
			return errors.New("write iqr or none")
		}
		return nil
	})
	flags.Func("sort", "the `order` of rows: name, delta or none; -name and -delta reverse it", func(text string) (err error) {
		s.Order, err = stat.ParseOrder(text)
		return err
	})
	flags.BoolVar(&s.geomean, "geomean", true, "end each table with its geometric means (default true)")
	flags.BoolVar(&s.layout.NoRange, "norange", false, "leave out each median's interval")
	flags.StringVar(&s.Table, "split", s.Table, "the same as -table `keys`")
	for _, name := range []string{"csv", "html"} {
		flags.BoolFunc(name, "the same as -format "+name, func(text string) error {
			on, err := strconv.ParseBool(text)
			if on {
				return flags.Set("format", name)
			}
			return err
		})
	}
}

func statLevelTo(level *float64) func(string) error {
	return func(text string) (err error) {
		if *level, err = strconv.ParseFloat(text, 64); err != nil || !(*level >= 0 && *level <= 1) {
			return errors.New("write a number from 0 to 1, such as 0.05 or 0.95")
		}
		return nil
	}
}

func (s *statFlags) setTest(text string) error {
	switch strings.ToLower(text) {
	case "utest", "u-test", "u":
		s.Test = stat.UTest
	case "ttest", "t-test", "t":
		s.Test = stat.TTest
	case "none":
		s.Test = stat.NoTest
	default:
		return errors.New("write utest, ttest or none")
	}
	return nil
}

func (s *statFlags) run(ctx context.Context, c *call) error {
	if err := s.complete(c); err != nil {
		return err
	}
	r, err := stat.Run(ctx, s.Options, func(problem string) {
		s.problems = append(s.problems, problem)
		c.stderr.Say(problem)
	})
	if failed, ok := errors.AsType[stat.FailedError](err); ok && s.gate.Limit != nil {
		c.stderr.Say("tare: " + failed.Error())
		return errNo
	}
	if err != nil {
		return err
	}
	if name := s.output.format.name; name != "text" && name != "csv" || s.growth.Asked() {
		r.Describe(name == "html")
	}
	if err := s.output.write(c, s.rendering(c, r)); err != nil {
		return err
	}
	grew := s.growth.judge(c, r.Report.Run)
	if grew != nil && grew != errNo {
		return grew
	}
	// A limit from tare.toml does not turn a summary of one file into an error.
	if s.gate.Limit == nil || !s.gated && len(s.Inputs) == 1 && len(r.Report.Run.Sides) == 1 {
		return grew
	}
	return cmp.Or(conclude(c, r.Gate(s.gate.Options)), grew)
}

// complete fills in the options that do not come straight from one flag.
func (s *statFlags) complete(c *call) error {
	s.gated = c.given("fail-over")
	file, err := c.settings("tolerance", "fail-over", "strict", "alpha", "confidence", "ignore", "ascii")
	if err != nil {
		return err
	}
	if s.layout.ASCII {
		c.stderr.w = statASCIIWriter{c.stderr.w}
	}
	s.Inputs, s.Stdin, s.Directions = c.args, os.Stdin, file.Directions
	s.layout.Alpha, s.layout.NoGeomean, s.output.Growth = s.Alpha, !s.geomean, s.growth.GrowthOptions
	if info, err := os.Stdin.Stat(); len(s.Inputs) == 0 && err == nil && info.Mode()&os.ModeCharDevice == 0 {
		s.Inputs = []string{"-"}
	}
	switch {
	case len(s.Inputs) == 0:
		return errors.New("name the files to read, as in tare stat old.txt new.txt, or - for standard input")
	case s.Tolerance == 0:
		return errors.New("-tolerance must be above zero, or nothing could ever be called the same")
	}
	return s.output.check()
}

func (s *statFlags) rendering(c *call, r *stat.Result) rendering {
	common := s.output.rendering(r.Report, "")
	common.json = func() any { return stat.JSON(r, s.output.Options, s.problems) }
	respelled := func(data []byte, ascii func([]byte) []byte) []byte {
		if s.layout.ASCII {
			return ascii(data)
		}
		return data
	}
	inCommonForm := func(ascii func([]byte) []byte) func() ([]byte, error) {
		return func() ([]byte, error) {
			data, err := s.output.render(common, false)
			return respelled(data, ascii), err
		}
	}
	return rendering{warnings: common.warnings, others: map[string]func() ([]byte, error){
		"json": inCommonForm(stat.ASCIIJSON), "markdown": inCommonForm(stat.ASCIIMarkup), "html": inCommonForm(stat.ASCIIMarkup),
		"text": func() ([]byte, error) {
			text := stat.Text(r, s.layout)
			if s.growth.Asked() {
				text = append(text, respelled(statGrowthText(r.Report, s.output.Growth), stat.ASCII)...)
			}
			return text, nil
		},
		"csv": func() ([]byte, error) {
			data, notes := stat.CSV(r, s.layout)
			c.stderr.w.Write(notes)
			return respelled(data, stat.ASCII), nil
		},
	}}
}

// statGrowthText returns the part of a report that is about growth, after an empty line.
func statGrowthText(r *compare.Report, opts report.GrowthOptions) []byte {
	return document.Text(&document.Document{Blocks: report.GrowthBlocks(r, opts)}, false)[1:] // less the line for a title
}

// A statASCIIWriter respells what it is given, which must be whole characters.
type statASCIIWriter struct{ w io.Writer }

func (a statASCIIWriter) Write(p []byte) (int, error) {
	_, err := a.w.Write(stat.ASCII(p))
	return len(p), err
}
