package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tare/tare/internal/experiment"
	"github.com/tare/tare/internal/judge/compare"
	"github.com/tare/tare/internal/report"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/store/saved"
	"github.com/tare/tare/internal/text/secret"
	"github.com/tare/tare/internal/workspace"
)

// MeasureFlags are the flags of a command that measures benchmarks and saves the run.
type MeasureFlags struct {
	PlanFlags
	Rows report.Options // for the command to set
	Note string

	test       bool
	runPattern string
	costs      string
}

// DeclareMeasuring is DeclareSampling with the flags for tests, vet, shards and a note.
func (m *MeasureFlags) DeclareMeasuring(flags *Flags, budget time.Duration) {
	m.DeclareSampling(flags, budget)
	flags.BoolVar(&m.test, "test", false, "run the tests of every side first")
	flags.StringVar(&m.runPattern, "run", "", "first run the tests that match `regexp`")

	m.Checks.Vet, m.Checks.Coverage = true, true
	flags.Func("vet", "with `off`, do not put the findings of tare vet beside the rows", func(text string) error {
		m.Checks.Vet = text != "off" // go test also takes a list of go vet's analyzers, which tare does not run
		return nil
	})

	flags.Func("shard", "measure only part `I/N` of the benchmarks, for tare report to merge", m.Selection.Shard.Set)
	flags.StringVar(&m.costs, "costs", "", "balance the shards by the times in an earlier run: a saved `file`, or a folder of its shards")

	flags.StringVar(&m.Note, "note", "", "`text` to save with the run")
}

// Resolve is [PlanFlags.ResolveSampling] for these flags too.
func (m *MeasureFlags) Resolve(c *Call) error {
	if err := m.ResolveSampling(c); err != nil {
		return err
	}
	if m.costs != "" && m.Selection.Shard.Count > 0 {
		paths, err := saved.Gather("", []string{m.costs})
		if err == nil {
			m.Selection.Shard.Costs, err = saved.OpenWhole(paths)
		}
		if err != nil {
			return fmt.Errorf("-costs: %w", err)
		}
	}
	if (m.test || m.runPattern != "") && m.runPattern != "^$" {
		m.Checks.Tests = cmp.Or(m.runPattern, ".")
	}
	return nil
}

// Continue makes the plan go on from the call's earlier run.
func (m *MeasureFlags) Continue(c *Call) (err error) {
	defer saved.Blame(&err, "the run to go on with")
	unbuilt := func(b *result.Benchmark) bool { return b.Builds == nil }
	switch then, now := c.Earlier.Settings, m.settings(c, c.Earlier); {
	case c.Earlier.Range:
		return experiment.CannotContinue("it is of a range of commits")
	case len(c.Earlier.Services) > 0 && len(experiment.Unsure(c.Earlier)) == 0:
		return experiment.CannotContinue("tare cannot add starts to a scenario, and no other row needs more time")
	case len(m.Selection.Commands) > 0 || m.Selection.Stdin == "-":
		return experiment.CannotContinue("tare cannot tell whether its commands and their input have changed")
	case slices.ContainsFunc(experiment.Unsure(c.Earlier), unbuilt):
		return experiment.CannotContinue("an older tare saved it")
	case !secret.MayBe(then, now):
		return experiment.CannotContinue(fmt.Sprintf("the settings have changed from %q to %q", then, now))
	}
	m.Earlier, m.Checks.Tests = c.Earlier, ""
	if m.Earlier.GraftedWorktree {
		m.Sides.Worktree = workspace.WorktreeAlways
	}
	return nil
}

// Measure runs the plan, and saves and reports whatever it found.
func (m *MeasureFlags) Measure(ctx context.Context, c *Call) (*compare.Report, error) {
	run, err := m.Sample(ctx, c)
	if run == nil {
		return nil, err
	}
	path := m.Save(c, run)
	defer c.SayWhere(path)
	r := compare.Run(run)
	return r, errors.Join(err, c.Write(report.OfRun(r, m.Rows, path)))
}

// Sample runs the plan. With an error it still returns the run if anything was measured. If
// -continue has nothing to add to the earlier run, it returns that.
func (m *MeasureFlags) Sample(ctx context.Context, c *Call) (*result.Run, error) {
	if m.Earlier != nil && len(experiment.Unsure(m.Earlier)) == 0 {
		c.Say("the run has no row that more time would settle")
		return m.Earlier, nil
	}
	return experiment.Run(ctx, m.Environment, m.Plan)
}

// Save labels and stores a run, unless it is the earlier one, and returns its path if it did.
func (m *MeasureFlags) Save(c *Call, run *result.Run) (path string) {
	if run == m.Earlier {
		return ""
	}
	m.Label(c, run)
	return c.Save(run)
}

// Label adds to a run what only the command line knows.
func (m *MeasureFlags) Label(c *Call, run *result.Run) {
	run.Tare, run.Note = Version(), m.Note
	if m.Earlier == nil {
		run.Command = c.Words
	} else {
		run.Continued = append(slices.Clip(run.Continued), c.Words)
	}
	for _, pass := range run.Passes() {
		pass.Settings = m.settings(c, pass)
		if run.Range {
			pass.Tare, pass.Command = run.Tare, run.Command // a history reads each by itself
		}
	}
}

// settings returns the Settings of a pass, which are never nil.
func (m *MeasureFlags) settings(c *Call, pass *result.Run) []string {
	settings := InheritedSettings()
	switch {
	case len(pass.Services) > 0 && pass.Budgets != nil: // a check does not give -benchtime to its scenarios
	case m.Method.Sampling.Iterations > 0:
		settings = append(settings, fmt.Sprintf("-benchtime=%dx", m.Method.Sampling.Iterations))
	case m.Method.Sampling.Length > 0:
		settings = append(settings, fmt.Sprint("-benchtime=", m.Method.Sampling.Length))
	}
	if m.Selection.Stdin != "" {
		settings = append(settings, "-stdin="+filepath.ToSlash(filepath.Clean(m.Selection.Stdin)))
	}
	for _, command := range c.Settings["prepare"].Values {
		settings = append(settings, "-prepare="+command)
	}
	return settings
}

// InheritedSettings returns the variables that change the code that the go command
// makes, or how the runtime behaves.
func InheritedSettings() []string {
	settings := []string{}
	for _, name := range []string{
		"GOFLAGS", "GOEXPERIMENT", "GOFIPS140", "GOAMD64", "GOARM64", "GOARM", "GO386",
		"CGO_ENABLED", "CGO_CFLAGS", "CGO_CXXFLAGS", "CGO_LDFLAGS", "GOGC", "GOMEMLIMIT", "GODEBUG",
	} {
		words := slices.DeleteFunc(strings.Fields(os.Getenv(name)), leavesCodeAlone)
		if len(words) > 0 {
			settings = append(settings, name+"="+strings.Join(words, " "))
		}
	}
	return settings
}

// leavesCodeAlone reports whether a word of GOFLAGS is only about how the go command works.
func leavesCodeAlone(word string) bool {
	name, _, _ := strings.Cut(word, "=")
	return slices.Contains([]string{"-mod", "-modcacherw", "-buildvcs", "-count", "-p", "-v", "-vet"}, name)
}
