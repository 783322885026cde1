package cli

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tare/tare/internal/experiment"
	"github.com/tare/tare/internal/judge/compare"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/store/saved"
	"github.com/tare/tare/internal/store/shard"
)

// measureFlags are those that ab, run and check share.
type measureFlags struct {
	sideFlags
	output     runOutput
	test       bool
	runPattern string
	note       string
	costs      string
}

func (m *measureFlags) declare(flags *flag.FlagSet, comparing bool, budget time.Duration) {
	m.sideFlags.declare(flags, comparing)
	m.declareSampling(flags, budget)
	flags.BoolVar(&m.test, "test", false, "run the tests of every side first")
	flags.StringVar(&m.runPattern, "run", "", "first run the tests that match `regexp`")

	m.Checks.Vet = true
	flags.Func("vet", "with `off`, do not put the findings of tare vet beside the rows", func(text string) error {
		m.Checks.Vet = text != "off"
		if m.Checks.Vet && text != "on" {
			return errors.New("write on or off")
		}
		return nil
	})

	flags.Func("shard", "measure only part `I/N` of the benchmarks, for tare report to merge", func(text string) (err error) {
		m.Selection.Shard.Index, m.Selection.Shard.Count, err = shard.Parse(text)
		return err
	})
	flags.StringVar(&m.costs, "costs", "", "balance the shards by the times in an earlier run: a saved `file`, or a folder of its shards")

	flags.StringVar(&m.note, "note", "", "`text` to save with the run")
}

func (m *measureFlags) complete(c *call) error {
	if err := cmp.Or(m.sideFlags.complete(c), m.completeSampling(c)); err != nil {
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
	return m.output.check()
}

// measure runs the workflow, and publishes whatever it found.
func (m *measureFlags) measure(ctx context.Context, c *call) (*compare.Report, error) {
	run, err := experiment.Run(ctx, m.Environment, m.Plan)
	if run == nil {
		return nil, err
	}
	m.label(c, run)
	run.Hide(c.secrets)
	r := compare.Run(run)
	return r, errors.Join(err, m.output.publish(c, r))
}

// label adds to a run what only the command line knows.
func (m *measureFlags) label(c *call, run *result.Run) {
	run.Tare, run.Command, run.Note = version(), c.words, m.note
	for _, pass := range run.Passes() {
		pass.Settings = m.settings(c)
	}
}

// settings returns the run's Settings, which are never nil.
func (m *measureFlags) settings(c *call) []string {
	settings := inheritedSettings()
	switch {
	case m.Method.Sampling.Iterations > 0:
		settings = append(settings, fmt.Sprintf("-benchtime=%dx", m.Method.Sampling.Iterations))
	case m.Method.Sampling.Length > 0:
		settings = append(settings, fmt.Sprint("-benchtime=", m.Method.Sampling.Length))
	}
	if m.Selection.Stdin != "" {
		settings = append(settings, "-stdin="+filepath.ToSlash(filepath.Clean(m.Selection.Stdin)))
	}
	for _, command := range c.values["prepare"] {
		settings = append(settings, "-prepare="+command)
	}
	return settings
}

// inheritedSettings returns the variables that change the code that the go command
// makes, or how the runtime behaves.
func inheritedSettings() []string {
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
