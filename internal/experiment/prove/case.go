package prove

import (
	"context"
	"slices"
	"strings"

	"github.com/tare/tare/internal/analysis/profdiff"
	"github.com/tare/tare/internal/experiment"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/workspace"
	"github.com/tare/tare/internal/workspace/revert"
)

// A Case is one benchmark or program, and the edits that it reaches. It outlives its workspace.
type Case struct {
	benchmark *result.Benchmark
	head      result.Side // as it was when the edits were found
	grafts    bool

	groups    []*group
	unreached []result.Edit
	diff      *revert.Diff
	describe  func(*revert.Edit) []result.Edit
}

// A group is edits that are only ever taken back together.
type group struct {
	revert.Group
	Hint
}

// A Hint is what profiles suggest of a declaration.
type Hint struct {
	Suspect bool    // a cause names it
	Seeming float64 // the change in its time, which may be noise
}

// Open finds the edits that a target reaches. The hints are by short name.
// It returns nil unless the sides are revisions.
func Open(ctx context.Context, w *workspace.Workspace, t *experiment.Target, hints map[string]Hint) (*Case, error) {
	w.Progress.Status(t.Benchmark.Name + ": finding the edits")
	diff, err := w.Diff(ctx, t.Suite, t.Reaches)
	if diff == nil {
		return nil, err
	}
	c := &Case{benchmark: t.Benchmark, head: w.Sides[len(w.Sides)-1].Side, diff: diff}
	// A benchmark that ran in its own versions is one of the edits.
	c.grafts = t.Benchmark.Grafted || !t.Edited
	c.describe = func(e *revert.Edit) (edits []result.Edit) {
		var with []string
		for _, helper := range diff.Helpers(e) {
			with = append(with, inMain(helper, t))
		}
		for _, at := range e.Places {
			edits = append(edits, result.Edit{Function: inMain(at.Name, t), File: w.UserPath(at.File), Line: at.Line, With: with})
		}
		return edits
	}
	for _, edits := range diff.Groups() {
		g := &group{Group: edits}
		for _, e := range g.Edits {
			described := c.describe(e)
			names := slices.Clone(described[0].With)
			for _, edit := range described {
				names = append(names, edit.Function)
			}
			for _, name := range names {
				hint := hints[profdiff.Short(name)]
				g.Suspect, g.Seeming = g.Suspect || hint.Suspect, g.Seeming+hint.Seeming
			}
		}
		c.groups = append(c.groups, g)
	}
	for _, e := range diff.Edits() {
		if !e.Reached && !strings.HasSuffix(e.Places[0].File, "_test.go") {
			c.unreached = append(c.unreached, c.describe(e)...)
		}
	}
	return c, nil
}

// inMain returns the name that a declaration has in a target, which may be the program of a main package.
func inMain(name string, t *experiment.Target) string {
	if rest, ok := strings.CutPrefix(name, t.Benchmark.Package+"."); ok && t.Program {
		return "main." + rest
	}
	return name
}

// Prove measures what the edits did. The plan is that of the comparison, and its Method.Passes the number of
// cases that share the confidence. If ctx ends or there is an error, the proof holds what was found by then.
func (c *Case) Prove(ctx context.Context, env workspace.Environment, plan experiment.Plan) (*result.Proof, error) {
	b := c.benchmark
	proof := &result.Proof{Package: b.Package, Name: b.Name, Procs: b.Procs, Unreached: c.unreached}
	plan.Selection = plan.Only(b)
	plan.Sides.Graft = plan.Sides.Graft && c.grafts

	plan.Method.Passes = max(plan.Method.Passes, 1)
	s := &search{Case: c, env: env, plan: plan, proof: proof}
	return proof, s.run(ctx)
}
