package measure

import (
	"cmp"
	"context"
	"math"
	"time"

	"github.com/tare/tare/internal/judge/stats"
	"github.com/tare/tare/internal/measure/method"
	"github.com/tare/tare/internal/result"
)

// countedRound takes a round that counts, and lets the checks see it.
func (t *trial) countedRound(ctx context.Context) error {
	t.shuffle()
	start, taken := t.engine.Now(), len(t.Benchmark.Rounds)
	round, err := t.method.Round(ctx, &t.Trial, t.nextWork())
	if err != nil {
		return err
	}
	t.warmUpTook = t.engine.Now().Sub(start)
	for _, r := range t.Benchmark.Rounds[taken:] {
		t.warmUpTook = max(t.warmUpTook-r.Duration(), 0)
	}
	t.Counted = append(t.Counted, round)
	t.Benchmark.Parts = len(result.PartNames(t.Counted))
	t.Size.Pace.Refine(round)
	t.Size.Checked = t.needsLongRounds()

	unsound, err := t.method.Check(ctx, &t.Trial)
	switch {
	case err != nil:
		return err
	case unsound != "":
		t.fallBack(unsound)
	default:
		t.checkLength()
	}
	return nil
}

// shuffle sets the order of the sides for the next round.
func (t *trial) shuffle() {
	var earlier [][]int
	for _, r := range t.Counted {
		earlier = append(earlier, r.Order)
	}
	t.Order = Order(t.Random, t.Sides(), earlier)
}

// fullSpread is by how much samples of go test's size vary, so that none falls in step with
// a cost that comes every so many iterations.
const fullSpread = 0.25

// nextWork returns that of a counted round.
func (t *trial) nextWork() method.Work {
	switch {
	case t.full:
		return t.longWork(result.Counted, 1+fullSpread*t.Random.Float64())
	case t.group.Sized:
		return method.Work{Role: result.Counted}
	}
	sample := t.request(t.nextLength())
	sample.Collects = t.Size.Collects
	return method.Work{Role: result.Counted, WarmUp: t.warmUp(sample), Sample: sample}
}

// request returns the request for a sample of about the given length.
func (t *trial) request(length time.Duration) result.Request {
	if t.traits().OwnCount {
		return result.Request{N: t.Iterations, Procs: t.Benchmark.Procs, Length: length}
	}
	return t.Size.Request(length)
}

const (
	// A sample lasts at least the overhead of its round over overheadDivisor, or that would be wasted.
	overheadDivisor = 3

	// The first samples of a large change last largeChangeShare of the usual, which must
	// be over leastShortened for them still to be interleaved.
	largeChangeShare = 0.6
	leastShortened   = 4 * method.LeastShared
)

// nextLength returns the length of a counted sample.
func (t *trial) nextLength() time.Duration {
	if t.Length > 0 {
		return t.Length
	}
	usual := cmp.Or(t.traits().Length, t.Size.Length)
	if t.retrying {
		return usual
	}
	length := usual
	if !t.brief() {
		length = max(usual, min(t.Overhead/overheadDivisor, t.Size.Long))
	}
	early := len(t.Counted) < max(stats.FirstLook, min(t.fewest(), largeChangeRounds))
	if early && length == t.Size.Short && usual > leastShortened && t.changedGreatly() {
		length = time.Duration(math.Round(float64(usual) * largeChangeShare))
	}
	// Lengths vary by a factor of two, so that none falls in step with a cost that comes
	// every so many iterations.
	return time.Duration(float64(length) * math.Exp2(t.Random.Float64()-0.5))
}

// brief reports whether the method wants as many processes as can be had, and so samples shorter than the plan's.
func (t *trial) brief() bool {
	length := t.traits().Length
	return length > 0 && length < t.Size.Length
}

// warmUpDivisor makes a warm-up a small part of a short sample.
const warmUpDivisor = 4

// warmUp returns a run, if any is wanted, that fills caches, grows the heap and does whatever
// the benchmark does only once, as go test's search for an iteration count does.
func (t *trial) warmUp(sample result.Request) []result.Request {
	if !t.warm || t.Size.Loops && !t.Size.Pauses {
		return nil
	}
	n := min(sample.N, t.Size.Pace.Iterations(t.Size.Short))
	if t.Iterations > 0 {
		n = 1 // all that go test does for a fixed count
	}
	return []result.Request{{N: max(n/warmUpDivisor, 1), Procs: sample.Procs, Pause: true, Collects: sample.Collects}}
}
