package experiment

import (
	"context"
	"slices"
)

// Relink returns a probe that records from the layout with the given seed, and
// whether its functions are aligned. If p's binary cannot be linked again, that is p.
func (p *Probe) Relink(ctx context.Context, seed int) (relinked *Probe, aligned bool, err error) {
	part := *p.suite.parts[p.side]
	shuffle, align := part.binary.Layouts()
	if !shuffle {
		return p, false, nil
	}
	if part.binary, err = part.binary.Layout(ctx, seed, align, p.job.Cache); err != nil {
		return nil, false, err
	}
	if part.command != nil {
		part.command = new(*part.command)
		part.command.Path = part.binary.Path
	}
	relinked = new(*p)
	relinked.suite = new(*p.suite)
	relinked.suite.parts = slices.Clone(p.suite.parts)
	relinked.suite.parts[p.side] = &part
	return relinked, align, nil
}
