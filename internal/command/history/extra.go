package history

import (
	"context"
	"fmt"
	"slices"

	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/benchname"
	"github.com/tare/tare/internal/store/history"
	"github.com/tare/tare/internal/store/history/timeline"
	"github.com/tare/tare/internal/text/distinct"
	"github.com/tare/tare/internal/workspace"
)

// findExtras returns the benchmarks that the working tree would give the commits of a backfill.
func (j *backfill) findExtras(ctx context.Context) (extras []result.Extra, err error) {
	sides := j.Sides
	sides.Base, sides.Heads = j.reference.Hash, []string{j.reference.Hash}
	w, err := workspace.New(ctx, j.Environment, sides, j.Selection.Targets)
	if err != nil {
		return nil, err
	}
	err = w.Use(ctx, func() error {
		if err := w.Find(ctx); err != nil {
			return err
		}
		extras, err = w.Extras()
		return err
	})
	return extras, err
}

// extraRemarks says which of a timeline's benchmarks were not, or not always, the commits' own.
func extraRemarks(t *timeline.Timeline, store *history.History) (remarks []string) {
	for _, e := range store.Entries {
		shown := func(s *timeline.Series) bool {
			return s.Package == e.Extra.Package && benchname.Prefix+benchname.Function(s.Name) == e.Extra.Function
		}
		if e.Extra != nil && slices.ContainsFunc(t.Series, shown) {
			remarks = distinct.Append(remarks, fmt.Sprintf(
				"%s came from %s in some runs, which are compared only with those of the same version.", e.Extra.Function, e.Extra.From))
		}
	}
	return remarks
}
