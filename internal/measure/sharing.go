package measure

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/tare/tare/internal/judge/stats"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
)

// Sharing a core is sound for a benchmark whose wall time is the CPU time of one
// thread, and whose speed does not depend on having the core to itself. The
// pilot tests the first, and every counted round goes on testing both.

// These bound what a benchmark that is one busy thread may do besides, as parts
// of its wall time: lie idle, and keep other threads busy. The runtime's monitor
// accounts for the first pair, and the collector for the second.
const (
	mostMissed, mostOthers                     = 0.05, 0.15
	mostMissedCollecting, mostOthersCollecting = 0.15, 0.45
)

// leastShared is the shortest sample in which the kernel interleaves the sides.
const leastShared = 5 * time.Millisecond

// mostLight is the most data, in bytes, of a benchmark that may be measured beside
// others: the runtime's own, the least heap, and a little more.
const mostLight = 12 << 20

// A timer that starts more than mostSetUps times does so in the benchmark's loop.
const mostSetUps = 4

// classify watches each side run alone and unpinned, and returns why they cannot
// share a core, or nothing. It is given the first and last rounds of calibration.
func (t *trial) classify(ctx context.Context, c *crew, first, last result.Round) (why string, err error) {
	length := min(t.plan.length, t.longLength())
	if length == t.shortLength() {
		length = max(length/2, min(length, 2*leastShared)) // every later round checks again
	}
	request := t.request(length)
	if request.Expect < leastShared && t.plan.pace.fixed < leastShared {
		return "its samples are too short to interleave", nil
	}
	request.Watch, request.Pause = true, t.mayPause()
	// With a thread to itself, a goroutine that hands work to others can be
	// a hundred times slower. A short run shows that at little cost.
	if probe := t.request(time.Millisecond); !t.plan.pace.slowSetup() && probe.N < request.N {
		probe.Watch, probe.Pause = true, t.mayPause()
		r, err := t.take(ctx, c, result.Pilot, result.Turns, probe)
		if err != nil {
			return "", err
		}
		for _, side := range r.Order {
			if s := r.Samples[side]; s.Running > 0 && t.missed(s) > 0.25 && s.Wall-s.Queued > 10*max(probe.Expect+t.plan.pace.fixed, time.Millisecond) {
				return "it waits for other goroutines", nil
			}
		}
	}
	// A passing disturbance can only make a benchmark look worse, so each
	// side has a few chances.
	const chances = 3
	doubted := slices.Clone(t.order)
	t.plan.light, t.plan.setAt = true, mostSetUps
	for range chances {
		r, err := t.take(ctx, c, result.Pilot, result.Turns, request)
		if err != nil {
			return "", err
		}
		for _, side := range r.Order {
			s := r.Samples[side]
			t.plan.collects = t.plan.collects || s.Collections > 0 || collectorPeriod(s) < 4*t.plan.length
			t.plan.light = t.plan.light && s.Resident <= mostLight
			t.plan.writes = t.plan.writes || s.Wrote
			t.plan.setAt = min(t.plan.setAt, max(s.TimerStarts, 1))
			if s.TimerStarts > mostSetUps {
				t.plan.setAt = 1
			}
			objection, certain := t.objectTo(s, first.Samples[side], last.Samples[side])
			switch i := slices.Index(doubted, side); {
			case certain:
				return objection, nil
			case i < 0:
			case objection != "":
				why = objection
			default:
				doubted = slices.Delete(doubted, i, i+1)
				t.plan.missed = max(t.plan.missed, t.missed(s))
			}
		}
		if len(doubted) == 0 {
			return "", nil
		}
		if roundTime(r) > goTestLength {
			break
		}
	}
	return why, nil
}

// objectTo returns what in a watched sample rules out sharing, and whether that
// is beyond anything that a disturbance could cause. The other samples are from
// the same side at other iteration counts.
func (t *trial) objectTo(s *result.Sample, others ...*result.Sample) (objection string, certain bool) {
	for _, unit := range s.Reported {
		for _, other := range others {
			if unit == metric.Time || other.Values[unit] != s.Values[unit] {
				return "it reports a metric of its own that varies", true
			}
		}
	}
	mayMiss, mayUse := mostMissed, mostOthers
	if s.Collections > 0 {
		mayMiss, mayUse = mostMissedCollecting, mostOthersCollecting
	}
	missed, used := t.missed(s), float64(s.Others)/float64(s.Running)
	switch {
	case s.Running == 0 || s.Queued < 0:
		return "this system does not show a thread's CPU time", true
	case s.TimerStops > 8:
		return "it stops its timer often", true
	case missed <= mayMiss && used <= mayUse:
		return "", false
	case s.Collections > 0 && missed < 0.75:
		objection = "it leans on the collector or on other threads"
	case used > mayUse && missed < 0.9 || s.Others > s.Wall/2:
		objection = "it works on several threads"
	default:
		objection = "it spends time asleep or blocked"
	}
	return objection, used > 2*mayUse && s.Collections == 0 || missed > 0.75
}

// missed returns the part of a watched sample's time that its thread's clock did
// not see. Waiting for a core is other programs' doing and is left out, unless
// there is only one core, which the process's other threads must use too.
func (t *trial) missed(s *result.Sample) float64 {
	unseen := max(s.Asleep(), 0)
	if len(t.Cores) == 1 {
		unseen += min(s.Queued, s.Others)
	}
	return float64(unseen) / float64(s.Running+unseen)
}

// checkSharing returns why the rounds so far show sharing to be unsound, or nothing.
func (t *trial) checkSharing() string {
	if t.plan.method != result.Shared {
		return ""
	}
	for _, side := range t.order {
		s := t.counted[len(t.counted)-1].Samples[side]
		if s.Running == 0 {
			return "its thread could not be pinned"
		}
		// Its data may grow with its iterations. By now the heap has been faulted in, too.
		t.plan.light = t.plan.light && s.Resident <= 2*mostLight
		t.plan.writes = t.plan.writes || s.Wrote
	}
	if len(t.counted) < roundsBeforeLong {
		return ""
	}
	inDoubt, cleared := t.sharingInDoubt(), true
	for _, head := range t.sides()[1:] {
		change := math.Abs(t.change(head))
		allowed := max(t.Rules.Tolerance/2, change/8)

		asleep := stats.MeanOf(each(t.counted, func(r result.Round) float64 {
			return sleepiness(r.Samples[head]) - sleepiness(r.Samples[0])
		}))
		if math.Abs(asleep.Value) > max(allowed, asleep.Margin(0.001)) {
			return "the sides differ in time spent off the processor"
		}
		if t.plan.collects && t.collectorBias(head) > max(allowed, 1.5*t.Rules.Tolerance) {
			return "the sides differ in work for the collector"
		}
		if !inDoubt {
			continue
		}
		switch t.compareAlone(head) {
		case failed:
			return differsAlone
		case open:
			cleared = false
		}
	}
	t.sharingChecked = t.sharingChecked || inDoubt && cleared
	return ""
}

// sleepiness returns a watched sample's time asleep, as a part of its CPU time.
func sleepiness(s *result.Sample) float64 { return float64(s.Asleep()) / float64(s.Running) }

// collectorBias returns about how far the collector may throw a head's change
// off. Its pauses, and the page faults of a heap that shrinks and grows, are
// what sharing misses, and they go with the number of collections per second.
func (t *trial) collectorBias(head int) float64 {
	period := func(side int) float64 {
		return stats.Median(each(t.counted, func(r result.Round) float64 {
			s := r.Samples[side]
			return collectorPeriod(s).Seconds() * float64(s.Running) / float64(s.Wall)
		}))
	}
	often, seldom := min(period(0), period(head)), max(period(0), period(head))
	const leastCost = 250e-6 // seconds missed in each collection
	return max(t.plan.missed, min(leastCost/often, mostMissed)) * (1 - often/seldom)
}

// A finding is the state of a check that gathers evidence.
type finding int

const (
	passed finding = iota
	open
	failed
)

// change returns the logarithm of a head's time over the base's, so far.
func (t *trial) change(head int) float64 {
	return stats.LogRatio(result.Pairs(t.counted, head, metric.Time)).Value
}

func each(rounds []result.Round, value func(result.Round) float64) []float64 {
	values := make([]float64, len(rounds))
	for i, r := range rounds {
		values[i] = value(r)
	}
	return values
}
