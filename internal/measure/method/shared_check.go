package method

import (
	"context"
	"math"
	"slices"

	"github.com/tare/tare/internal/judge/stats"
	"github.com/tare/tare/internal/measure/size"
	"github.com/tare/tare/internal/result"
)

const (
	// What the thread's clock misses may differ between the sides by half the tolerance, or
	// by the change divided by harmlessPart. Less cannot turn a verdict, nor much move a size.
	harmlessPart = 8

	// sleepAlpha is small because the test of time asleep follows every round.
	sleepAlpha = 0.001

	// A bias from the collector is only a bound, and package compare widens the interval
	// for it. So it may reach collectorTolerances times the tolerance.
	collectorTolerances = 1.5

	// collectionCost is the least that the thread's clock misses of a collection, in seconds.
	collectionCost = 250e-6
)

func (m *SharedCore) Check(ctx context.Context, t *Trial) (unsound string, err error) {
	if slices.ContainsFunc(t.Heads(), func(head int) bool { return m.mayBeCrowded(t, head) }) {
		return Crowded, nil
	}
	// A call of b.Loop that could have paused and did not would be repeated cold.
	ended := t.Size.Loops && t.Size.Pauses && !m.last.Sample.Pause
	if m.repeatIsDue(t) && !ended {
		if err := m.repeatAlone(ctx, t); err != nil {
			return "", err
		}
	}
	for _, side := range t.Order {
		s := t.Counted[len(t.Counted)-1].Samples[side]
		if s.Running == 0 {
			return "its thread could not be pinned", nil
		}
		// Its data may grow with its iterations. By now the heap has been faulted in, too.
		m.small = m.small && s.Resident <= 2*mostSmall
		m.writes = m.writes || s.Wrote
	}
	if len(t.Counted) < FewestForCheck {
		return "", nil
	}

	inDoubt, alone := m.inDoubt(t), Passed
	for _, head := range t.Heads() {
		if unsound := m.checkClock(t, head); unsound != "" {
			return unsound, nil
		}
		if inDoubt {
			alone = max(alone, m.compareAlone(t, head))
		}
		if alone == Failed {
			return m.skewReason(), nil
		}
	}
	m.confirmed = m.confirmed || inDoubt && alone == Passed
	return "", nil
}

// checkClock returns why the thread's clock misses too much of a head's change, or nothing.
func (m *SharedCore) checkClock(t *Trial, head int) (unsound string) {
	allowed := max(t.Tolerance/2, math.Abs(t.Change(head))/harmlessPart)
	asleep := stats.MeanOf(result.Each(t.Counted, func(r result.Round) float64 {
		return sleepiness(r.Samples[head]) - sleepiness(r.Samples[0])
	}))
	switch {
	case math.Abs(asleep.Value) > max(allowed, asleep.Margin(sleepAlpha)):
		return "the sides differ in time spent off the processor"
	case m.collects && m.collectorBias(t, head) > max(allowed, collectorTolerances*t.Tolerance):
		return "the sides differ in work for the collector"
	}
	return ""
}

func (m *SharedCore) Pending(t *Trial) (open bool, unsound string) {
	if !m.inDoubt(t) {
		return false, ""
	}
	if slices.ContainsFunc(t.Heads(), func(head int) bool { return m.differsAlone(t, head) }) {
		return true, m.skewReason()
	}
	return true, ""
}

func (m *SharedCore) Lengthen(t *Trial) (unsound string) {
	m.repeats, m.confirmed = nil, false
	mayMiss := mostMissed
	if m.collects {
		mayMiss = mostMissedCollecting
	}
	for _, side := range t.Sides() {
		if stats.Median(result.Each(t.Long, func(r result.Round) float64 { return sleepiness(r.Samples[side]) })) > mayMiss {
			return "it spends time asleep or blocked in long runs"
		}
	}
	return ""
}

// sleepiness returns a watched sample's time asleep, as a part of its CPU time.
func sleepiness(s *result.Sample) float64 { return float64(s.Asleep()) / float64(s.Running) }

// collectorBias returns about how far the collector may throw a head's change off. Its
// pauses, and the page faults of a heap that shrinks and grows, are what the thread's clock
// misses, and they go with the number of collections per second.
func (m *SharedCore) collectorBias(t *Trial, head int) float64 {
	period := func(side int) float64 {
		return stats.Median(result.Each(t.Counted, func(r result.Round) float64 {
			s := r.Samples[side]
			return size.CollectorPeriod(s).Seconds() * float64(s.Running) / float64(s.Wall)
		}))
	}
	often, seldom := min(period(0), period(head)), max(period(0), period(head))
	return max(m.missed, min(collectionCost/often, mostMissed)) * (1 - often/seldom)
}
