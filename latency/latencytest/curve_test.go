package latencytest

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/tare/tare/latency"
)

// curves returns that of the laps themselves, and that of their buckets.
func curves(laps []time.Duration, resolution float64) []*curve {
	all := new(latency.Distribution)
	for _, lap := range laps {
		all.Record(lap)
	}
	return []*curve{newCurve(all, laps, resolution), newCurve(all, nil, resolution)}
}

func TestMedianIsFinerThanTheClock(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, tick := range []float64{1, 10, 1e3 / 24} {
		for truth := 100.0; truth < 1e5; truth *= 1.17 {
			laps := make([]time.Duration, 10_000)
			for i := range laps {
				start := 1e6 * rng.Float64()
				read := func(t float64) time.Duration { return time.Duration(tick * math.Floor(t/tick)) }
				laps[i] = read(start+truth*(1+0.002*rng.NormFloat64())) - read(start)
			}
			for _, c := range curves(laps, tick) {
				if got := c.quantile(0.5); math.Abs(got/truth-1) > 0.005 {
					t.Errorf("with a tick of %.0f ns, laps of %.1f ns have the median %.1f", tick, truth, got)
				}
			}
		}
	}
}

func TestQuantilesRiseAndStayNearALap(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var laps []time.Duration
		for _, lap := range rapid.SliceOfN(rapid.Int64Range(0, 1e7), 1, 200).Draw(t, "laps") {
			laps = append(laps, time.Duration(lap))
		}
		slices.Sort(laps)
		for _, c := range curves(laps, 10) {
			var last float64
			for i := range 201 {
				got, want := c.quantile(float64(i)/200), float64(laps[max((i*len(laps)+199)/200-1, 0)])
				if got < last-1e-6 || math.Abs(got-want) > 15+want/100 {
					t.Fatalf("quantile %d/200 is %v after %v, want about %v", i, got, last, want)
				}
				last = got
			}
		}
	})
}
