// Package gc is tare gc: it summarises the work of the garbage collector, or tunes it.
package gc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tare/tare/internal/command"
	"github.com/tare/tare/internal/experiment/gctune"
	"github.com/tare/tare/internal/experiment/observe"
	"github.com/tare/tare/internal/report"
)

// Command returns tare gc.
func Command() command.Command {
	return command.Command{
		Name:    "gc",
		Usage:   "[flags] [log files | packages] [-args ...]",
		Summary: "summarise the garbage collector's work, or tune it",
		Help: `Gc gives the collector's pauses, frequency and share of the CPU, and the growth of
the heap. Given files, or a pipe, it reads what GODEBUG=gctrace=1 printed there,
among any other output. Otherwise it runs the benchmarks of the packages, which
are ./... unless you name some, or a program.

With -tune it measures time and peak resident memory across GOGC and GOMEMLIMIT.
It recommends a setting only if that stayed within -cap in every run, and was
shown to be faster than the default, if that fits. Of equal gains it takes the one
with the least memory.

It exits 0 when done, 1 if no setting fits the cap or some benchmark failed, 2 if
it could not read or run, and 130 if interrupted.

Examples:

  tare gc gc.log                              read a log
  GODEBUG=gctrace=1 ./app 2>&1 | tare gc      read a pipe; Ctrl-C ends it
  tare gc -bench Decode ./codec               run a benchmark
  tare gc -tune -cap 512MiB -main ./cmd/index -args corpus/
  tare gc -tune -bench Decode -gogc 100,400,off -gomemlimit 1GiB
`,
		Declare:  declare,
		Defaults: reading().Defaults,
	}
}

func reading() command.ReadingFlags { return command.ReadingFlags{"format", "o"} }

func declare(flags *command.Flags) command.Action {
	g := &options{tuning: gctune.Options{Rounds: 6, Budget: 30 * time.Second}}
	g.Declare(flags, "1s; with -tune, 200ms to 1s")
	flags.BoolVar(&g.tune, "tune", false, "measure across GOGC and GOMEMLIMIT, and recommend a setting")
	flags.Func("cap", "with -tune, the most resident memory, a `size`, that a setting may take", command.SizeTo(&g.cap))
	flags.Func("gogc", "with -tune, try each GOGC in `list`", listTo(&g.tuning.GOGC, parseGOGC))
	flags.Func("gomemlimit", "with -tune, try each GOMEMLIMIT in `list`", listTo(&g.tuning.Limits, parseGOMEMLIMIT))
	flags.Func("count", "with -tune, take at least `n` rounds (default 6)", command.CountTo(&g.tuning.Rounds))
	flags.Func("time", "with -tune, take more rounds for this `duration` (default 30s)", command.DurationTo(&g.tuning.Budget))
	return g.run
}

type options struct {
	command.RecordFlags
	tune   bool
	cap    int64
	tuning gctune.Options
}

func (g *options) run(ctx context.Context, c *command.Call) error {
	if name := c.FirstTyped("cap", "gogc", "gomemlimit", "count", "time"); name != "" && !c.TypedOn("tune") {
		return fmt.Errorf("-%s is for tuning; add -tune", name)
	}
	files, err := reading().Inputs(c)
	if err != nil {
		return err
	}
	var found []*observe.Collections
	var notes observe.Notes
	if files != nil {
		err = c.ReadInputs(files, func(name string, r io.Reader) error {
			more, warnings, err := observe.ReadLog(ctx, name, r)
			found, notes.Warnings = append(found, more...), append(notes.Warnings, warnings...)
			return err
		})
	} else {
		if err := g.Resolve(c); err != nil {
			return err
		}
		opts := observe.Options{
			Environment: g.Environment, Sides: g.Sides, Selection: g.Selection, Length: g.Length, N: g.N,
		}
		if g.tune {
			return g.runTuning(ctx, c, opts)
		}
		opts.Length = cmp.Or(opts.Length, time.Second)
		found, notes, err = observe.RecordCollections(ctx, opts)
	}
	if len(found) == 0 {
		return err
	}
	r := &Summary{Processes: found, Warnings: notes.Warnings}
	return c.Finish(report.Rendering{Document: r.Document, JSON: r.JSON, Warnings: r.Warnings}, notes.Failed, err)
}

func (g *options) runTuning(ctx context.Context, c *command.Call, opts observe.Options) error {
	switch {
	case c.Given("cap") && g.cap < 1<<20:
		return errors.New("-cap is below 1MiB; write a size with its unit, such as 512MiB")
	case g.tuning.Rounds < 2:
		return errors.New("-count must be 2 or more, or there could be no interval")
	}
	g.tuning.Options, g.tuning.Cap = opts, uint64(g.cap)
	results, notes, err := gctune.Run(ctx, g.tuning)
	if len(results) == 0 {
		return err
	}
	nothingFits := slices.ContainsFunc(results, func(r *gctune.Result) bool { return r.Verdict == gctune.NothingFits })
	r := &Tuning{Results: results, Warnings: notes.Warnings}
	return c.Finish(report.Rendering{Document: r.Document, JSON: r.JSON, Warnings: r.Warnings}, notes.Failed || nothingFits, err)
}

func listTo[T any](list *[]T, parse func(string) (T, error)) func(string) error {
	return func(text string) error {
		for item := range strings.SplitSeq(text, ",") {
			value, err := parse(strings.TrimSpace(item))
			if err != nil {
				return err
			}
			*list = append(*list, value)
		}
		return nil
	}
}

func parseGOGC(text string) (int, error) {
	if text == "off" {
		return gctune.Off, nil
	}
	percent, err := strconv.Atoi(text)
	if err != nil || percent < 1 || percent >= gctune.Off {
		return 0, errors.New("write values of GOGC with commas between them, such as 50,200,off")
	}
	return percent, nil
}

func parseGOMEMLIMIT(text string) (bytes int64, err error) {
	if text != "off" && (command.SizeTo(&bytes)(text) != nil || bytes < 1<<20) {
		return 0, errors.New("write sizes of 1MiB or more with commas between them, such as 256MiB,1GiB,off")
	}
	return bytes, nil
}
