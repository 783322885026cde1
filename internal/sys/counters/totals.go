package counters

import (
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
)

// Totals are what was counted over all the operations of a sample.
type Totals struct {
	Known   bool // anything was
	KnowsIO bool // reads and writes were

	Reads, Writes, Faults, Switches float64
	Events                          []Reading // as in the Set
}

// Strays are how much of a sample's totals may be the doing of the runtime, or of tare's method.
type Strays struct{ Calls, Faults, Switches, Events float64 }

// AddTo gives a sample the counts of an operation.
func (s *Set) AddTo(sample *result.Sample, t Totals, strays Strays) {
	if s == nil || !t.Known {
		return
	}
	if t.KnowsIO {
		sample.SetCount(metric.Reads, t.Reads, strays.Calls)
		sample.SetCount(metric.Writes, t.Writes, strays.Calls)
	}
	sample.SetCount(metric.Faults, t.Faults, strays.Faults)
	sample.SetCount(metric.Switches, t.Switches, strays.Switches)
	for i, r := range t.Events {
		if count, ran := r.Scaled(); ran {
			sample.SetCount(s.Events[i].Unit, count, strays.Events)
		}
	}
}

// Add adds the totals of another run of the same program.
func (t *Totals) Add(more Totals) {
	if !t.Known {
		*t = more
		return
	}
	t.Reads += more.Reads
	t.Writes += more.Writes
	t.Faults += more.Faults
	t.Switches += more.Switches
	for i := range more.Events {
		t.Events[i].Add(more.Events[i])
	}
}
