package prove

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/tare/tare/internal/experiment"
	"github.com/tare/tare/internal/judge/compare"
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
	groups  []*group
	after   []*group // those that both of its sides lack
	guessed bool     // the likeliest have been taken out of it
	repeats *trial   // an earlier one of the same groups that was unsure; it stands if this one is cut short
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
			row := proof.Of(s.proof, t.Trial).Time
			differs := row.Verdict.Differs() && math.Abs(row.Change) >= slight(s.whole(), s.plan.Method.Tolerance)
			switch {
			case !t.tried(), t.repeats != nil && err != nil:
				open = append(open, t)
			case len(t.groups) > 1 && (differs || t.Fault != nil) && err == nil:
				open = append(open, t.part(row.Change)...)
			case t.repeats == nil && s.deservesRepeat(row) && err == nil:
				open = append(open, &trial{groups: t.groups, guessed: t.guessed, repeats: t})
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
		s.record(cmp.Or(t.repeats, t))
	}
	return err
}

// deservesRepeat reports whether an unsure row may hold a real part of a clear change. All the sides of a pass
// have the method that the least alike of them allows, so a pass with fewer is often far more precise.
func (s *search) deservesRepeat(row compare.Row) bool {
	const wide = 2.5 // times a slight change; keeps a row that is only a little short of settled from costing a pass
	if !row.WorthMoreTime() || s.proof.Whole == nil || !proof.Of(s.proof, *s.proof.Whole).Time.Verdict.Differs() {
		return false
	}
	least := slight(s.whole(), s.plan.Method.Tolerance)
	return math.Abs(row.Change) >= least || max(-row.Low, row.High) >= wide*least
}

// firstTrials has each suspect by itself, and the rest together.
func firstTrials(groups []*group) []*trial {
	suspects := slices.DeleteFunc(slices.Clone(groups), func(g *group) bool { return !g.Suspect })
	if len(suspects) == 0 {
		return (&trial{groups: groups}).part(math.NaN())
	}
	return singleOut(groups, suspects[:min(len(suspects), fewGroups)])
}

// part returns the trials that follow one that made a change. They single out the groups whose time seemed, in the
// profiles, to move most that way, or in either if the change is NaN. If that has been tried, they are its halves.
func (t *trial) part(change float64) []*trial {
	const mostGuesses = 2 // keeps guessing cheaper than a search by halves
	likely := slices.DeleteFunc(slices.Clone(t.groups), func(g *group) bool { return g.Seeming == 0 || g.Seeming*change < 0 })
	if t.guessed || len(likely) == 0 || len(t.groups) <= fewGroups {
		return divide(t.groups)
	}
	slices.SortStableFunc(likely, func(a, b *group) int { return cmp.Compare(math.Abs(b.Seeming), math.Abs(a.Seeming)) })
	trials := singleOut(t.groups, likely[:min(len(likely), mostGuesses)])
	trials[len(trials)-1].guessed = true
	return trials
}

// singleOut returns a trial for each of some groups, and then one for any others.
func singleOut(groups, some []*group) (trials []*trial) {
	for _, g := range some {
		trials = append(trials, &trial{groups: []*group{g}})
	}
	rest := slices.DeleteFunc(slices.Clone(groups), func(g *group) bool { return slices.Contains(some, g) })
	if len(rest) > 0 {
		trials = append(trials, &trial{groups: rest})
	}
	return trials
}

// divide returns a trial for each half of some groups, or for each one if they are few.
func divide(groups []*group) (trials []*trial) {
	size := (len(groups) + 1) / 2
	if len(groups) <= fewGroups {
		size = 1
	}
	for part := range slices.Chunk(groups, size) {
		trials = append(trials, &trial{groups: part, guessed: true})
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
			t.Edits = append(t.Edits, s.describe(e)...)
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
