package measure

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/tare/tare/internal/measure/method"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/subject"
)

// A batch is trials of one group that take a round in the same processes.
type batch struct {
	trials []*trial
	active []*trial // all that are in the phase, and so will use the same layout
	phase  phase
	core   int
	err    error // once the round is over
}

// round takes the next step of each of a batch's trials, and then any long rounds that are due.
func (e *Engine) round(ctx context.Context, b *batch) error {
	round := 0
	for _, t := range b.trials {
		round = max(round, t.nextRound())
	}
	for _, t := range b.trials {
		t.lastRound = round
	}
	isPilot := !b.trials[0].piloted
	how := e.opening(b.phase, b.trials, round)
	if err := e.step(ctx, b, b.trials, how); err != nil {
		return err
	}
	if isPilot {
		return nil // it has no layout to lend, so a long round waits for the next
	}
	// A long round has processes of its own, since a cost may come at a certain count
	// from the start. It is not counted, so it can use the same layout.
	due := slices.DeleteFunc(slices.Clone(b.trials), func(t *trial) bool { return !t.isIn(b.phase) || !t.longIsDue() })
	if len(due) == 0 {
		return nil
	}
	return e.step(ctx, b, due, how)
}

// step takes a step of each of the trials in fresh processes, and charges each for its part of those.
func (e *Engine) step(ctx context.Context, b *batch, trials []*trial, how subject.Opening) error {
	start := e.Now()
	processes, err := open(ctx, how, trials)
	if err != nil {
		return err
	}
	processes.Core = b.core
	linked := e.Now()
	for _, t := range b.active {
		t.linking.Add(int64(linked.Sub(start)) / int64(len(b.active)))
	}

	var own time.Duration
	for _, t := range trials {
		if e.Progress != nil {
			e.report(func() { e.Progress(t.Benchmark, len(t.Counted)) })
		}
		t.Processes = processes
		var took time.Duration
		took, err = t.step(ctx)
		if err != nil {
			break
		}
		own += took
	}
	processes.Close(ctx)

	starting := (e.Now().Sub(linked) - own) / time.Duration(len(trials))
	for _, t := range trials {
		// Those that come later will use the same layouts, so the first do not pay for all.
		linking := time.Duration(t.linking.Swap(0))
		owed := linking * time.Duration(len(b.active)) / time.Duration(max(e.unfinished, len(b.active)))
		t.charge(starting, linking, owed)
	}
	return errors.Join(err, context.Cause(ctx))
}

// opening returns how to open the processes of a round.
func (e *Engine) opening(phase phase, trials []*trial, round int) subject.Opening {
	how := subject.Opening{Pinned: phase == besideOthers || phase == oneCore, InOrder: trials[0].inOrder}
	switch {
	case !trials[0].Can.Layouts || !trials[0].piloted:
	case slices.ContainsFunc(trials, func(t *trial) bool { return !t.brief() }):
		how.Layout = e.layout(round)
	default:
		how.Layout = e.layout(trials[0].briefLayout(round))
	}
	return how
}

// Links would take most of the time of brief rounds. So after firstLayouts, only one round in
// roundsPerLayout has a new layout, and none while links have taken the time spent over linkDivisor.
// Package compare counts the rounds of a layout as one.
const firstLayouts, roundsPerLayout, linkDivisor = 16, 12, 5

// briefLayout chooses the number of the layout for a brief round.
func (t *trial) briefLayout(round int) int {
	if t.layouts == 0 {
		t.layouts = min(round, firstLayouts) // those of the rounds so far
	}
	enough := t.layouts >= firstLayouts+round/roundsPerLayout
	costly := t.layouts >= freeRounds && t.spentLinking > t.spent/linkDivisor
	if enough || costly {
		return round % t.layouts
	}
	t.layouts++
	return t.layouts - 1
}

// open returns processes for trials of one group.
func open(ctx context.Context, how subject.Opening, trials []*trial) (*method.Processes, error) {
	g := trials[0].group
	p := &method.Processes{Layout: how.Layout, BySide: make([]subject.Process, len(g.Subjects))}
	p.Exclusive = !g.Can.Coexist || how.InOrder || trials[0].apart
	work := make([][]*result.Benchmark, len(g.Subjects))
	var sides []int
	for _, t := range trials {
		for _, side := range t.Sides() {
			if work[side] == nil {
				sides = append(sides, side)
			}
			work[side] = append(work[side], t.Benchmark)
		}
	}
	// Opening links but starts nothing, so even exclusive sides may do it at once.
	errs := p.Each(sides, true, func(side int) (err error) {
		p.BySide[side], err = g.Subjects[side].Open(ctx, how, work[side])
		return err
	})
	return p, errors.Join(errs...)
}
