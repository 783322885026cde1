package compare

import (
	"math"
	"slices"

	"github.com/tare/tare/internal/judge/stats"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
)

// A thread that is ready may wait for a core: another program has it, or the kernel put two
// threads on one, which slows parallel work and spares contended work. That falls on the sides by
// chance, and can be most of a parallel benchmark's noise. So the difference in waiting serves as
// a covariate, as in CUPED. An edit that makes only some processes wait looks like chance, so an
// interval still covers the uncorrected estimate.

const (
	// waitingAlpha is that at which the sides differ in waiting. It may then be the edit's doing, and counts in full.
	waitingAlpha = 0.05

	// plainDivisor divides an interval's alpha to give that at which such a difference is not chance.
	plainDivisor = 2

	// mostDelay is what a thread that waits can cost or save, for each part of the time that it does.
	mostDelay = 1
)

// Delays returns, for each round, how much of the logarithm of a side's time over the base's came
// by chance from waiting for a core.
func Delays(rounds []result.Round, side int) []float64 {
	return delaysAt(waitingAlpha, rounds, side)
}

// delaysAt is Delays, given the alpha at which the sides differ in waiting.
func delaysAt(alpha float64, rounds []result.Round, side int) []float64 {
	ratios := make([]float64, len(rounds))
	for i, r := range rounds {
		base, head := r.Samples[0], r.Samples[side]
		if base == nil || head == nil {
			return make([]float64, len(rounds))
		}
		ratios[i] = math.Log(head.Values[metric.Time] / base.Values[metric.Time])
	}
	return dueToWaitingAt(alpha, ratios, rounds, side)
}

// DueToWaiting is Delays for the logarithms of any ratio, one for each round. Every round must have both sides.
func DueToWaiting(ratios []float64, rounds []result.Round, side int) []float64 {
	return dueToWaitingAt(waitingAlpha, ratios, rounds, side)
}

func dueToWaitingAt(alpha float64, ratios []float64, rounds []result.Round, side int) []float64 {
	waiting := result.Each(rounds, func(r result.Round) float64 { return r.Samples[side].Waiting() - r.Samples[0].Waiting() })
	if e := stats.MeanOf(waiting); math.Abs(e.Value) > e.Margin(alpha) {
		return make([]float64, len(rounds))
	}
	return stats.Explained(ratios, waiting, mostDelay)
}

// Pairs is [result.Pairs], with the delays taken out of times.
func Pairs(rounds []result.Round, side int, unit string) (base, head []float64) {
	s := series{unit: unit}
	s.base, s.head = result.Pairs(rounds, side, unit)
	if unit == metric.Time {
		s = s.without(Delays(rounds, side), 1)
	}
	return s.base, s.head
}

// without returns s, which is a power of the time, as if each pair had met its delay alike.
func (s series) without(delays []float64, power float64) series {
	if len(delays) != len(s.base) || !slices.ContainsFunc(delays, func(delay float64) bool { return delay != 0 }) {
		return s
	}
	s.uncorrected = new(stats.LogRatio(s.byLayout()))
	s.base, s.head = slices.Clone(s.base), slices.Clone(s.head)
	for i, delay := range delays {
		half := math.Exp(power * delay / 2)
		s.base[i] *= half
		s.head[i] /= half
	}
	return s
}

// orCorrected makes the interval of s hold the corrected one too, if the sides differ in waiting but not
// plainly. Where that is chance it has moved the time, so the uncorrected interval is used just when it tends to miss.
func (s series) orCorrected(rounds []result.Round, side int, alpha float64) series {
	if s.uncorrected != nil {
		return s
	}
	if other := s.without(delaysAt(alpha/plainDivisor, rounds, side), 1); other.uncorrected != nil {
		s.corrected = new(stats.LogRatio(other.byLayout()))
	}
	return s
}
