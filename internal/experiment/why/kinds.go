package why

import (
	"context"
	"math"
	"time"

	"github.com/tare/tare/internal/analysis/profdiff"
	"github.com/tare/tare/internal/analysis/remedy"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
)

// repeats returns how many rounds of another kind to take, if each costs what the last did.
func (q *inquiry) repeats(most int) int {
	if q.Sides.Single {
		return 1
	}
	return min(max(int(q.Budget/4/max(q.cost, 1)), 2), most)
}

// profileHeap records every allocation where that is affordable, and a sample otherwise.
func (q *inquiry) profileHeap(ctx context.Context) error {
	const affordable = 50_000
	objects, counted := q.total(metric.Allocs)
	bytes, _ := q.total(metric.Bytes)
	perOp := max(objects.Base, objects.Head)
	if counted && max(bytes.Base, bytes.Head) < 0.5 {
		return nil
	}
	// Memory in use can be compared only after the same work.
	r, n := result.Recording{Kind: result.HeapProfile, Rate: q.HeapRate}, q.n[head]
	if q.compared() {
		n = min(n, q.n[base])
	}
	if counted && r.Rate == 0 {
		r.Rate = 1
		if perOp*float64(n) > affordable {
			r.Rate = int(math.Ceil(max(bytes.Base, bytes.Head) * float64(n) / affordable))
		}
		// Fewer operations are better than a sample, if they are still many.
		if fewer := int(affordable / perOp); r.Rate > 1 && fewer >= 100 {
			r.Rate, n = 1, fewer
		}
	}
	for i := 0; i < q.repeats(4); i++ {
		if err := q.round(ctx, r, [2]int{n, n}, 0); err != nil {
			return err
		}
	}
	return nil
}

// profileWaits records each kind of waiting once, and goes on with those that matter.
func (q *inquiry) profileWaits(ctx context.Context) error {
	if q.cost > 3*time.Second && q.allWork() {
		return nil
	}
	wall, _ := q.total(metric.Time)
	matters := func(m profdiff.Metric) bool {
		own := q.profiles[m].Sum(q.ownWait)
		return max(own.Mean(base), own.Mean(head)) >= 0.02*max(wall.Base, wall.Head)
	}
	record := func(kind result.Kind, m profdiff.Metric) error {
		for i := 0; i == 0 || i < q.repeats(8) && matters(m); i++ {
			if err := q.round(ctx, result.Recording{Kind: kind}, q.n, 0); err != nil {
				return err
			}
		}
		return nil
	}
	if err := record(result.BlockProfile, profdiff.Block); err != nil {
		return err
	}
	// A lock that kept nobody waiting is in neither profile.
	if matters(profdiff.Block) {
		if err := record(result.MutexProfile, profdiff.Mutex); err != nil {
			return err
		}
	}
	if q.maySleep() {
		return record(result.Trace, profdiff.Asleep)
	}
	return nil
}

// allWork reports whether CPU time accounts for all the time, or all the change
// in it, and none of that went on waiting. Slow recordings of waits can then be spared.
func (q *inquiry) allWork() bool {
	wall, _ := q.total(metric.Time)
	cpu, _ := q.total(metric.CPUTime)
	waiting := q.profiles[profdiff.CPU].Sum(func(_ int, s profdiff.Stack) bool { return remedy.Synchronises(s) })
	busy := cpu.Base >= 0.9*wall.Base && cpu.Head >= 0.9*wall.Head
	explained := q.compared() && slower(cpu) == slower(wall) && cpu.Factor() >= max(0.8*wall.Factor(), 1.5)
	return (busy || explained) && max(waiting.Mean(base), waiting.Mean(head)) < 0.01*q.size(profdiff.CPU)
}

// maySleep reports whether a trace is worth taking: some time is not the CPU's,
// and the timer runs throughout, since a trace cannot pause with it.
func (q *inquiry) maySleep() bool {
	wall, _ := q.total(metric.Time)
	cpu, _ := q.total(metric.CPUTime)
	return (cpu.Base < 0.95*wall.Base || cpu.Head < 0.95*wall.Head) && q.samples[head][0].TimerStops <= 8
}
