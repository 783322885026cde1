package measure

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// A phase is the part of a measurement in which a trial takes its steps.
type phase int

const (
	piloting phase = iota
	abreast        // its sides share one lane, while other trials use the others
	sharing        // its sides share one core, and the rest are idle
	takingTurns
	singly // nothing else is alive, not even its other sides
)

// mayGoAbreast reports whether other benchmarks may be measured beside this one.
// One that writes files might write another's.
func (t *trial) mayGoAbreast() bool {
	collectorRuns := !t.plan.collects || t.Slices || len(t.Cores) > len(t.Lanes)
	return len(t.Lanes) > 1 && t.plan.light && !t.plan.writes && collectorRuns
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
	for round := 0; ; round++ {
		active := slices.DeleteFunc(slices.Clone(trials), func(t *trial) bool { return t.done || t.phase() != phase })
		if len(active) == 0 {
			return nil
		}
		// One that left its lane keeps its rounds, and must not meet their layouts again.
		for _, t := range active {
			if len(t.counted) > 0 {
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
		active = slices.DeleteFunc(active, func(t *trial) bool { return t.done || t.phase() != phase || !t.longIsDue() })
		if err := e.stepAll(ctx, phase, round, active); err != nil {
			return err
		}
	}
}

// stepAll takes one step of each trial, in fresh processes.
func (e *Engine) stepAll(ctx context.Context, phase phase, round int, trials []*trial) error {
	if len(trials) == 0 {
		return nil
	}
	lanes := e.lanes(phase, len(trials))

	// Opening links, which is over before anything is timed.
	start := e.Now()
	var crews []*crew
	for _, part := range divide(trials, len(lanes)) {
		how := Opening{Shared: phase == abreast || phase == sharing, InOrder: part[0].inOrder}
		if part[0].group.Layouts && part[0].piloted {
			how.Layout = e.layout(round)
		}
		c, err := openCrew(ctx, how, part)
		if err != nil {
			return err
		}
		crews = append(crews, c)
	}
	linking := e.Now().Sub(start) * time.Duration(len(lanes)) / time.Duration(len(trials))

	var next atomic.Int64
	errs := make([]error, len(lanes))
	var wg sync.WaitGroup
	for lane, core := range lanes {
		wg.Go(func() {
			for i := next.Add(1); errs[lane] == nil && int(i) <= len(crews); i = next.Add(1) {
				crews[i-1].core = core
				errs[lane] = e.work(ctx, crews[i-1], linking)
			}
		})
	}
	wg.Wait()
	return errors.Join(append(errs, context.Cause(ctx))...)
}

// lanes returns a core for each crew that may work at once.
func (e *Engine) lanes(phase phase, trials int) []int {
	switch {
	case phase == abreast:
		lanes := slices.Clone(e.Lanes)
		e.random.Shuffle(len(lanes), func(i, j int) { lanes[i], lanes[j] = lanes[j], lanes[i] })
		return lanes[:min(len(lanes), trials)]
	case phase == sharing:
		return []int{e.Cores[e.random.IntN(len(e.Cores))]}
	}
	return []int{-1}
}

// divide splits trials into those that share a crew: neighbours of one group, and
// no more than a lane's share.
func divide(trials []*trial, lanes int) (parts [][]*trial) {
	most := (len(trials) + lanes - 1) / lanes
	for len(trials) > 0 {
		n := 1
		for n < min(len(trials), most) && trials[n].group == trials[0].group {
			n++
		}
		parts, trials = append(parts, trials[:n]), trials[n:]
	}
	return parts
}

// work takes a step of each of a crew's trials, and charges each for its part of
// the processes and for linking.
func (e *Engine) work(ctx context.Context, c *crew, linking time.Duration) (err error) {
	start := e.Now()
	var own time.Duration
	for _, t := range c.trials {
		if e.Progress != nil {
			e.report(func() { e.Progress(t.bench, len(t.counted)) })
		}
		var took time.Duration
		if took, err = t.step(ctx, c); err != nil {
			break
		}
		own += took
	}
	c.close(ctx)
	for _, t := range c.trials {
		t.charge(linking + (e.Now().Sub(start)-own)/time.Duration(len(c.trials)))
	}
	return err
}

func (e *Engine) report(call func()) {
	e.reporting.Lock()
	defer e.reporting.Unlock()
	call()
}
