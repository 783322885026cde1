package experiment

import (
	"context"

	"github.com/tare/tare/internal/result/benchname"
	"github.com/tare/tare/internal/workspace/revert"
)

// Diff returns the edits from the base to the head in a target's binary, and which of them it
// reaches. It returns nil unless the sides are revisions.
func (t *Target) Diff(ctx context.Context) (*revert.Diff, error) {
	r := t.Runners[len(t.Runners)-1]
	function, analysis := benchname.Function(r.leaves[t.Benchmark].Name), r.suite.selection.Analysis
	return r.job.ws.Diff(ctx, r.suite.Suite, func(name string) bool {
		return analysis == nil || r.job.Selection.Unreached == Compare || analysis.MayUse(function, name)
	})
}
