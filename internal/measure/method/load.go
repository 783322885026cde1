package method

import (
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
)

// SlicedLoad has all the sides of a service up, and gives them their load in turn for a moment
// at a time, so that they meet the same swings of the machine. It is sound if a side without load
// does nothing, and if neither changes what the other does.
type SlicedLoad struct {
	unchecked
	slice time.Duration
}

// trialSlice is the slice of the pilot: short enough for a sample to be paused many times.
const trialSlice = 40 * time.Millisecond

// Sides touch each other if the ratio of their costs differs by over mostDeparture between
// being alive together and alone, in each of departures tries. The machine's swings seldom repeat.
const (
	mostDeparture = 1.3
	departures    = 3
)

func (*SlicedLoad) Traits(*Trial) Traits { return Traits{Name: result.Turns, Placement: WholeMachine} }

func (m *SlicedLoad) Try(ctx context.Context, t *Trial) (unsound string, err error) {
	work := Work{Role: result.Pilot, Sample: t.Size.Request(t.Size.Length)}
	m.slice = trialSlice
	for range departures {
		together, unsound, err := m.tryRound(ctx, t, work)
		if unsound == "" && err == nil {
			m.slice, unsound = t.Can.Slice(together)
		}
		if unsound != "" || err != nil {
			return unsound, err
		}
		alone, err := eachAlone(ctx, t, work)
		if err != nil || !slices.ContainsFunc(t.Heads(), func(head int) bool { return departs(together, alone, head) }) {
			return "", err
		}
	}
	return "the sides compare differently when each is up alone, as if they shared a file or a server's data", nil
}

// tryRound is Round, but for a side that fails. It may have wanted another's port or file;
// if not, it will fail again in turns.
func (m *SlicedLoad) tryRound(ctx context.Context, t *Trial, w Work) (round result.Round, unsound string, err error) {
	samples, err := t.Attempt(ctx, 0, func(ctx context.Context) ([]*result.Sample, []error) {
		samples, errs := m.run(ctx, t, w)
		for _, side := range t.Order {
			outcome, ok := errors.AsType[*result.Outcome](errs[side])
			if ok && outcome.State == result.Failed {
				unsound, errs[side] = "a side failed when both were up ("+outcome.Reason+")", nil
			}
		}
		return samples, errs
	})
	if unsound != "" || err != nil {
		return result.Round{}, unsound, err
	}
	return m.record(t, w, samples), "", nil
}

// eachAlone takes a round in turns, with no other side alive.
func eachAlone(ctx context.Context, t *Trial, w Work) (result.Round, error) {
	t.Processes.Close(ctx)
	t.Processes.Exclusive = true
	defer func() { t.Processes.Exclusive = false }()
	return Turns{}.Round(ctx, t, w)
}

// departs reports whether two rounds disagree on a head's cost against the base's.
func departs(a, b result.Round, head int) bool {
	return slices.ContainsFunc([]string{metric.Time, metric.CPUTime, metric.Bytes}, func(unit string) bool {
		ratio := func(r result.Round) float64 { return r.Samples[head].Values[unit] / r.Samples[0].Values[unit] }
		return math.Abs(math.Log(ratio(a)/ratio(b))) > math.Log(mostDeparture)
	})
}

func (m *SlicedLoad) Round(ctx context.Context, t *Trial, w Work) (result.Round, error) {
	samples, err := t.Attempt(ctx, t.Size.Expect(w.requests()), func(ctx context.Context) ([]*result.Sample, []error) {
		return m.run(ctx, t, w)
	})
	if err != nil {
		return result.Round{}, err
	}
	return m.record(t, w, samples), nil
}

func (m *SlicedLoad) record(t *Trial, w Work, samples []*result.Sample) result.Round {
	return t.Record(result.Round{Role: w.Role, Method: result.Turns, Slice: m.slice, Samples: samples})
}

// run takes the samples. Each side gets one slice in each pass.
func (m *SlicedLoad) run(ctx context.Context, t *Trial, w Work) ([]*result.Sample, []error) {
	var pass []int
	return alternate(ctx, t, w, func(left []int) (side int, slice time.Duration) {
		if len(pass) == 0 {
			pass = slices.Clone(left)
			// A fixed order could fall in step with a ticker.
			t.Random.Shuffle(len(pass), func(i, j int) { pass[i], pass[j] = pass[j], pass[i] })
		}
		side, pass = pass[0], pass[1:]
		return side, m.slice
	})
}
