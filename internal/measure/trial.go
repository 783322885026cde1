package measure

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"time"

	"github.com/tare/tare/internal/measure/method"
	"github.com/tare/tare/internal/measure/size"
	"github.com/tare/tare/internal/result"
)

// A trial is the measurement of one benchmark.
type trial struct {
	method.Trial
	Options
	engine *Engine
	group  *Group

	method   method.Method
	untried  []method.Method // the candidates that come after it
	piloted  bool
	choosing bool // its next step chooses among those
	warm     bool // a process runs the benchmark once before it counts
	done     bool

	fallback
	lengthCheck
	extra   *extension        // nil unless it goes on after its time ran out
	earlier *result.Benchmark // whose rounds it goes on from, until it has taken those in

	retired      []int         // the heads that need no more rounds
	lastRound    int           // its number, which chose its layout
	layouts      int           // among which its brief rounds choose
	spent        time.Duration // of the budget
	spentLinking time.Duration // of that
	linking      atomic.Int64  // its part of the links since it was last charged, in nanoseconds
	warmUpTook   time.Duration // in the last counted round
}

func newTrial(e *Engine, g *Group, b *result.Benchmark) *trial {
	t := &trial{Options: e.Options, engine: e, group: g}
	t.Trial = method.Trial{
		Loop: t, Machine: e.Machine, Can: g.Can, Tolerance: e.Rules.Tolerance, Benchmark: b,
		// Trials may step at once, so each has its own.
		Random: rand.New(rand.NewPCG(e.random.Uint64(), 0)),
	}
	// With a fixed count, a benchmark's input may last for no more.
	t.Size.Pauses = t.Iterations == 0
	t.forgetPilot()
	if g.Earlier != nil {
		t.recall(g.Earlier(b))
	}
	for side, o := range b.Outcomes {
		if t.listed(side).Reports {
			t.Size.Pauses = false
		}
		if o.State == result.Failed && g.Can.GoTest {
			t.retry(o.Reason)
		}
	}
	t.avoidConflict()
	if !t.retrying && !t.worthSampling() && !t.oneSided() {
		t.finish("")
	}
	return t
}

// forgetPilot puts the trial's plan back as it is before any pilot.
func (t *trial) forgetPilot() {
	t.Size = size.Plan{
		Short: size.Short(t.Budget), Long: size.Long(t.Budget),
		Iterations: t.Iterations, Procs: t.Benchmark.Procs, Pauses: t.Size.Pauses,
	}
	t.method, t.untried, t.piloted, t.warm = method.Turns{}, nil, false, false
	t.choosing, t.lengthCheck = false, lengthCheck{}
}

func (t *trial) traits() method.Traits { return t.method.Traits(&t.Trial) }

// Sides returns those that still run the benchmark, or are to try it again.
func (t *trial) Sides() []int {
	var sides []int
	for side, o := range t.Benchmark.Outcomes {
		runs := o.State == result.Runs || o.State == result.Failed && t.retrying && !t.piloted
		if runs && !slices.Contains(t.retired, side) && (t.Contends == nil || t.Contends(side, len(t.Counted))) {
			sides = append(sides, side)
		}
	}
	return sides
}

// worthSampling reports whether the base and some head run the benchmark, or else the only side does.
func (t *trial) worthSampling() bool {
	sides := t.Sides()
	if t.Contends != nil {
		return len(sides) > 0 && sides[0] == 0
	}
	return len(sides) >= min(len(t.Benchmark.Outcomes), 2) && sides[0] == 0
}

// oneSided reports whether the benchmark was added or removed.
func (t *trial) oneSided() bool {
	absent := func(o result.Outcome) bool { return o.State == result.Absent }
	return !t.worthSampling() && len(t.Sides()) > 0 && slices.ContainsFunc(t.Benchmark.Outcomes, absent)
}

// errDropped ends a step whose samples are of no use: a side dropped out, the trial
// started again in another way, or tare was suspended.
var errDropped = errors.New("the step was dropped")

// step takes the pilot or one round, and returns the time that was this benchmark's alone.
func (t *trial) step(ctx context.Context) (time.Duration, error) {
	err := t.seek(ctx)
	start, long := t.engine.Now(), t.longIsDue()
	switch {
	case err != nil:
	case !t.piloted:
		err = t.pilot(ctx)
	case t.choosing:
		t.shuffle()
		err = t.tryCandidates(ctx)
	case long:
		err = t.longRound(ctx)
	default:
		err = t.countedRound(ctx)
	}
	took := t.engine.Now().Sub(start)
	t.Benchmark.Seconds += took.Seconds()
	if long {
		t.spent += min(took, t.mostForLong())
	} else {
		t.spent += took
	}
	if err != nil && err != errDropped {
		return took, err
	}
	if t.piloted && t.earlier != nil {
		t.resume()
	}
	if !t.done {
		t.decide()
	}
	return took, nil
}

// seek has the sides do their set-up at once, if they may.
func (t *trial) seek(ctx context.Context) error {
	if t.traits().OwnCount {
		return nil
	}
	_, err := t.Attempt(ctx, 0, func(ctx context.Context) ([]*result.Sample, []error) {
		if t.Processes.Exclusive || !t.Can.SeekAtOnce {
			return nil, nil
		}
		seek := func(side int) error { return t.Processes.BySide[side].Seek(ctx, t.Benchmark) }
		return nil, t.Processes.Each(t.Sides(), true, seek)
	})
	return err
}

// decide ends the trial, changes its method, or lets it go on.
func (t *trial) decide() {
	t.deferred = t.deferred && t.spent < t.Budget && !t.verdictsAreFinal()
	switch {
	case !t.piloted && (t.retrying || t.worthSampling() || t.oneSided()):
	case !t.worthSampling() || t.Benchmark.Unreached:
		t.finish("")
	case t.longIsDue():
		t.needsSpareCore = t.needsSpareCore || t.longCollected()
		t.retire()
	case t.settled():
		t.finish(result.Settled)
	case !t.outOfTime():
		t.retire()
	case t.unsoundIfStopped() != "":
		t.fallBack(t.unsoundIfStopped())
	default:
		t.finish(result.OutOfTime)
	}
}

// recountCharge divides the budget to give the most that abandoned rounds have taken from
// it, unless the user set that budget. The new plan deserves a fair chance.
const recountCharge = 4

// recount abandons the rounds taken so far. If there is a reason, it is why the method is not a better one.
func (t *trial) recount(reason string) {
	b := t.Benchmark
	t.keepCounted(0)
	t.Long, t.countedAtLong, t.deferred, t.retired = nil, 0, false, nil
	b.Method = t.traits().Name
	if t.extra != nil {
		t.extra, t.spent = nil, 0 // a check has withdrawn all that was judged
	}
	if t.Stretch > t.Budget {
		t.spent = min(t.spent, t.Budget/recountCharge)
	}
	if reason != "" {
		b.Why = reason
	}
}

// keepCounted sets aside all but the first n counted rounds.
func (t *trial) keepCounted(n int) {
	t.Counted = t.Counted[:n:n]
	for i, r := range t.Benchmark.Rounds {
		if r.Role != result.Counted {
			continue
		}
		if n <= 0 {
			t.Benchmark.Rounds[i].Role = result.Superseded
		}
		n--
	}
}

// fallBack gives up the method. The next step tries the other candidates, and failing those takes turns.
func (t *trial) fallBack(reason string) {
	if reason == method.DiffersAlone {
		t.untried = nil // pauses would distort it in the same way
	}
	t.Crowds = t.Crowds || reason == method.Crowded
	t.method, t.choosing = method.Turns{}, len(t.untried) > 0
	t.recount(reason)
}

// freeRounds is how many rounds are not charged for linking and shared set-up.
// Where those are slow, the budget would otherwise buy no samples at all.
const freeRounds = 8

// charge accounts for the trial's part of what a round cost beyond its samples. Of the links, its budget owes only some.
func (t *trial) charge(starting, linking, owed time.Duration) {
	t.Overhead, t.Linking = starting+owed+t.warmUpTook, owed
	t.Benchmark.Seconds += (starting + linking).Seconds()
	if len(t.Counted) > freeRounds || t.group.Sized {
		t.spent += starting + owed
		t.spentLinking += owed
	}
}

// roundTime returns about what one more round would take.
func (t *trial) roundTime() time.Duration {
	var sampling time.Duration
	for _, r := range t.Counted {
		sampling += r.Duration()
	}
	return sampling/time.Duration(len(t.Counted)) + t.Overhead
}

func (t *trial) finish(end result.End) {
	if end == result.Cut && t.extra != nil {
		end = t.returnToLastLook()
	}
	b := t.Benchmark
	t.done, b.End = true, end
	if t.engine.Finished != nil {
		t.engine.report(func() { t.engine.Finished(b) })
	}
	if end == "" || len(t.Counted) == 0 {
		return
	}
	b.RoundSeconds = t.roundTime().Seconds()
	b.Sampling = result.Sampling{
		Short: t.Size.Short, Length: t.Size.Length, Full: t.full, Cold: t.goTest.cold, Crowds: t.Crowds,
		Apart: t.apart, InOrder: t.inOrder, Retried: t.retrying,
	}
	if t.group.Sized {
		b.RoundSeconds = t.startSeconds()
		t.reviewStarts()
		return
	}
	if t.single() {
		t.reviewSingle()
	}
	if t.inOrder && t.listed(0).Follows {
		b.Warn("needs-earlier", "each sample first ran the benchmarks before it, which is slower, since it may depend on them",
			"have it make its own input, so that it works when -bench names it alone")
	}
	if t.retrying {
		b.Warn("needs-go-test", fmt.Sprintf("it ran exactly as under go test, which is slower, after failing otherwise (%s)", t.failure),
			"make it work for any iteration count, twice in one process, and beside another copy of itself")
	}
}
