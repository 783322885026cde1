package measure

import (
	"cmp"
	"context"
	"slices"

	"github.com/tare/tare/internal/measure/method"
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
	case t.needsSpareCore:
		return max(phase(t.traits().Placement), oneCore)
	}
	return phase(t.traits().Placement)
}

func (t *trial) isIn(p phase) bool { return !t.done && t.phase() == p }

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

// rounds steps the trials that are in a phase until none is. A core that becomes free
// goes to those that are furthest behind, so none waits for another's round.
func (e *Engine) rounds(ctx context.Context, phase phase, trials []*trial) (err error) {
	free, most := e.cores(phase)
	finished := make(chan *batch)
	busy := make(map[*trial]bool)
	for running := 0; ; {
		active := slices.DeleteFunc(slices.Clone(trials), func(t *trial) bool { return !busy[t] && !t.isIn(phase) })
		ready := slices.DeleteFunc(slices.Clone(active), func(t *trial) bool { return busy[t] })
		switch {
		case err == nil && len(ready) > 0 && running < most:
			i := e.random.IntN(len(free))
			b := &batch{trials: nextBatch(ready, (len(active)+most-1)/most), active: active, phase: phase, core: free[i]}
			free, running = slices.Delete(free, i, i+1), running+1
			for _, t := range b.trials {
				busy[t] = true
			}
			go func() {
				b.err = e.round(ctx, b)
				finished <- b
			}()
		case running > 0:
			b := <-finished
			free, running, err = append(free, b.core), running-1, cmp.Or(err, b.err)
			for _, t := range b.trials {
				busy[t] = false
			}
		default:
			return err
		}
	}
}

// anyCore stands for the core of a method that pins nothing.
const anyCore = -1

// cores returns those that a phase may use, and how many of them at a time.
func (e *Engine) cores(phase phase) (cores []int, most int) {
	switch phase {
	case besideOthers:
		return slices.Clone(e.Machine.ParallelCores), len(e.Machine.ParallelCores)
	case oneCore:
		return slices.Clone(e.Machine.FastCores), 1
	}
	return []int{anyCore}, 1
}

// nextBatch returns up to so many neighbours of one group, from the trial that is furthest behind.
func nextBatch(ready []*trial, most int) []*trial {
	last := slices.MinFunc(ready, func(a, b *trial) int { return a.nextRound() - b.nextRound() })
	group := slices.DeleteFunc(slices.Clone(ready), func(t *trial) bool { return t.group != last.group })
	most = min(most, len(group))
	first := min(slices.Index(group, last), len(group)-most)
	return group[first : first+most]
}

// nextRound returns the least number that the trial's next round may have. It must not meet its layouts again.
func (t *trial) nextRound() int {
	if len(t.Counted) == 0 {
		return 0
	}
	return t.lastRound + 1
}
