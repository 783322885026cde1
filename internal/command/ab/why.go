package ab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/tare/tare/internal/analysis/cause"
	"github.com/tare/tare/internal/command"
	"github.com/tare/tare/internal/experiment/why"
	"github.com/tare/tare/internal/judge/compare"
	"github.com/tare/tare/internal/report/explanation"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
	"github.com/tare/tare/internal/sys/awake"
	"github.com/tare/tare/internal/workspace"
)

// mostExplained keeps a change to many benchmarks from delaying its verdicts for long.
const mostExplained = 5

// checkWhy refuses -why, before any work, where there are not two sides that can be profiled.
// As a default of tare.toml it just does not apply there.
func (a *options) checkWhy(c *command.Call) error {
	var obstacle string
	switch {
	case len(a.Sides.Heads) > 1 || len(a.Selection.Rivals) > 2 || len(a.Selection.Patterns) > 2 && workspace.IsBinary(a.Selection.Patterns[0]):
		obstacle = "explains one head against one base; rank them without it, and then give it one"
	case slices.ContainsFunc(a.Sides.Heads, isRange):
		obstacle = "explains one commit; find it without -why, and then give it to -head"
	case len(a.Selection.Commands) > 0:
		obstacle = "profiles only what tare builds; name a main package with -main in place of -exec"
	case a.Selection.Shard.Count > 0:
		obstacle = "cannot be merged from shards; run tare why on what the merged report shows to have changed"
	case a.Selection.Stdin == "-":
		obstacle = "runs the program again; give -stdin a file"
	}
	if obstacle != "" && c.TypedOn("why") {
		return errors.New("-why " + obstacle)
	}
	a.why = a.why && obstacle == ""
	return nil
}

// explain adds to a run the causes of its largest changes, within the time that is left.
// If they cannot be sought that is a warning, since the verdicts still stand.
func (a *options) explain(ctx context.Context, verdicts *compare.Report, left time.Duration) error {
	run, changed := verdicts.Run, mostChanged(verdicts)
	r, start := &cause.Report{Remarks: []string{"No benchmark was found to change, so there is no cause to seek."}}, awake.Now()
	if len(changed) > 0 {
		opts := why.Options{Environment: a.Environment, Sides: a.Sides, Selection: a.Only(changed[:min(len(changed), mostExplained)]...)}
		if a.MaxTime > 0 {
			opts.MaxTime = max(left, time.Nanosecond)
		}
		found, err := why.Run(ctx, opts)
		if err == nil && !slices.EqualFunc(run.Sides, found.Run.Sides, result.Side.SameSource) {
			err = errors.New("the source has changed since it was measured")
		}
		if err != nil {
			run.Warn("not-explained", "no cause could be sought: "+err.Error(), "tare why says more")
			return nil
		}
		r = found
	}
	if len(changed) > mostExplained {
		r.Remarks = append(r.Remarks, fmt.Sprintf("Those are the %d that changed most, of %d; tare why -bench explains any other.", mostExplained, len(changed)))
	}
	run.Seconds += awake.Since(start).Seconds()
	_, err := explanation.Store(r, run)
	return err
}

// mostChanged returns the benchmarks that changed, the most changed first.
func mostChanged(verdicts *compare.Report) []*result.Benchmark {
	const otherWeight = 0.2 // keeps a change in another unit from ranking above a like one in time
	sizes := make(map[*result.Benchmark]float64)
	for _, row := range verdicts.Rows {
		if !row.Verdict.Differs() || row.Informational() {
			continue
		}
		size := math.Abs(row.Head-row.Base) / max(math.Abs(row.Base), math.Abs(row.Head))
		if row.Unit != metric.Time {
			size *= otherWeight
		}
		sizes[row.Benchmark] = max(sizes[row.Benchmark], size)
	}
	changed := slices.DeleteFunc(slices.Clone(verdicts.Run.Benchmarks), func(b *result.Benchmark) bool { return sizes[b] == 0 })
	slices.SortStableFunc(changed, func(a, b *result.Benchmark) int { return cmp.Compare(sizes[b], sizes[a]) })
	return changed
}
