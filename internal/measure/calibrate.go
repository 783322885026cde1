package measure

import (
	"context"
	"time"

	"github.com/tare/tare/internal/measure/size"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
)

// A calibration is the rounds that found a benchmark's pace: its first run, a second of one
// iteration, and the last.
type calibration struct{ cold, warm, last result.Round }

const (
	// The pace is clear once the iterations take a short sample over calibrationDivisor.
	calibrationDivisor = 6

	// Each count is from leastGrowth to mostGrowth times the last. The latter is package testing's too.
	leastGrowth, mostGrowth = 3, 100

	// A run that was no slower than one iteration is taken to have grown by that over leastGrowthDivisor.
	leastGrowthDivisor = 20

	// A first iteration that takes fixedFactor times the others has set-up inside the timer.
	fixedFactor = 5

	// A sample of a plain binary includes its start, which may vary by startVariation times
	// its length, up to mostStartVariation. That must not pass for work with the timer stopped.
	startVariation, mostStartVariation = 2, 500 * time.Millisecond
)

// calibrate runs the benchmark at growing counts until its pace is clear.
func (t *trial) calibrate(ctx context.Context) (c calibration, err error) {
	pace := &t.Size.Pace
	pace.Setup = t.listed(0).Cost - t.listed(0).Timed // so that a slow one is not taken in turns
	c.cold, err = t.Pilot(ctx, t.pilotRequest(1))
	if err != nil {
		return c, err
	}
	first, setup := meanTimes(c.cold)
	*pace = size.Pace{Op: float64(first), Setup: setup}
	if first >= max(size.GoTestLength, t.Length) {
		return calibration{c.cold, c.cold, c.cold}, nil // where go test would stop too
	}
	c.warm, err = t.Pilot(ctx, t.pilotRequest(1))
	if err != nil {
		return c, err
	}
	if err := t.checkOrder(ctx, c.cold); err != nil {
		return c, err
	}
	first, setup = meanTimes(c.warm)
	*pace = size.Pace{Op: float64(first), Setup: setup}
	if t.Size.Loops && t.Size.Pauses {
		_, pace.Setup = meanTimes(c.cold) // a call that goes on has none, but each round has a new call
	}

	c.last = c.warm
	target := t.Size.Short / calibrationDivisor
	var noise time.Duration
	if t.Can.Plain {
		noise = min(startVariation*setup, mostStartVariation)
	}
	mostUntimed := max(size.UntimedAllowance*target, setup/2, noise)
	for n := 1; n < size.MostIterations; {
		// Aim for a run in which the iterations outweigh any fixed cost, by half.
		aim := pace.Iterations(max(target, first)*3/2 + pace.Fixed)
		n = min(max(aim, leastGrowth*n), mostGrowth*n, size.MostIterations)
		if t.Iterations > 0 {
			n = t.Iterations
		}
		if n == 1 {
			break
		}
		c.last, err = t.pilotPastStalls(ctx, n, setup+mostUntimed)
		if err != nil {
			return c, err
		}
		timed, untimed := meanTimes(c.last)
		grown := max(timed-first, first/leastGrowthDivisor, 1)
		pace.Op = float64(grown) / float64(n-1)
		pace.Untimed = float64(max(untimed-setup, 0)) / float64(n-1)
		if float64(first) > fixedFactor*pace.Op {
			pace.Fixed = first
		} else {
			pace.Fixed, pace.Op = 0, float64(timed)/float64(n)
		}
		known := grown >= max(target, first) || t.Iterations > 0
		costly := timed >= size.GoTestLength || untimed-setup >= mostUntimed
		if known || costly {
			if untimed-setup < noise {
				pace.Untimed = 0
			}
			break
		}
	}
	return c, nil
}

// pilotPastStalls takes a pilot round. A stall of the machine passes for work with the timer stopped,
// so one that shows more than is usual is taken again, unless that would be slow, and the lesser counts.
func (t *trial) pilotPastStalls(ctx context.Context, n int, usual time.Duration) (result.Round, error) {
	first, err := t.Pilot(ctx, t.pilotRequest(n))
	if err != nil {
		return first, err
	}
	timed, untimed := meanTimes(first)
	if untimed < usual || timed+untimed > t.Size.Long {
		return first, nil
	}
	second, err := t.Pilot(ctx, t.pilotRequest(n))
	if err != nil {
		return second, err
	}
	if _, again := meanTimes(second); again < untimed {
		return second, nil
	}
	return first, nil
}

func (t *trial) pilotRequest(n int) result.Request {
	return result.Request{N: n, Procs: t.Benchmark.Procs, Pause: t.Size.Pauses}
}

// meanTimes returns how long the samples of r took with the timer on, and with it off.
func meanTimes(r result.Round) (timed, untimed time.Duration) {
	for _, side := range r.Order {
		s := r.Samples[side]
		wall := s.Wall
		if _, ok := s.Value(metric.Time); !ok && wall == 0 {
			wall = s.Total // it hides its time
		}
		timed += wall
		untimed += max(s.Total-wall, 0)
	}
	sides := time.Duration(len(r.Order))
	return max(timed/sides, 1), untimed / sides
}

const (
	// A warm-up under cheapWarmUp is always taken.
	cheapWarmUp = 100 * time.Millisecond

	// A first run did more than the second if it was slower by that one over coldDivisor, and by
	// a sample over coldSampleDivisor; or if it allocated coldBytesFactor times as much, and coldBytes more.
	coldDivisor, coldSampleDivisor = 5, 50
	coldBytesFactor, coldBytes     = 1.01, 1024
)

// needsWarmUp reports whether a fresh process should run the benchmark once before a
// sample of the given length: always, unless that is slow and changes nothing.
func (c calibration) needsWarmUp(length time.Duration) bool {
	for _, side := range c.cold.Order {
		cold, warm := c.cold.Samples[side], c.warm.Samples[side]
		if cold.Truncated {
			return false // every sample is a fresh process, which warms itself up
		}
		slower := cold.Wall-warm.Wall > max(warm.Wall/coldDivisor, length/coldSampleDivisor)
		larger := cold.Values[metric.Bytes] > coldBytesFactor*warm.Values[metric.Bytes]+coldBytes
		if warm.Total < cheapWarmUp || slower || larger {
			return true
		}
	}
	return false
}
