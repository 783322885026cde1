package cli

import (
	"context"
	"errors"
	"flag"
	"os"
	"slices"
	"time"

	"github.com/tare/tare/internal/experiment/macro"
	"github.com/tare/tare/internal/judge/compare"
	"github.com/tare/tare/internal/judge/gate"
	"github.com/tare/tare/internal/result"
)

func macroCommand() command {
	return command{
		name:    "macro",
		usage:   "[flags] [scenarios] [-args ...]",
		summary: "compare whole services under load, and find their leaks",
		help: `Macro builds the service of a scenario from each side of tare ab, starts it afresh
many times with the processes that it needs, and loads it. It gives verdicts on
latency, throughput, errors, CPU time, allocation and memory, all together at 95%,
and then watches each side for leaks. The service needs no change.

It runs every scenario of tare.toml unless you name some. The least that one needs:

  [[scenario]]
  name = "search"
  package = "./cmd/server"
  args = ["-listen", "127.0.0.1:{{port}}"]
  load.url = "/search?q=gopher"

It exits 0 when done; 1 if head fails, goes beyond -fail-over, or leaks or fails
requests where the base does not; 2 if it could not compare, or -fail-over lacks the
evidence to pass; and 130 if interrupted.

Examples:

  tare macro                                  your edits against HEAD
  tare macro search -base v1.4.0 -head main   two revisions
  tare macro -head-env GOGC=400               one source, two environments
  tare macro -single -soak 1m                 one revision, watched for longer
  tare macro -why -trace                      with the lines behind a change
  tare macro -format html -o macro.html       with the sides over time
  tare macro -hold search                     start it, and leave it running
`,
		setUp: func(flags *flag.FlagSet) action {
			m := new(macroFlags)
			m.declare(flags)
			return m.run
		},
	}
}

type macroFlags struct {
	sideFlags
	output           runOutput
	soak             time.Duration
	gate             gateFlags
	note, profiles   string
	why, trace, hold bool
}

func (m *macroFlags) declare(flags *flag.FlagSet) {
	// Of the flags that choose sides, some are about benchmarks.
	sides := flag.NewFlagSet(flags.Name(), flag.ContinueOnError)
	m.sideFlags.declare(sides, true)
	sides.VisitAll(func(f *flag.Flag) {
		if slices.Contains([]string{"base", "head", "base-flags", "head-flags", "base-env", "head-env", "tags"}, f.Name) {
			flags.Var(f.Value, f.Name, f.Usage)
		}
	})
	flags.Bool("args", false, "add the rest of the line to the service's arguments")
	flags.BoolVar(&m.Sides.Single, "single", false, "measure one revision: the working tree, or else -head")
	flags.BoolVar(&m.hold, "hold", false, "start the scenario, say where it listens, and leave it running; measure nothing")

	flags.Func("count", "take at least `n` starts a side", countTo(&m.Method.Sampling.Count))
	flags.Func("time", "the budget, a `duration`, for the starts of one scenario (default 1m, and up to 10m for its first six)", durationTo(&m.Method.Sampling.Budget))
	flags.Func("duration", "load each start for `duration`, in place of the scenario's", durationTo(&m.Method.Sampling.Length))
	flags.Func("soak", "watch each side for leaks for `duration`, in place of the scenario's; 0 for not at all", durationTo(&m.soak))
	flags.Func("max-time", "bound the whole command by `duration`", durationTo(&m.MaxTime))
	flags.BoolVar(&m.Method.Plain, "plain", false, "run one side at a time, on the binaries as built")
	flags.Func("tolerance", "the largest change, in `percent`, to call the same (default 2%)", percentTo(&m.Method.Tolerance))
	m.gate.declare(flags)

	flags.BoolVar(&m.why, "why", false, "take CPU and heap profiles under load, and add what tare why makes of them")
	flags.BoolVar(&m.trace, "trace", false, "take an execution trace under load, and add what tare trace makes of it")
	flags.StringVar(&m.profiles, "profiles", "", "save those in this `folder` (default a new one beside the saved runs)")
	flags.StringVar(&m.note, "note", "", "`text` to save with the run")
	m.output.output.declare(flags, "bench")
	flags.BoolVar(&m.output.All, "v", false, "list every row, folding none")
}

func (m *macroFlags) options(c *call) (opts macro.Options, err error) {
	if i := slices.IndexFunc([]string{"base", "base-flags", "base-env"}, c.given); i >= 0 && m.Sides.Single {
		return opts, errors.New("-single measures one revision, and the flags for a base name a second; leave one out")
	}
	// A default for -time is meant for one benchmark, and is too little for a service.
	budget, timed := m.Method.Sampling.Budget, c.given("time")
	if m.Sides.Single {
		m.ignored = []string{"fail-over"} // a default for it is meant for comparisons
	}
	if err := errors.Join(m.complete(c), m.output.check()); err != nil {
		return opts, err
	}
	m.Method.Sampling.Budget = budget
	if !timed {
		m.Method.Sampling.Budget, m.Method.Sampling.Stretch = macro.DefaultBudget, macro.DefaultStretch
	}
	switch {
	case m.Method.Sampling.Budget == 0:
		return opts, errors.New("-time must be above zero")
	case m.Method.Tolerance == 0:
		return opts, errors.New("-tolerance must be above zero, or nothing could ever be called the same")
	}
	m.Method.Sampling.Limit = m.gate.Limit
	opts = macro.Options{
		Environment: m.Environment, Sides: m.Sides, Method: m.Method, MaxTime: m.MaxTime, Args: m.Selection.Args,
		File: m.file, Scenarios: c.args, Command: c.words, RecordIn: m.profiles,
	}
	if c.given("soak") {
		opts.Soak = &m.soak
	}
	if m.why || m.profiles != "" && !m.trace {
		opts.Record = []result.Kind{result.CPUProfile, result.HeapProfile}
	}
	if m.trace {
		opts.Record = append(opts.Record, result.Trace)
	}
	if m.profiles != "" {
		opts.Sides.Outputs = append(opts.Sides.Outputs, m.profiles)
	} else if opts.Record != nil {
		opts.RecordIn, err = profilesDir()
	}
	if err == nil && opts.Record != nil {
		err = os.MkdirAll(opts.RecordIn, 0o777)
	}
	return opts, err
}

func (m *macroFlags) run(ctx context.Context, c *call) error {
	opts, err := m.options(c)
	if err != nil {
		return err
	}
	if m.hold {
		return macro.Hold(ctx, opts, c.stdout)
	}
	run, err := macro.Run(ctx, opts)
	if run == nil {
		return err
	}
	run.Tare, run.Note = version(), m.note
	r, saved := compare.Run(run), save(run)
	err = errors.Join(err, m.output.write(c, m.rendering(ctx, c, r, saved)))
	sayWhere(c, saved)
	if err != nil {
		return err
	}
	return conclude(c, gate.Judge(r, m.gate.Options))
}
