package method

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/tare/tare/internal/result"
)

// pair returns a round whose head takes slower times as long as the base, keeps busier times as
// many cores busy, and has waiting more threads waiting for a core.
func pair(slower, busier, waiting float64) result.Round {
	sample := func(seconds, cores, waiting float64) *result.Sample {
		wall := seconds * float64(time.Second)
		s := &result.Sample{N: 1, Wall: time.Duration(wall), Total: time.Duration(wall)}
		s.CPU, s.Waited = time.Duration(cores*wall), time.Duration(waiting*wall)
		s.Set(wall, "ns/op")
		return s
	}
	return result.Round{Samples: []*result.Sample{sample(0.1, 1.8, 0.5), sample(0.1*slower, 1.8*busier, 0.5+waiting)}}
}

func TestSleepDiffers(t *testing.T) {
	for _, test := range []struct {
		name        string
		short, long float64 // how many times as many cores the head keeps busy
		want        bool
	}{
		{"a sleep that slices shorten", 0.95, 0.9, true},
		{"a sleep of the base's that slices shorten", 1.05, 1.1, true},
		{"less parallelism", 0.7, 0.7, false},
		{"spinning after each pause", 1.04, 0.98, false},
	} {
		random := rand.New(rand.NewPCG(1, 0))
		trial := &Trial{Tolerance: 0.02, Long: []result.Round{pair(1, test.long, 0)}}
		for range 10 {
			trial.Counted = append(trial.Counted, pair(1, test.short+0.002*random.NormFloat64(), 0))
		}
		if got := sleepDiffers(trial, 1); got != test.want {
			t.Errorf("%s: %v", test.name, got)
		}
	}
}

func TestWaitingThatCostsTimeIsNoSleep(t *testing.T) {
	var rounds []result.Round
	for _, waiting := range []float64{0.3, 0.1, 0.4, -0.5, 0.2, 0.3, -0.2, 0.25} {
		rounds = append(rounds, pair(math.Exp(waiting/2), 1, waiting))
	}
	for i, difference := range busyDifferences(rounds, 1) {
		if math.Abs(difference) > 1e-6 {
			t.Errorf("round %d: the sides keep as many cores busy, yet differ by %.3f", i, difference)
		}
	}
}
