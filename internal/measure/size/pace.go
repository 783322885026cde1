package size

import (
	"slices"
	"time"

	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
)

// A Pace is how a benchmark's time grows with its iterations, averaged over the sides.
type Pace struct {
	Op      float64       // timed nanoseconds for each iteration
	Untimed float64       // and those with the timer stopped
	Fixed   time.Duration // timed whatever the count: set-up without a ResetTimer
	Setup   time.Duration // untimed whatever the count
}

const (
	// MostIterations is go test's limit too.
	MostIterations = 1e9

	// UntimedAllowance is how many times its length a sample may spend with the timer
	// stopped. Without a bound, one that does little else would run for days.
	UntimedAllowance = 4

	// slowSetup is the set-up from which it pays to let the sides do pilot runs at once.
	slowSetup = 50 * time.Millisecond

	// refineStep divides the distance to a round's pace, so that one stall moves the estimate little.
	refineStep = 3
	// A sample tells the pace only if it lasts fixedDwarfed times the timed set-up.
	fixedDwarfed = 10
)

// Iterations returns the count that fills length, or as much of it as the untimed work allows.
func (p Pace) Iterations(length time.Duration) int {
	n := float64(length-p.Fixed) / p.Op
	if p.Untimed > 0 {
		n = min(n, float64(max(UntimedAllowance*length, p.Setup))/p.Untimed)
	}
	if !(n < MostIterations) {
		return MostIterations
	}
	return max(int(n+0.5), 1)
}

// Refine moves the pace toward what a round showed, in case the pilot met the machine at a bad moment.
func (p *Pace) Refine(r result.Round) {
	var op float64
	for _, side := range r.Order {
		seconds, _ := r.Value(side, metric.Time)
		op += seconds * float64(time.Second) / float64(len(r.Order))
	}
	s := r.Samples[r.Order[0]]
	if op > 0 && p.Fixed < s.Wall/fixedDwarfed && !slices.Contains(s.Reported, metric.Time) && !s.Truncated {
		p.Op += (op - p.Op) / refineStep
	}
}

// SlowSetup reports whether set-up is too slow to repeat lightly.
func (p Pace) SlowSetup() bool { return p.Setup > slowSetup }

// Never stands for the period of a collector that does not run.
const Never = time.Hour

// SmallHeap is the largest heap goal, in bytes, whose collections are too cheap for one
// more or less to matter. The runtime's least goal is 4 MiB.
const SmallHeap = 8 << 20

// CollectorPeriod returns about how long s would run between two collections.
func CollectorPeriod(s *result.Sample) time.Duration {
	allocated := s.Values[metric.Bytes] * float64(s.N)
	periods := float64(s.HeapGoal/2) / allocated
	if !(periods*float64(s.Wall) < float64(Never)) || s.HeapGoal == 0 {
		return Never
	}
	return time.Duration(periods * float64(s.Wall))
}
