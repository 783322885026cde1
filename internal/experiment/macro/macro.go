// Package macro is the workflow of tare macro. It builds a scenario's service from
// each side, starts it afresh many times with all that it needs, and loads it.
// Each start is a sample. One more start is watched for leaks, and profiled.
package macro

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tare/tare/internal/config"
	"github.com/tare/tare/internal/measure"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
	"github.com/tare/tare/internal/subject/service"
	"github.com/tare/tare/internal/sys/awake"
	"github.com/tare/tare/internal/text/phrase"
	"github.com/tare/tare/internal/workspace"
)

// DefaultBudget is the time for the starts of one scenario, if Sampling gives none.
// Its first six may go on to DefaultStretch.
const DefaultBudget, DefaultStretch = time.Minute, 10 * time.Minute

// Options say what to run.
type Options struct {
	Environment workspace.Environment
	Sides       workspace.Spec
	Method      measure.Settings // its Sampling.Length replaces the duration of each scenario's load
	MaxTime     time.Duration    // zero for no limit
	Args        []string         // added to the service's
	Sharded     bool             // as in workspace.Targets

	File      *config.File
	Scenarios []string // none for all
	Command   []string // the command line, to be saved without its secrets

	Soak *time.Duration // if not nil, replaces each scenario's

	// Record lists what to take under load, and RecordIn is the folder for it.
	Record   []result.Kind
	RecordIn string
}

// A job is one run of the workflow.
type job struct {
	Options
	workspace *workspace.Workspace
	Run       *result.Run
	root      string // the folder of tare.toml
	scenarios []config.Scenario
	runtime   *service.Runtime
}

// Run measures the scenarios, each as a benchmark of its name. If ctx ends or the
// time limit passes first, it returns what it knows. With an error it still returns
// the run if anything had been measured.
func Run(ctx context.Context, opts Options) (run *result.Run, err error) {
	start := awake.Now()
	limited, cancel := awake.WithTimeout(ctx, cmp.Or(opts.MaxTime, awake.Never))
	defer cancel()
	err = with(limited, opts, func(j *job) error {
		run = j.Run
		return j.measure(limited, start.Add(opts.MaxTime))
	})
	late := limited.Err() != nil && ctx.Err() == nil
	switch {
	case run == nil && late:
		return nil, fmt.Errorf("-max-time %v passed while waiting or building; allow more", opts.MaxTime)
	case run == nil, err != nil && !slices.ContainsFunc(run.Benchmarks, func(b *result.Benchmark) bool { return len(b.Rounds) > 0 }):
		return nil, err
	case late:
		run.Warn("max-time", fmt.Sprintf("-max-time %v did not leave time for everything", opts.MaxTime),
			"allow more, or name fewer scenarios")
	}
	run.Seconds = awake.Since(start).Seconds()
	return run, err
}

// with builds the services, and calls use while they exist. Neither the run nor
// the error is left with a secret in it.
func with(ctx context.Context, opts Options, use func(*job) error) (err error) {
	j := &job{Options: opts, root: filepath.Dir(opts.File.Path), runtime: new(service.Runtime)}
	if j.scenarios, err = choose(opts.File, opts.Scenarios); err != nil {
		return err
	}
	targets := workspace.Targets{Kind: workspace.Services, Args: opts.Args, Sharded: opts.Sharded}
	j.runtime.Secrets.AddEnv(slices.Concat(opts.Sides.BaseEnv, opts.Sides.HeadEnv))
	for _, s := range j.scenarios {
		if err := j.check(s); err != nil {
			return err
		}
		targets.Patterns = append(targets.Patterns, j.target(s))
	}
	j.workspace, err = workspace.New(ctx, opts.Environment, opts.Sides, targets)
	if err == nil {
		err = j.workspace.Use(ctx, func() error { return j.buildAndUse(ctx, use) })
	}
	return j.scrubError(ctx, err)
}

// scrubError returns an error without the secrets that a process's log may repeat.
func (j *job) scrubError(ctx context.Context, err error) error {
	if _, building := errors.AsType[*workspace.BuildError](err); err != nil && !building && ctx.Err() == nil {
		return errors.New(j.runtime.Scrub(err.Error()))
	}
	return err
}

func (j *job) buildAndUse(ctx context.Context, use func(*job) error) error {
	w := j.workspace
	if err := w.Find(ctx); err != nil {
		return err
	}
	j.Run, j.runtime.Env = w.Run, w.ChildEnv
	j.Run.Sides, j.Run.Rules = w.Records(), j.Method.Rules()

	err := use(j)
	j.Run.Sides, j.Run.Command = w.Records(), slices.Clone(j.Command)
	j.close()
	return err
}

// close frees what the job's processes used, and takes their secrets out of the run.
func (j *job) close() {
	if err := j.runtime.Close(); err != nil {
		j.Run.Warn("cgroup-left", err.Error(), "remove it with rmdir or the container engine once its processes have ended; the next run tries too")
	}
	j.Run.Hide(&j.runtime.Secrets)
}

// choose returns the scenarios with the names, or all if there are none.
func choose(file *config.File, names []string) (chosen []config.Scenario, err error) {
	if len(file.Scenarios) == 0 {
		return nil, errors.New("there is no [[scenario]] in a tare.toml here, or above within the repository; tare help macro shows one")
	}
	var known []string
	for _, s := range file.Scenarios {
		known = append(known, s.Name)
		if len(names) == 0 || slices.Contains(names, s.Name) {
			chosen = append(chosen, s)
		}
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("%s has no scenario %q; it has %s", file.Path, name, strings.Join(phrase.Nearest(name, known), ", "))
		}
	}
	return chosen, nil
}

// target returns the package of a scenario, as if it had been named in Dir.
func (j *job) target(s config.Scenario) string {
	if first, _, _ := strings.Cut(s.Package, "/"); first == "." || first == ".." {
		return filepath.Join(j.root, s.Package)
	}
	return s.Package
}

// addDirections tells the run's rules which way a service's units improve, unless the user has.
func (j *job) addDirections() {
	directions := result.LoadDirections()
	directions[metric.CollectorShare] = metric.Lower
	maps.Copy(directions, j.Run.Rules.Directions)
	j.Run.Rules.Directions = directions
}

// announce says how long measuring will take, since a log shows no other progress.
func (j *job) announce(scenarios int) {
	each := min(cmp.Or(j.Method.Sampling.Budget, DefaultBudget), cmp.Or(j.MaxTime, awake.Never))
	j.Environment.Progress.Say(fmt.Sprintf("measuring %s, with a budget of %s for each", phrase.Count(scenarios, "scenario"), phrase.Roughly(each)))
}

// measure runs the scenarios. With a MaxTime, they share what is left until the deadline.
func (j *job) measure(ctx context.Context, deadline time.Time) error {
	j.addDirections()
	j.Run.Rules.Family = max(j.Method.Passes, 1) * len(j.scenarios) * max(len(j.Run.Sides)-1, 1)

	j.announce(len(j.scenarios))
	var trials []*trial
	for _, s := range j.scenarios {
		t, err := j.newTrial(ctx, s)
		if err != nil {
			return err
		}
		trials = append(trials, t)
		j.Run.Benchmarks, j.Run.Services = append(j.Run.Benchmarks, t.bench), append(j.Run.Services, t.found)
	}
	for i, t := range trials {
		if j.MaxTime > 0 {
			t.limit(awake.Until(deadline) / time.Duration(len(trials)-i))
		}
		if err := t.run(ctx); ctx.Err() != nil {
			return nil
		} else if err != nil {
			return fmt.Errorf("scenario %s: %w", t.bench.Name, err)
		}
	}
	return nil
}
