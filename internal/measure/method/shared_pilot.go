package method

import (
	"context"
	"slices"
	"time"

	"github.com/tare/tare/internal/measure/size"
	"github.com/tare/tare/internal/result"
)

// These bound what a benchmark that is one busy thread may do besides, as parts of its
// wall time: lie idle, and keep other threads busy. The runtime's monitor accounts for
// the first pair, and the collector for the second.
const (
	mostMissed, mostOthers                     = 0.05, 0.15
	mostMissedCollecting, mostOthersCollecting = 0.15, 0.45
)

const (
	// LeastShared is the shortest sample in which the kernel interleaves the sides.
	LeastShared = 5 * time.Millisecond

	// mostSmall is the most data, in bytes, of a benchmark that may be measured beside
	// others: the runtime's own, the least heap, and a little more.
	mostSmall = 12 << 20

	// A timer that starts more than mostSetUps times, or stops more than mostStops times,
	// does so in the benchmark's loop.
	mostSetUps, mostStops = 4, 8

	// The thread's clock takes in a few microseconds at each stop, which must be little of the time between them.
	leastBetweenStops = 50 * time.Microsecond

	// A side has up to mostChances pilot rounds to look sound, while those are quick. A passing
	// disturbance can only make it look worse.
	mostChances = 8

	// A collector that runs once in collectorHorizon samples will fall within some.
	collectorHorizon = 4

	// A thread that misses surelyWaits of its time waits, whatever the collector or a
	// disturbance did. One that misses onlyWaits is not working beside the others.
	surelyWaits, onlyWaits = 0.75, 0.9
)

// Try implements Method. It watches each side run alone and unpinned.
func (m *SharedCore) Try(ctx context.Context, t *Trial) (unsound string, err error) {
	length := min(t.Size.Length, t.Size.Long)
	if length == t.Size.Short {
		length = max(length/2, min(length, 2*LeastShared)) // every later round checks again
	}
	request := watched(t, length)
	if request.Expect < LeastShared && t.Size.Pace.Fixed < LeastShared {
		return "its samples are too short to interleave", nil
	}
	handsOver, err := handsWorkOver(ctx, t, request)
	if err != nil {
		return "", err
	}
	if handsOver {
		return "it waits for other goroutines", nil
	}

	doubted := slices.Clone(t.Order)
	m.small, m.startAt = true, mostSetUps
	var took time.Duration
	for range mostChances {
		r, err := t.Pilot(ctx, request)
		if err != nil {
			return "", err
		}
		for _, side := range r.Order {
			s := r.Samples[side]
			m.learn(t, s)
			objection, certain := objectTo(t, side, s)
			switch i := slices.Index(doubted, side); {
			case certain:
				return objection, nil
			case i < 0:
			case objection != "":
				unsound = objection
			default:
				doubted = slices.Delete(doubted, i, i+1)
				m.missed = max(m.missed, missed(t, s))
			}
		}
		if len(doubted) == 0 {
			return "", nil
		}
		took += r.Duration()
		if took > size.GoTestLength {
			break
		}
	}
	return unsound, nil
}

func watched(t *Trial, length time.Duration) result.Request {
	r := t.Size.Request(length)
	r.Watch, r.Pause = true, t.Size.Pauses
	return r
}

// With a thread to itself, a goroutine that hands work to others can be a hundred times
// slower. It shows in a run of handOverProbe that takes handOverFactor times too long,
// with handOverMissed of that off the processor.
const (
	handOverProbe  = time.Millisecond
	handOverFactor = 10
	handOverMissed = 0.25
)

// handsWorkOver finds such a benchmark at little cost, before the larger request meets it.
func handsWorkOver(ctx context.Context, t *Trial, larger result.Request) (bool, error) {
	probe := watched(t, handOverProbe)
	if t.Size.Pace.SlowSetup() || probe.N >= larger.N {
		return false, nil
	}
	r, err := t.Pilot(ctx, probe)
	if err != nil {
		return false, err
	}
	tooLong := handOverFactor * max(probe.Expect+t.Size.Pace.Fixed, handOverProbe)
	return slices.ContainsFunc(r.Order, func(side int) bool {
		s := r.Samples[side]
		return s.Running > 0 && missed(t, s) > handOverMissed && s.Wall-s.Queued > tooLong
	}), nil
}

// learn takes in what a watched sample shows of the benchmark's habits.
func (m *SharedCore) learn(t *Trial, s *result.Sample) {
	m.collects = m.collects || s.Collections > 0 || size.CollectorPeriod(s) < collectorHorizon*t.Size.Length
	m.small = m.small && s.Resident <= mostSmall
	m.writes = m.writes || s.Wrote
	m.startAt = min(m.startAt, max(s.TimerStarts, 1))
	if s.TimerStarts > mostSetUps {
		m.startAt = 1
	}
}

// objectTo returns what in a side's watched sample rules out sharing, and whether that is
// beyond anything that a disturbance could cause.
func objectTo(t *Trial, side int, s *result.Sample) (objection string, certain bool) {
	if len(varying(t, side, s)) > 0 {
		return "it reports a metric of its own that varies", true
	}
	mayMiss, mayUse := mostMissed, mostOthers
	switch {
	case s.Collections > 0:
		mayMiss, mayUse = mostMissedCollecting, mostOthersCollecting
	case s.TimerStops > mostStops:
		mayUse = mostOthersCollecting // each stops the world, after which a thread looks for work
	}
	unseen, used := missed(t, s), float64(s.Others)/float64(s.Running)
	switch {
	case s.Running == 0 || s.Queued < 0:
		return "this system does not show a thread's CPU time", true
	case s.TimerStops > mostStops && s.Running < time.Duration(s.TimerStops)*leastBetweenStops:
		return "it stops its timer often", true
	case unseen <= mayMiss && used <= mayUse:
		return "", false
	case s.Collections > 0 && unseen < surelyWaits:
		objection = "it leans on the collector or on other threads"
	case used > mayUse && unseen < onlyWaits || s.Others > s.Wall/2:
		objection = "it works on several threads"
	default:
		objection = "it spends time asleep or blocked"
	}
	return objection, used > 2*mayUse && s.Collections == 0 || unseen > surelyWaits
}

// missed returns the part of a watched sample's time that its thread's clock did not see.
// Waiting for a core is other programs' doing and is left out, unless there is only one
// core, which the process's other threads must use too.
func missed(t *Trial, s *result.Sample) float64 {
	unseen := max(s.Asleep(), 0)
	if len(t.Machine.Cores) == 1 {
		unseen += min(s.Queued, s.Others)
	}
	return float64(unseen) / float64(s.Running+unseen)
}
