package measure

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tare/tare/internal/measure/method"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/subject"
)

// A phase is the part of a measurement in which a trial takes its steps: its pilot, the
// placement of its method, or last of all that in which nothing else is alive.
type phase int

const (
	piloting     phase = -1
	besideOthers       = phase(method.BesideOthers)
	oneCore            = phase(method.OneCore)
	wholeMachine       = phase(method.WholeMachine)
	singly             = wholeMachine + 1
)

func (t *trial) phase() phase {
	switch {
	case t.retrying || t.apart:
		return singly
	case !t.piloted:
		return piloting
	}
	return phase(t.traits().Placement)
}

// phases takes the trials through the phases. One only ever falls back to a later
// phase. Those that failed or must be kept apart come last and singly, since another's
// process may hold the port or the file that they need.
func (e *Engine) phases(ctx context.Context, trials []*trial, phases ...phase) error {
	for _, phase := range phases {
		if err := e.rounds(ctx, phase, trials); err != nil {
			return err
		}
	}
	for _, t := range trials {
		if err := e.rounds(ctx, singly, []*trial{t}); err != nil {
			return err
		}
	}
	return nil
}

// rounds steps the trials that are in a phase until none is.
func (e *Engine) rounds(ctx context.Context, phase phase, trials []*trial) error {
	left := func(t *trial) bool { return t.done || t.phase() != phase }
	for round := 0; ; round++ {
		active := slices.DeleteFunc(slices.Clone(trials), left)
		if len(active) == 0 {
			return nil
		}
		// One that came from another phase keeps its rounds, and must not meet their layouts again.
		for _, t := range active {
			if len(t.Counted) > 0 {
				round = max(round, t.lastRound+1)
			}
		}
		for _, t := range active {
			t.lastRound = round
		}
		if err := e.stepAll(ctx, phase, round, active); err != nil {
			return err
		}
		// A long round has processes of its own, since a cost may come at a certain count
		// from the start. It is not counted, so it can use the same layout.
		active = slices.DeleteFunc(active, func(t *trial) bool { return left(t) || !t.longIsDue() })
		if err := e.stepAll(ctx, phase, round, active); err != nil {
			return err
		}
	}
}

// A batch is trials of one group that take a step each in the same processes.
type batch struct {
	trials    []*trial
	processes *method.Processes
}

// stepAll takes one step of each trial, in fresh processes.
func (e *Engine) stepAll(ctx context.Context, phase phase, round int, trials []*trial) error {
	if len(trials) == 0 {
		return nil
	}
	cores := e.cores(phase, len(trials))

	// Opening links, which is over before anything is timed.
	start := e.Now()
	var batches []batch
	for _, part := range divide(trials, len(cores)) {
		how := subject.Opening{Pinned: phase == besideOthers || phase == oneCore, InOrder: part[0].inOrder}
		if part[0].Can.Layouts && part[0].piloted {
			how.Layout = e.layout(round)
			if !slices.ContainsFunc(part, func(t *trial) bool { return !t.brief() }) {
				how.Layout = e.layout(revisit(round))
			}
		}
		processes, err := open(ctx, how, part)
		if err != nil {
			return err
		}
		batches = append(batches, batch{part, processes})
	}
	linking := e.Now().Sub(start) * time.Duration(len(cores))

	var next atomic.Int64
	errs := make([]error, len(cores))
	var wg sync.WaitGroup
	for worker, core := range cores {
		wg.Go(func() {
			for i := next.Add(1); errs[worker] == nil && int(i) <= len(batches); i = next.Add(1) {
				batches[i-1].processes.Core = core
				errs[worker] = e.stepBatch(ctx, batches[i-1], linking, len(trials))
			}
		})
	}
	wg.Wait()
	return errors.Join(append(errs, context.Cause(ctx))...)
}

// Links would take most of the time of brief rounds. So after firstLayouts, only one round in
// roundsPerLayout has a new layout. Package compare counts the rounds of a layout as one.
const firstLayouts, roundsPerLayout = 16, 12

// revisit returns the number of the layout for a brief round.
func revisit(round int) int { return round % (firstLayouts + round/roundsPerLayout) }

// anyCore stands for the core of a method that pins nothing.
const anyCore = -1

// cores returns one for each batch that may run at the same time.
func (e *Engine) cores(phase phase, trials int) []int {
	switch phase {
	case besideOthers:
		cores := slices.Clone(e.Machine.ParallelCores)
		e.random.Shuffle(len(cores), func(i, j int) { cores[i], cores[j] = cores[j], cores[i] })
		return cores[:min(len(cores), trials)]
	case oneCore:
		return []int{e.Machine.FastCores[e.random.IntN(len(e.Machine.FastCores))]}
	}
	return []int{anyCore}
}

// divide splits trials into batches: neighbours of one group, and no more than one core's share.
func divide(trials []*trial, cores int) (parts [][]*trial) {
	most := (len(trials) + cores - 1) / cores
	for len(trials) > 0 {
		n := 1
		for n < min(len(trials), most) && trials[n].group == trials[0].group {
			n++
		}
		parts = append(parts, trials[:n])
		trials = trials[n:]
	}
	return parts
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

// stepBatch takes a step of each of a batch's trials, and charges each for its part of
// the processes, and of the linking that was done for so many trials.
func (e *Engine) stepBatch(ctx context.Context, b batch, linking time.Duration, trials int) (err error) {
	start := e.Now()
	var own time.Duration
	for _, t := range b.trials {
		if e.Progress != nil {
			e.report(func() { e.Progress(t.Benchmark, len(t.Counted)) })
		}
		t.Processes = b.processes
		var took time.Duration
		took, err = t.step(ctx)
		if err != nil {
			break
		}
		own += took
	}
	b.processes.Close(ctx)
	starting := (e.Now().Sub(start) - own) / time.Duration(len(b.trials))
	for _, t := range b.trials {
		// Those that come later will use the same layouts, so the first does not pay for all.
		t.charge(starting+linking/time.Duration(trials), starting+linking/time.Duration(max(e.unfinished, trials)))
	}
	return err
}
