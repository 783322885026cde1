package method

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/tare/tare/internal/result"
)

// Slices stops and continues the sides' processes in turn, every few milliseconds, so that their
// samples meet the same swings of the machine. While it runs, each has all the cores and the wall
// clock, so contention and parallelism count as under go test.
//
// A stopped process's clocks go on, and its caches cool. So the method is sound only for a
// benchmark that keeps a core busy, and its long rounds are hardly paused (slices_check.go).
// Metrics that a benchmark reports come from samples that are not paused (slices_reported.go).
type Slices struct {
	reported reportedMetrics
	noise    noiseSource
}

const (
	// usualSlice is long against the time that it takes to fill a core's caches again. Shorter slices
	// cancel no more noise, and hide contention: threads that are continued often begin on one core.
	usualSlice = 8 * time.Millisecond

	// briefSlice is for a sample that would have under fewestSlices of those.
	briefSlice, fewestSlices = 3 * time.Millisecond, 5

	// tableSlice is long against the time that it takes to fill a cache that the cores share.
	tableSlice = 30 * time.Millisecond

	// coarseSlice is long against most sleeps and tickers, and still cancels the slower swings.
	coarseSlice = 120 * time.Millisecond

	// sliceSpread is by how much slices vary, so that none falls in step with a ticker.
	sliceSpread = 0.5

	// Where the noise is the moment's, a sample is worth its length. One of momentSamples
	// short ones outweighs the start of its processes, and leaves enough rounds for an interval.
	momentSamples = 2.5
)

func (m *Slices) Traits(t *Trial) Traits {
	traits := Traits{Name: result.Sliced, Placement: WholeMachine}
	if !t.Size.Checked {
		return traits
	}
	traits.Distorts = "long runs compare differently from short ones that are often paused"
	traits.Length = max(t.Size.Length, time.Duration(momentSamples*float64(t.Size.Short)))
	if m.noise.ofProcess && m.noise.mayBeBrief(t) {
		traits.Length = briefLength(t)
	}
	return traits
}

func (m *Slices) Round(ctx context.Context, t *Trial, w Work) (result.Round, error) {
	if w.Role == result.Long && len(m.reported) > 0 {
		return Turns{}.Round(ctx, t, w)
	}
	slice := usualSlice
	switch {
	case w.Role == result.Long || !t.Size.Checked:
		slice = coarseSlice // nothing checks this round
	case t.Crowds:
		slice = tableSlice
	case w.Sample.Expect < fewestSlices*usualSlice:
		slice = briefSlice
	}
	if len(m.reported) == 0 {
		return sliced(ctx, t, w, slice)
	}
	whole := w
	whole.Role, whole.Sample.Pause = result.Alone, t.Size.Pauses
	lender, err := Turns{}.Round(ctx, t, whole)
	if err != nil {
		return result.Round{}, err
	}
	round, err := sliced(ctx, t, w, slice)
	if err == nil {
		m.reported.borrow(round, lender)
	}
	return round, err
}

// sliced takes and records a round in slices of about the given length.
func sliced(ctx context.Context, t *Trial, w Work, slice time.Duration) (result.Round, error) {
	// Running at once would change where a brief warm-up puts the first objects on the heap, which
	// matters until a collection.
	w, err := t.warmUp(ctx, w.Role == result.Long || t.Size.SlowWarmUp || t.Size.Collects, w)
	if err != nil {
		return result.Round{}, err
	}
	samples, err := t.Attempt(ctx, t.Size.Expect(w.requests()), func(ctx context.Context) ([]*result.Sample, []error) {
		return conduct(ctx, t, w, slice)
	})
	if err != nil {
		return result.Round{}, err
	}
	return t.Record(result.Round{Role: w.Role, Method: result.Sliced, Clock: w.clock(), Slice: slice, Samples: samples}), nil
}

// A conductor chooses the slices of one round.
type conductor struct {
	t     *Trial
	slice time.Duration

	logDurations []float64 // by side
	progress     []float64 // by side, in a unit in which all end together

	slices  int
	release func() // the core that tare occupies
}

// conduct takes the samples of a round, and returns them and the errors by side.
func conduct(ctx context.Context, t *Trial, w Work, slice time.Duration) ([]*result.Sample, []error) {
	logs := t.logDurations(w.Shares)
	c := &conductor{t: t, slice: slice, logDurations: logs, progress: make([]float64, len(logs)), release: func() {}}
	defer func() { c.release() }()
	return alternate(ctx, t, w, c.next)
}

// slicesPerCore is for how many slices tare stays on one core. A thread that it continues goes to
// another, so on a small machine all sides use the same cores, whose speeds may differ.
const slicesPerCore = 6

// next gives a slice to the side that is furthest behind. A slower one would otherwise
// end alone, and meet swings that the others did not.
func (c *conductor) next(left []int) (side int, slice time.Duration) {
	if cores := c.t.Machine.Cores; len(cores) > 0 && c.slices%slicesPerCore == 0 {
		c.release()
		c.release = c.t.Machine.Occupy(cores[c.t.Random.IntN(len(cores))])
	}
	c.slices++
	side = slices.MinFunc(left, func(a, b int) int { return cmp.Compare(c.progress[a], c.progress[b]) })
	slice = time.Duration(float64(c.slice) * (1 + sliceSpread*(c.t.Random.Float64()-0.5)))
	c.progress[side] += float64(slice) / math.Exp(c.logDurations[side])
	return side, slice
}
