package prove

import (
	"context"
	"slices"

	"github.com/tare/tare/internal/experiment"
	"github.com/tare/tare/internal/judge/proof"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/text/distinct"
	"github.com/tare/tare/internal/workspace"
	"github.com/tare/tare/internal/workspace/revert"
)

const (
	// fewGroups are each measured by themselves, since a search among them would take as many sides.
	fewGroups = 3
	// mostTrials in one pass keeps its processes and copies from crowding the machine.
	mostTrials = 6
)

// A search finds the edits that matter: it takes back several at once, and parts those that changed the time.
type search struct {
	*Case
	env   workspace.Environment
	plan  experiment.Plan // its Method.Passes is that of the last pass
	proof *result.Proof
}

// A trial is groups to take back together, and what came of that.
type trial struct {
	groups []*group
	after  []*group // those that both of its sides lack
	result.Trial
}

func (t *trial) tried() bool { return t.Without > 0 || t.Fault != nil }

func (s *search) run(ctx context.Context) error {
	free := slices.DeleteFunc(slices.Clone(s.groups), func(g *group) bool { return g.Users > 0 })
	open := firstTrials(free)
	var broken []*trial
	var err error
	for len(open) > 0 && err == nil {
		n := min(len(open), mostTrials)
		batch := slices.Clone(open[:n])
		open, err = open[n:], s.pass(ctx, batch)
		for _, t := range batch {
			differs := proof.Of(s.proof, t.Trial).Time.Verdict.Differs()
			switch {
			case !t.tried():
				open = append(open, t)
			case len(t.groups) > 1 && (differs || t.Fault != nil) && err == nil:
				open = append(open, divide(t.groups)...)
			case t.Fault != nil:
				broken = append(broken, t)
			default:
				s.record(t)
			}
		}
	}
	last := s.chain(broken)
	if err == nil {
		last, err = s.followChain(ctx, last)
	}
	for _, t := range slices.Concat(open, last) {
		s.record(t)
	}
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

// chain returns trials for the groups that the head cannot do without: those of some broken trials, and
// those that others use. Each is taken back after all the rest, and after those before it.
func (s *search) chain(broken []*trial) (links []*trial) {
	// Which of the broken ones need each other is not known, so they stay together.
	first := new(trial)
	for _, t := range broken {
		first.groups = append(first.groups, t.groups...)
	}
	if len(broken) > 0 {
		links = append(links, first)
	}
	used := slices.DeleteFunc(slices.Clone(s.groups), func(g *group) bool { return g.Users == 0 })
	slices.SortStableFunc(used, func(a, b *group) int { return a.Users - b.Users })
	for part := range slices.Chunk(used, len(used)/mostTrials+1) {
		links = append(links, &trial{groups: part})
	}
	after := slices.DeleteFunc(slices.Clone(s.groups), func(g *group) bool { return g.Users > 0 || slices.Contains(first.groups, g) })
	for _, t := range links {
		t.after, after = after, slices.Concat(after, t.groups)
	}
	return links
}

// followChain measures the links of a chain. One that does not build or run is joined to the next.
func (s *search) followChain(ctx context.Context, links []*trial) ([]*trial, error) {
	var failed []*trial
	for len(links) > 0 {
		if err := s.pass(ctx, links); err != nil {
			return slices.Concat(links, failed), err
		}
		at := slices.IndexFunc(links, func(t *trial) bool { return t.Fault != nil })
		switch {
		case at < 0:
			return slices.Concat(links, failed), nil
		case at == len(links)-1:
			links, failed = links[:at], append(failed, links[at])
		default:
			links[at].groups = slices.Concat(links[at].groups, links[at+1].groups)
			links = slices.Delete(links, at+1, at+2)
		}
		for _, t := range links {
			t.Trial = result.Trial{}
		}
	}
	return failed, nil
}

// record adds a trial to the proof.
func (s *search) record(t *trial) {
	for _, e := range editsOf(t.groups) {
		if e.Reached {
			t.Edits = append(t.Edits, s.describe(e))
		}
	}
	if !t.tried() {
		t.Fault = &result.Diagnostic{Code: "edit-not-measured", Message: "the search ended before this"}
	}
	switch {
	case len(t.after) > 0 && t.Fault == nil:
		t.Bond = result.Needed
	case len(t.groups) > 1:
		t.Bond = result.Pooled
	case len(t.Edits) > 1:
		t.Bond = result.Inseparable
	}
	s.proof.Trials = append(s.proof.Trials, t.Trial)
}

func editsOf(groups []*group) (edits []*revert.Edit) {
	for _, g := range groups {
		edits = distinct.Append(edits, g.Edits...)
	}
	return edits
}
