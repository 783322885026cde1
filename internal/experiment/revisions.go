package experiment

import (
	"context"

	"github.com/tare/tare/internal/result"
)

// Sides returns the sides that Run would measure, the base first, and builds nothing.
func Sides(ctx context.Context, opts Options) ([]result.Side, error) {
	j := newJob(opts)
	if err := j.chooseSides(ctx); err != nil {
		return nil, err
	}
	var sides []result.Side
	for _, s := range j.sides {
		sides = append(sides, s.Side)
	}
	return sides, nil
}
