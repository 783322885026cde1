package macro

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/tare/tare/internal/config"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
	"github.com/tare/tare/internal/sys/awake"
)

// leastSlice is short beside the swings of a shared machine, and long beside the
// refilling of a core's caches.
const leastSlice = 20 * time.Millisecond

// plan chooses between slices and whole turns, by a pilot round if need be.
func (t *trial) plan() error {
	if !t.comparable() || len(t.sides()) == 1 {
		return nil
	}
	t.bench.Why = t.knownObstacle()
	if t.bench.Why != "" {
		return nil
	}
	t.Environment.Progress.Status(t.bench.Name + ": trying the sides side by side")
	windows, err := t.undisturbedRound(t.sides(), 0, 2*leastSlice)
	if failure, failed := errors.AsType[sideFailure](err); failed && failure.Ended && failure.side != 0 {
		// It may have wanted a port or a file that the base held. If not, it will fail again.
		t.bench.Why = fmt.Sprintf("%s failed when both were up (%s %s)", t.Run.Role(failure.side), failure.Name, failure.Reason)
		return nil
	}
	if err != nil {
		return t.absorb(err)
	}
	t.record(result.Pilot, t.sides(), 0, windows)
	t.slice, t.bench.Why = t.sliceFor(slices.DeleteFunc(slices.Clone(windows), func(w *window) bool { return w == nil }))
	if t.slice == 0 {
		return nil
	}
	touch, err := t.sidesTouch(windows)
	if touch || err != nil {
		t.slice = 0
	}
	if touch {
		t.bench.Why = "the sides compare differently when each is up alone, as if they shared a file or a server's data"
	}
	t.found.Slice = t.slice.Seconds()
	return t.absorb(err)
}

// Sides touch if the ratio of their costs differs by over mostDeparture between being up
// together and alone, in each of departures tries. The machine's swings seldom repeat.
const (
	mostDeparture = 1.3
	departures    = 3
)

// sidesTouch reports whether one side's service changes what another's does, given a
// round in which all were up. Each may have read what the last one to start wrote.
func (t *trial) sidesTouch(together []*window) (bool, error) {
	sides := t.sides()
	for try := 1; ; try++ {
		alone, err := t.undisturbedRound(sides, 0, 0)
		if err != nil {
			return false, err
		}
		t.record(result.Pilot, sides, 0, alone)
		if !slices.ContainsFunc(sides[1:], func(head int) bool { return departs(together, alone, head) }) {
			return false, nil
		}
		if try == departures {
			return true, nil
		}
		together, err = t.undisturbedRound(sides, 0, t.slice)
		if err != nil {
			return false, err
		}
	}
}

// departs reports whether two rounds disagree on a head's cost against the base's.
func departs(a, b []*window, head int) bool {
	return slices.ContainsFunc([]string{metric.Time, metric.CPUTime, metric.Bytes}, func(unit string) bool {
		ratio := func(round []*window) float64 { return round[head].sent.Values[unit] / round[0].sent.Values[unit] }
		return math.Abs(math.Log(ratio(a)/ratio(b))) > math.Log(mostDeparture)
	})
}

// undisturbedRound takes a round again for as long as tare is suspended during it. The
// service, or another tool's load, may have gone on meanwhile or timed out.
func (t *trial) undisturbedRound(order []int, layout int, slice time.Duration) ([]*window, error) {
	for {
		suspended := awake.Suspended()
		windows, err := t.round(order, layout, slice)
		if awake.Suspended() == suspended || t.shared.alive.Err() != nil {
			return windows, err
		}
	}
}

func (t *trial) fixedAddress() bool { return !strings.Contains(cmp.Or(t.URL, defaultURL), "{{port") }

// knownObstacle returns what in the scenario itself rules slices out, if anything.
func (t *trial) knownObstacle() string {
	// A side would save up its quota while it waited.
	saves := func(s config.Supervision) bool { return s.CPUs != math.Ceil(s.CPUs) }
	switch {
	case t.Method.Plain:
		return "-plain asks for that"
	case t.Exclusive:
		return "the scenario is exclusive"
	case t.fixedAddress():
		return "the service's address is fixed"
	case len(t.Load.Run) > 0:
		return "another tool gives the load"
	case slices.ContainsFunc(t.Metrics, func(m config.Metric) bool { return m.Query != "" }):
		return "queries count time by the wall clock"
	case saves(t.Supervision) || slices.ContainsFunc(t.Processes, func(p config.Process) bool { return p.CPUs > 0 && !p.Shared }):
		return "a limit on CPU time would not hold over slices"
	}
	return ""
}

// sliceFor returns the slice that the pilot allows, or else why it allows none.
func (t *trial) sliceFor(pilot []*window) (slice time.Duration, obstacle string) {
	slice = leastSlice
	for _, w := range pilot {
		// That would slow the other side, or count twice in its own time.
		if idle := w.cpu - w.own; idle > t.length/12 || idle > max(w.cpu/3, t.length/100) {
			return 0, t.Run.Role(w.side) + " goes on working without load"
		}
		// Fewer workers are busy as a slice ends, so that must be a small part of it.
		cycle := time.Duration(w.sent.Values[metric.Time]*float64(time.Second)) + t.Load.Think.Duration
		switch {
		case t.Load.Rate > 0:
			slice = max(slice, time.Duration(float64(time.Second)/t.Load.Rate))
		case t.Load.Workers != 1 || t.Load.Think.Duration > 0:
			slice = max(slice, 20*cycle)
		}
	}
	if slice > t.length/3 {
		return 0, fmt.Sprintf("%v of load holds too few requests to divide", t.length)
	}
	return slice.Round(time.Millisecond), ""
}
