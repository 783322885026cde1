// Package macro is tare macro: it compares whole services under load.
package macro

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/tare/tare/internal/command"
	"github.com/tare/tare/internal/experiment/macro"
	"github.com/tare/tare/internal/judge/compare"
	"github.com/tare/tare/internal/judge/gate"
	"github.com/tare/tare/internal/report"
	"github.com/tare/tare/internal/result"
)

// Command returns tare macro.
func Command() command.Command {
	return command.Command{
		Name:    "macro",
		Usage:   "[flags] [scenarios] [-args ...]",
		Summary: "compare whole services under load, and find their leaks",
		Help: `Macro builds the service of a scenario from each side of tare ab, starts it afresh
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
  tare macro -why -trace                      with the lines and waits behind a change
  tare macro -format html -o macro.html       with the sides over time
  tare macro -hold search                     start it, and leave it running
`,
		Declare:  declare,
		Defaults: takesDefault,
	}
}

type options struct {
	command.PlanFlags
	rows             report.Options
	soak             time.Duration
	gate             command.Gate
	note, profiles   string
	why, trace, hold bool
}

func declare(flags *command.Flags) command.Action {
	m := new(options)
	m.DeclareSides(flags, command.HeadsUsage)
	m.Method.Sampling.Budget, m.Method.Sampling.Stretch = macro.DefaultBudget, macro.DefaultStretch
	flags.Bool("args", false, "add the rest of the line to the service's arguments")
	flags.BoolVar(&m.Sides.Single, "single", false, "measure one revision: the working tree, or else -head")
	flags.BoolVar(&m.hold, "hold", false, "start the scenario, say where it listens, and leave it running; measure nothing")

	flags.Func("count", "take at least `n` starts a side", command.CountTo(&m.Method.Sampling.Count))
	flags.Func("time", "the budget, a `duration`, for the starts of one scenario (default 1m, and up to 10m for its first six)",
		command.DurationTo(&m.Method.Sampling.Budget))
	flags.Func("duration", "load each start for `duration`, in place of the scenario's", command.DurationTo(&m.Method.Sampling.Length))
	flags.Func("soak", "watch each side for leaks for `duration`, in place of the scenario's; 0 for not at all",
		command.DurationTo(&m.soak))
	m.DeclareMaxTime(flags)
	flags.BoolVar(&m.Method.Plain, "plain", false, "run one side at a time, on the binaries as built")
	flags.DeclareTolerance(&m.Method.Tolerance)
	m.gate.Declare(flags)

	flags.BoolVar(&m.why, "why", false, "take CPU and heap profiles under load, and add what tare why makes of them")
	flags.BoolVar(&m.trace, "trace", false, "take an execution trace under load, and add what tare trace makes of it")
	flags.StringVar(&m.profiles, "profiles", "", "save those in this `folder` (default a new one beside the saved runs)")
	flags.StringVar(&m.note, "note", "", "`text` to save with the run")
	flags.DeclareOutput("bench")
	flags.BoolVar(&m.rows.All, "v", false, command.AllRowsUsage)
	return m.run
}

func takesDefault(c *command.Call, flag string) bool {
	switch flag {
	case "time":
		return false // it is meant for one benchmark, and is too little for a service
	case "fail-over":
		return !c.TypedOn("single") // it is meant for comparisons
	}
	return command.PlanDefaults(c, flag)
}

func (m *options) resolve(c *command.Call) (opts macro.Options, err error) {
	if err := m.ResolveSampling(c); err != nil {
		return opts, err
	}
	m.Method.Sampling.Limit = m.gate.Limit
	opts = macro.Options{
		Environment: m.Environment, Sides: m.Sides, Method: m.Method, MaxTime: m.MaxTime, Args: m.Selection.Args,
		File: c.Config, Scenarios: c.Args, Command: c.Words, RecordIn: m.profiles,
	}
	if c.Given("soak") {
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
		opts.RecordIn, err = command.ProfilesDir()
	}
	if err == nil && opts.Record != nil {
		err = os.MkdirAll(opts.RecordIn, 0o777)
	}
	return opts, err
}

func (m *options) run(ctx context.Context, c *command.Call) error {
	opts, err := m.resolve(c)
	if err != nil {
		return err
	}
	if m.hold {
		return macro.Hold(ctx, opts, c.Stdout)
	}
	run, err := macro.Run(ctx, opts)
	if run == nil {
		return err
	}
	run.Note = m.note
	saved := c.Save(run)
	r := compare.Run(run)
	err = errors.Join(err, c.Write(m.rendering(ctx, c, r, saved)))
	c.SayWhere(saved)
	if err != nil {
		return err
	}
	return c.Conclude(gate.Judge(r, m.gate.Options))
}
