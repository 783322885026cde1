package cli

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"slices"
	"time"

	"github.com/tare/tare/internal/ab"
	"github.com/tare/tare/internal/cache"
	"github.com/tare/tare/internal/compare"
	"github.com/tare/tare/internal/config"
	"github.com/tare/tare/internal/gotest"
	"github.com/tare/tare/internal/measure"
)

func abCommand() command {
	return command{
		name:    "ab",
		usage:   "[flags] [packages | base.test head.test] [-args ...]",
		summary: "compare revisions, builds or benchmarks",
		help: `For each benchmark, ab gives the change, its interval and a verdict. All the
intervals of one report hold together at 95%. Your files, index and stash are
never changed.

With no flags it compares the working tree with HEAD. If the tree is clean, it
compares HEAD with its merge base with the default branch, or else its parent.
The packages are ./... unless you name some.

It exits 0 when done, 1 if head broke a benchmark or a test or went beyond
-fail-over, 2 if it could not compare, and 130 if interrupted.

Examples:

  tare ab                                   your edits against HEAD
  tare ab -bench Encode ./codec             only some benchmarks
  tare ab -base v1.4.0 -head main           two revisions
  tare ab -base main -head try1 -head try2  several against one
  tare ab -head-flags=-pgo=cpu.pprof        one source, two builds
  tare ab -head-env GOGC=400                one source, two environments
  tare ab -bench Concat -vs Builder         rival implementations
  tare ab old.test new.test                 prebuilt test binaries
  tare ab -test -fail-over 5% -format markdown -o report.md
`,
		setUp: func(flags *flag.FlagSet) action {
			a := new(abFlags)
			a.declare(flags)
			return a.run
		},
	}
}

type abFlags struct {
	ab.Options
	output     runOutput
	test       bool
	runPattern string
	note       string
	failOver   float64
}

func (a *abFlags) declare(flags *flag.FlagSet) {
	a.Options = ab.Options{
		Sampling:  measure.Options{Budget: 10 * time.Second},
		Tolerance: 0.02,
		Timeout:   2 * time.Minute,
		CacheSize: 2 << 30,
	}
	flags.StringVar(&a.Base, "base", "", "the `revision` to compare with")
	flags.Func("head", "a `revision` to judge; may repeat", appendTo(&a.Heads))
	flags.Func("base-flags", "build `flags` for the base; may repeat", buildFlagsTo(&a.BaseFlags))
	flags.Func("head-flags", "build `flags` for the head; may repeat", buildFlagsTo(&a.HeadFlags))
	flags.Func("base-env", "set `NAME=value` to build and run the base; may repeat", envTo(&a.BaseEnv))
	flags.Func("head-env", "set `NAME=value` to build and run the head; may repeat", envTo(&a.HeadEnv))
	flags.Func("vs", "a rival `benchmark` of the one that -bench, or else the first -vs, names; may repeat",
		patternTo(func(p gotest.Pattern) { a.Rivals = append(a.Rivals, p) }))
	flags.BoolVar(&a.Graft, "graft", true, "run head's version of each benchmark on both sides (default true)")

	flags.Func("bench", "measure only benchmarks that match `regexp` (default .)", patternTo(func(p gotest.Pattern) { a.Bench = p }))
	flags.Func("cpu", "measure at each GOMAXPROCS in `list`", cpuListTo(&a.CPU))
	flags.StringVar(&a.Tags, "tags", "", "a `list` of build tags for every side")
	flags.Func("benchtime", "make each sample this `duration`, or Nx for N iterations", benchtimeTo(&a.Sampling.Length, &a.Sampling.Iterations))
	flags.Func("count", "take at least `n` samples a side", countTo(&a.Sampling.Count))
	flags.BoolVar(&a.test, "test", false, "run the tests of every side first")
	flags.StringVar(&a.runPattern, "run", "", "first run the tests that match `regexp`")
	flags.Bool("args", false, "pass the rest of the line to the test binaries")

	flags.Func("tolerance", "the largest change, in `percent`, to call the same (default 2%)", percentTo(&a.Tolerance))
	flags.Func("fail-over", "exit 1 if a whole interval is worse than `percent`", percentTo(&a.failOver))
	flags.Func("time", "the budget, a `duration`, for one benchmark (default 10s, and up to 1m for its first six rounds)", durationTo(&a.Sampling.Budget))
	flags.Func("timeout", "end a sample that hangs for `duration`; 0 for never (default 2m)", durationTo(&a.Timeout))
	flags.Func("max-time", "bound the whole command by `duration`", durationTo(&a.MaxTime))
	flags.BoolVar(&a.Plain, "plain", false, "take plain wall-clock turns on the binaries as go test builds them")

	flags.StringVar(&a.note, "note", "", "`text` to save with the run")
	flags.Func("cache-size", "keep at most `size` of linked binaries (default 2GiB)", sizeTo(&a.CacheSize))
	a.output.declare(flags)
}

func (a *abFlags) run(ctx context.Context, c *call) error {
	if err := a.complete(c); err != nil {
		return err
	}
	run, err := ab.Run(ctx, a.Options)
	if run == nil {
		return err
	}
	run.Tare, run.Command, run.Note = version(), c.words, a.note
	r := compare.Run(run)
	if err := errors.Join(err, a.output.publish(c, r)); err != nil {
		return err
	}

	var beyond []compare.Row
	if a.Sampling.Limit != nil {
		beyond = r.Beyond(a.failOver)
	}
	for _, row := range beyond {
		c.stderr.Say(fmt.Sprintf("tare: %s is worse in %s by more than -fail-over %.4g%%", row.Benchmark.Name, row.Unit, 100*a.failOver))
	}
	if len(beyond) > 0 || r.Broken() {
		return errNo
	}
	return nil
}

// complete fills in the options that do not come straight from one flag.
func (a *abFlags) complete(c *call) error {
	dir, file, err := loadConfig()
	if err != nil {
		return err
	}
	a.Dir = dir
	// A default for -bench selects benchmarks; it does not name a rival.
	if c.given("bench") && len(a.Rivals) > 0 {
		a.Rivals = slices.Insert(a.Rivals, 0, a.Bench)
	}
	// Nor do default revisions apply where the command line compares something else.
	if slices.ContainsFunc([]string{"vs", "base-flags", "head-flags", "base-env", "head-env"}, c.given) || slices.ContainsFunc(c.args, ab.IsBinary) {
		file.Defaults = slices.DeleteFunc(file.Defaults, func(d config.Default) bool { return d.Flag == "base" || d.Flag == "head" })
	}
	if err := c.applyDefaults(file.Defaults); err != nil {
		return err
	}
	a.Output = a.output.file
	a.Targets, a.Args, a.Directions, a.Progress = c.args, c.passed, file.Directions, c.stderr

	switch {
	case len(a.Rivals) == 1:
		return errors.New("-vs needs something to compare with; name the base with -bench, as in -bench Concat -vs Builder")
	case a.Tolerance == 0:
		return errors.New("-tolerance must be above zero, or nothing could ever be called the same")
	case a.Sampling.Budget == 0:
		return errors.New("-time must be above zero")
	}
	if !c.given("bench") {
		if a.Bench, err = gotest.ParsePattern("."); err != nil {
			return err
		}
	}
	if !c.given("time") {
		a.Sampling.Stretch = time.Minute
	}
	if c.given("fail-over") {
		a.Sampling.Limit = &a.failOver
	}
	if (a.test || a.runPattern != "") && a.runPattern != "^$" {
		a.Tests = cmp.Or(a.runPattern, ".")
	}
	if err := a.output.check(); err != nil {
		return err
	}
	a.Cache, err = cache.Open()
	return err
}
