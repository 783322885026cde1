package cli

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"time"

	"github.com/tare/tare/internal/ab"
	"github.com/tare/tare/internal/compare"
)

// measureFlags are those that ab and run share.
type measureFlags struct {
	sideFlags
	output     runOutput
	test       bool
	runPattern string
	note       string
}

func (m *measureFlags) declare(flags *flag.FlagSet, comparing bool, budget time.Duration) {
	m.sideFlags.declare(flags, comparing)
	m.Sampling.Budget = budget
	flags.Func("exec", "measure a `command` in place of benchmarks; may repeat", commandTo(&m.Commands))
	flags.Func("benchtime", "make each sample this `duration`, or Nx for N iterations", benchtimeTo(&m.Sampling.Length, &m.Sampling.Iterations))
	flags.Func("count", "take at least `n` samples a side", countTo(&m.Sampling.Count))
	flags.BoolVar(&m.test, "test", false, "run the tests of every side first")
	flags.StringVar(&m.runPattern, "run", "", "first run the tests that match `regexp`")

	flags.Func("time", fmt.Sprintf("the budget, a `duration`, for one benchmark (default %v, and up to 1m for its first six rounds)", budget),
		durationTo(&m.Sampling.Budget))
	flags.Func("max-time", "bound the whole command by `duration`", durationTo(&m.MaxTime))
	flags.BoolVar(&m.Plain, "plain", false, "take plain wall-clock turns on the binaries as go test builds them")

	flags.StringVar(&m.note, "note", "", "`text` to save with the run")
	flags.Func("cache-size", "keep at most `size` of linked binaries (default 2GiB)", sizeTo(&m.CacheSize))
}

func (m *measureFlags) complete(c *call) error {
	switch err := m.sideFlags.complete(c); {
	case err != nil:
		return err
	case m.Tolerance == 0:
		return errors.New("-tolerance must be above zero, or nothing could ever be called the same")
	case m.Sampling.Budget == 0:
		return errors.New("-time must be above zero")
	}
	if !c.given("time") {
		m.Sampling.Stretch = time.Minute
	}
	if (m.test || m.runPattern != "") && m.runPattern != "^$" {
		m.Tests = cmp.Or(m.runPattern, ".")
	}
	return m.output.check()
}

// measure runs the workflow, and publishes whatever it found.
func (m *measureFlags) measure(ctx context.Context, c *call) (*compare.Report, error) {
	run, err := ab.Run(ctx, m.Options)
	if run == nil {
		return nil, err
	}
	run.Tare, run.Command, run.Note = version(), c.words, m.note
	r := compare.Run(run)
	return r, errors.Join(err, m.output.publish(c, r))
}
