package prove

import (
	"context"
	"slices"

	"github.com/tare/tare/internal/judge/proof"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/text/distinct"
	"github.com/tare/tare/internal/workspace"
	"github.com/tare/tare/internal/workspace/revert"
)

const (
	// fewGroups are each measured by themselves, since a search among them would take as many sides.
	fewGroups = 3
	// mostSides in one pass keeps its processes and copies from crowding the machine.
	mostSides = 8
)

// A search finds the edits that matter: it takes back several at once, and parts those that changed the time.
type search struct {
	*Case
	proof  *result.Proof
	passes int // the last pass had one part in so many of the confidence

	measure func(ctx context.Context, variants []workspace.Variant, passes int) (*result.Run, error)
}

// A trial is groups to take back together, and what came of that.
type trial struct {
	groups []*group
	result.Trial
}

func (s *search) run(ctx context.Context) error {
	free := slices.DeleteFunc(slices.Clone(s.groups), func(g *group) bool { return g.Needed })
	needed := slices.DeleteFunc(slices.Clone(s.groups), func(g *group) bool { return !g.Needed })
	var open, broken []*trial
	open = firstTrials(free)
	var err error
	for len(open) > 0 && err == nil {
		batch := open[:min(len(open), mostSides-2)]
		if err = s.pass(ctx, nil, batch); err != nil {
			break
		}
		open = open[len(batch):]
		for _, t := range batch {
			verdict := proof.Of(s.proof, t.Trial).Time.Verdict
			switch {
			case len(t.groups) > 1 && (verdict.Differs() || t.Fault != nil) && ctx.Err() == nil:
				open = append(open, divide(t.groups)...)
			case t.Fault != nil:
				broken, needed = append(broken, t), append(needed, t.groups...)
			default:
				s.record(t)
			}
		}
	}
	if err == nil && len(needed) > 0 {
		return s.takeBackLast(ctx, needed, broken)
	}
	s.giveUp(append(open, &trial{groups: needed}))
	return err
}

// firstTrials has each suspect by itself, and the rest together. If there is none, it divides them all.
func firstTrials(groups []*group) []*trial {
	var trials []*trial
	rest := new(trial)
	for _, g := range groups {
		if g.suspect && len(trials) < fewGroups {
			trials = append(trials, &trial{groups: []*group{g}})
		} else {
			rest.groups = append(rest.groups, g)
		}
	}
	switch {
	case len(trials) == 0 || len(groups) <= fewGroups:
		return divide(groups)
	case len(rest.groups) == 0:
		return trials
	}
	return append(trials, rest)
}

// divide returns a trial for each half of some groups, or for each one if they are few.
func divide(groups []*group) (trials []*trial) {
	size := (len(groups) + 1) / 2
	if len(groups) <= fewGroups {
		size = 1
	}
	for part := range slices.Chunk(groups, size) {
		trials = append(trials, &trial{groups: part})
	}
	return trials
}

// takeBackLast measures the groups that the head cannot do without, from a side that has no other edit left.
// If that fails too, those that had a trial keep its fault.
func (s *search) takeBackLast(ctx context.Context, needed []*group, broken []*trial) error {
	others := slices.DeleteFunc(slices.Clone(s.groups), func(g *group) bool { return slices.Contains(needed, g) })
	last := &trial{groups: needed}
	if err := s.pass(ctx, others, []*trial{last}); err != nil {
		s.giveUp([]*trial{last})
		return err
	}
	if last.Fault != nil {
		for _, t := range broken {
			s.record(t)
			last.groups = slices.DeleteFunc(last.groups, func(g *group) bool { return g == t.groups[0] })
		}
	}
	if len(others) > 0 {
		last.Kind = result.Needed
	}
	s.record(last)
	return nil
}

// giveUp records trials that there was no time for.
func (s *search) giveUp(trials []*trial) {
	for _, t := range trials {
		t.Fault = &result.Diagnostic{Code: "edit-not-measured", Message: "the search ended before this", Remedy: "run it again, with more -max-time if you gave any"}
		s.record(t)
	}
}

// record adds a trial to the proof, unless it is empty.
func (s *search) record(t *trial) {
	for _, e := range editsOf(t.groups) {
		if e.Reached {
			t.Edits = append(t.Edits, s.describe(e))
		}
	}
	switch {
	case len(t.Edits) == 0:
		return
	case t.Kind != "":
	case len(t.groups) > 1:
		t.Kind = result.Pooled
	case len(t.Edits) > 1:
		t.Kind = result.Inseparable
	}
	s.proof.Trials = append(s.proof.Trials, t.Trial)
}

func editsOf(groups []*group) (edits []*revert.Edit) {
	for _, g := range groups {
		edits = distinct.Append(edits, g.Edits...)
	}
	return edits
}
