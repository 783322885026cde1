package observe

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strings"
	"time"

	"github.com/tare/tare/internal/experiment"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/workspace"
)

// Options say what to record.
type Options struct {
	Environment workspace.Environment
	Sides       workspace.Spec // of a single side
	Selection   experiment.Selection

	// A benchmark runs for N operations or, if that is zero, for about Length. A
	// program runs once.
	Length time.Duration
	N      int
}

// A Target is a runner of the only side, with the name that reports give it.
type Target struct {
	Source
	*experiment.Runner

	// Status shows progress, after the target's name and its place among the others.
	Status func(text string)

	scratch string   // a folder that lasts as long as the target
	env     []string // that the side adds
}

// Notes are what there is to say about a recording besides its results.
type Notes struct {
	Warnings []result.Diagnostic
	Failed   bool // some benchmark did
}

// Each builds the targets and calls use for each in turn. If use returns a
// *result.Outcome, that is noted and the rest go on. It is an error if none succeeds.
func Each(ctx context.Context, opts Options, use func(Target) error) (notes Notes, err error) {
	var done int
	var troubles []string
	useAll := func(w *workspace.Workspace, targets []*experiment.Target) error {
		notes.Warnings = w.Run.Warnings
		for i, t := range targets {
			source := Source{Name: nameOf(t, targets), Package: t.Benchmark.Package, Program: t.Program}
			var err error = &t.Benchmark.Outcomes[0]
			if runner := t.Runners[0]; runner != nil {
				status := func(text string) {
					opts.Environment.Progress.Status(fmt.Sprintf("%s (%d of %d): %s", source.Name, i+1, len(targets), text))
				}
				status("running")
				err = use(Target{source, runner, status, w.Scratch, opts.Sides.HeadEnv})
			}
			outcome, own := errors.AsType[*result.Outcome](err)
			switch {
			case err == nil:
				done++
			case !own || ctx.Err() != nil:
				return err
			default:
				message := strings.TrimSuffix(fmt.Sprintf("%s %s: %s", source.Name, outcome.State, outcome.Reason), ": ")
				notes.Failed = notes.Failed || outcome.State.Broken()
				notes.Warnings = append(notes.Warnings, result.Diagnostic{
					Code: "not-recorded", Message: message, Remedy: "it is left out of the report",
				})
				troubles = append(troubles, strings.TrimSpace(message+"\n"+outcome.Output))
			}
		}
		return nil
	}
	err = experiment.WithTargets(ctx, opts.Environment, opts.Sides, opts.Selection, useAll)
	if err == nil && done == 0 {
		err = errors.New(strings.Join(append([]string{"nothing ran to its end"}, troubles...), "\n"))
	}
	return notes, err
}

// nameOf returns a name that tells t from the other targets.
func nameOf(t *experiment.Target, all []*experiment.Target) string {
	b := t.Benchmark
	var inOtherPackage, atOtherProcs bool
	for _, other := range all {
		if other.Benchmark.Name == b.Name {
			inOtherPackage = inOtherPackage || other.Benchmark.Package != b.Package
			atOtherProcs = atOtherProcs || other.Benchmark.Procs != b.Procs
		}
	}
	name := b.Name
	if inOtherPackage {
		name = path.Base(b.Package) + "." + name
	}
	if atOtherProcs {
		name += fmt.Sprint("-", b.Procs)
	}
	return name
}
