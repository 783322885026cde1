package inspect

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tare/tare/internal/analysis/benchmodel"
	"github.com/tare/tare/internal/analysis/lint"
	"github.com/tare/tare/internal/experiment"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/benchname"
	"github.com/tare/tare/internal/workspace"
)

// run builds the benchmarks, and tries each at growing iteration counts.
func (r *Report) run(ctx context.Context, opts Options, functions []lint.Function) error {
	tryAll := func(w *workspace.Workspace, targets []*experiment.Target) error {
		r.Warnings = append(r.Warnings, w.Run.Warnings...)
		clock := new(clock)
		for i, target := range targets {
			b := target.Benchmark
			opts.Environment.Progress.Status(fmt.Sprintf("running %s (%d of %d)", b.Name, i+1, len(targets)))
			at := slices.IndexFunc(functions, func(f lint.Function) bool {
				return f.Package == b.Package && benchname.Short(f.Name) == benchname.Function(b.Name)
			})
			if target.Runners[0] == nil {
				r.Unjudged = append(r.Unjudged, Lapse{Package: b.Package, Benchmark: b.Name, Reason: b.Outcomes[0].Error()})
			} else if at >= 0 {
				t := &trial{
					record: target.Runners[0].Record, cycle: clock.cycle,
					time: opts.Time, memory: opts.Memory, sizedByN: functions[at].SizedByN,
				}
				if err := r.try(ctx, opts, t, b, functions[at]); err != nil {
					return err
				}
			}
		}
		return ctx.Err()
	}
	return experiment.WithTargets(ctx, opts.Environment, opts.Sides, opts.Selection, tryAll)
}

func (r *Report) try(ctx context.Context, opts Options, t *trial, b *result.Benchmark, function lint.Function) error {
	symptoms, stopped := t.run(ctx)
	lapse := Lapse{Package: b.Package, Benchmark: b.Name}
	outcome, failed := errors.AsType[*result.Outcome](stopped)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case stopped == nil || len(symptoms) > 0:
		r.Ran++
	case errors.Is(stopped, errTime):
		lapse.Reason, lapse.Remedy = fmt.Sprintf("%v at %d iterations", stopped, t.reached), "allow more with -time"
	case errors.Is(stopped, errMemory):
		lapse.Reason, lapse.Remedy = fmt.Sprintf("%v at %d iterations", stopped, t.reached), "allow more with -max-memory"
	case failed:
		lapse.Reason = fmt.Sprintf("%s at %d iterations: %s", outcome.State, t.reached, outcome.Reason)
	default:
		return stopped
	}
	if lapse.Reason != "" {
		r.Unjudged = append(r.Unjudged, lapse)
	}
	for _, s := range symptoms {
		if _, silenced := benchmodel.Ignores(function.Doc, s.Code); silenced || !opts.wants(s.Code) {
			continue
		}
		f := lint.Finding{Diagnostic: s, Position: function.Position, Cause: function.Position, Package: b.Package, Function: function.Name}
		if _, sub, ok := strings.Cut(b.Name, "/"); ok {
			f.Subs = []string{sub}
		}
		r.Findings = append(r.Findings, f)
	}
	return nil
}
