package measure

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/tare/tare/internal/result"
)

// A trial is the measurement of one benchmark.
type trial struct {
	*Engine
	group  *Group
	bench  *result.Benchmark
	random *rand.Rand // its own, since trials may step at once

	plan     plan
	piloted  bool
	retrying bool   // it failed, and now runs as under go test
	failure  string // how it had failed
	apart    bool   // its sides must not be alive together
	inOrder  bool   // it needs the benchmarks before it to have run
	reports  bool   // as in result.Loop
	done     bool

	// The rounds of the current plan.
	counted, long  []result.Round
	alone          []repeat
	sharingChecked bool
	countedAtLong  int // how many had been counted at the last long round

	lastRound int           // its number, which chose its layout
	order     []int         // of the sides, in the last round
	spent     time.Duration // of the budget
	overhead  time.Duration // this trial's part of linking and starting the last crew
}

func newTrial(e *Engine, g *Group, b *result.Benchmark) *trial {
	t := &trial{Engine: e, group: g, bench: b, random: rand.New(rand.NewPCG(e.random.Uint64(), 0))}
	for side, o := range b.Outcomes {
		t.reports = t.reports || t.listed(side).Reports
		if o.State == result.Failed && !g.Whole {
			t.retry(o.Reason)
		}
	}
	t.avoidConflict()
	if !t.retrying && !t.worthSampling() && !t.oneSided() {
		t.finish("")
	}
	return t
}

func (t *trial) phase() phase {
	switch {
	case t.retrying || t.apart:
		return singly
	case !t.piloted:
		return piloting
	case t.plan.method == result.Shared && t.mayGoAbreast():
		return abreast
	case t.plan.method == result.Shared:
		return sharing
	}
	return takingTurns
}

// sides returns those that still run the benchmark, or are to try it again.
func (t *trial) sides() []int {
	var sides []int
	for side, o := range t.bench.Outcomes {
		if o.State == result.Runs || o.State == result.Failed && t.retrying && !t.piloted {
			sides = append(sides, side)
		}
	}
	return sides
}

// worthSampling reports whether the base and some head run the benchmark, or
// else the only side does.
func (t *trial) worthSampling() bool {
	sides := t.sides()
	return len(sides) >= min(len(t.bench.Outcomes), 2) && sides[0] == 0
}

// oneSided reports whether the benchmark was added or removed.
func (t *trial) oneSided() bool {
	absent := func(o result.Outcome) bool { return o.State == result.Absent }
	return !t.worthSampling() && len(t.sides()) > 0 && slices.ContainsFunc(t.bench.Outcomes, absent)
}

// errDropped ends a step whose samples are of no use: a side dropped out, the trial
// started again in another way, or tare was suspended.
var errDropped = errors.New("the step was dropped")

// step takes the pilot or one round in c, and returns the time that was this
// benchmark's alone.
func (t *trial) step(ctx context.Context, c *crew) (time.Duration, error) {
	var err error
	if t.plan.method != result.GoTest {
		err = t.attempt(ctx, 0, func(ctx context.Context) []error { return c.seek(ctx, t.bench, t.sides()) })
	}
	start, long := t.Now(), t.longIsDue()
	switch {
	case err != nil:
	case !t.piloted:
		err = t.pilot(ctx, c)
	case long:
		err = t.longRound(ctx, c)
	default:
		err = t.round(ctx, c)
	}
	took := t.Now().Sub(start)
	t.bench.Seconds += took.Seconds()
	if long {
		t.spent += min(took, t.Budget/longCharge)
	} else {
		t.spent += took
	}

	switch {
	case err != nil && err != errDropped:
		return took, err
	case !t.piloted && (t.retrying || t.worthSampling() || t.oneSided()):
	case !t.worthSampling() || t.bench.Identical:
		t.finish("")
	case t.longIsDue():
	case t.settled():
		t.finish(result.Settled)
	case t.outOfTime() && t.sharingInDoubt() && slices.ContainsFunc(t.sides()[1:], t.differsAlone):
		t.useTurns(differsAlone)
	case t.outOfTime():
		t.finish(result.OutOfTime)
	}
	return took, nil
}

// replan abandons the rounds taken so far.
func (t *trial) replan(p plan, why string) {
	for i, r := range t.bench.Rounds {
		if r.Role == result.Counted {
			t.bench.Rounds[i].Role = result.Superseded
		}
	}
	t.plan, t.counted, t.alone, t.long, t.countedAtLong = p, nil, nil, nil, 0
	t.bench.Method = p.method
	if t.Stretch > t.Budget {
		t.spent = min(t.spent, t.Budget/4) // the new plan deserves a fair chance
	}
	if why != "" {
		t.bench.Why = why
	}
}

// freeRounds is how many rounds are not charged for linking and shared set-up.
// Where those are slow, the budget would otherwise buy no samples at all.
const freeRounds = 8

// charge accounts for the trial's part of what a round cost beyond its samples.
func (t *trial) charge(overhead time.Duration) {
	t.overhead = overhead
	t.bench.Seconds += overhead.Seconds()
	if len(t.counted) > freeRounds {
		t.spent += overhead
	}
}

func (t *trial) finish(end result.End) {
	t.done, t.bench.End = true, end
	if t.Finished != nil {
		t.report(t.Finished)
	}
	if end == "" {
		return
	}
	var sampling time.Duration
	for _, r := range t.counted {
		sampling += roundTime(r)
	}
	if len(t.counted) > 0 {
		t.bench.RoundSeconds = (sampling/time.Duration(len(t.counted)) + t.overhead).Seconds()
	}
	if t.single() && len(t.counted) > 0 {
		t.reviewSingle()
	}
	if t.inOrder && t.listed(0).Follows && len(t.counted) > 0 {
		t.warn("each sample first ran the benchmarks before it, which is slower, since it may depend on them",
			"have it make its own input, so that it works when -bench names it alone")
	}
	if t.retrying && len(t.counted) > 0 {
		t.warn(fmt.Sprintf("it ran exactly as under go test, which is slower, after failing otherwise (%s)", t.failure),
			"make it work for any iteration count, twice in one process, and beside another copy of itself")
	}
}

func (t *trial) warn(message, remedy string) {
	t.bench.Warnings = append(t.bench.Warnings, result.Diagnostic{Message: message, Remedy: remedy})
}

// roundTime returns how long the samples of r took.
func roundTime(r result.Round) (took time.Duration) {
	for _, s := range r.Samples {
		switch {
		case s == nil:
		case r.Method == result.Shared:
			took = max(took, s.Total)
		default:
			took += s.Total
		}
	}
	return took
}
