// Package counters knows what the kernel and the processor can count of a process, and why not
// where they cannot. It counts whole programs itself; the hook in a test binary counts benchmarks.
package counters

import (
	"slices"
	"strings"

	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
)

// An Event is a counter as perf_event_open names it, and the unit of its row.
type Event struct {
	Unit   string
	Type   uint32
	Config uint64
}

// hardware is the events of PERF_TYPE_HARDWARE that have a row.
var hardware = []Event{
	{Unit: metric.Instructions, Config: 1},
	{Unit: metric.Cycles, Config: 0},
	{Unit: metric.BranchMisses, Config: 5},
	{Unit: metric.CacheMisses, Config: 3},
}

// A Set is what to count: system calls, faults and switches, and some events. A nil Set is nothing.
type Set struct {
	Events []Event

	refused map[string]Refusal // by unit
}

// A Refusal is why a counter cannot be had, and what to do about it.
type Refusal struct{ Reason, Remedy string }

// Choose returns the set for some units, with those of their events that this machine allows.
func Choose(units []string) *Set {
	s := &Set{refused: make(map[string]Refusal)}
	for _, e := range hardware {
		if !slices.Contains(units, e.Unit) {
			continue
		}
		refusal := Try(e)
		if refusal != (Refusal{}) {
			s.refused[e.Unit] = refusal
		} else {
			s.Events = append(s.Events, e)
		}
	}
	return s
}

// Refused reports whether it was known from the start that a unit cannot be counted.
func (s *Set) Refused(unit string) bool { return !available || s.refused[unit] != Refusal{} }

// Why returns why a process that was to count a unit did not.
func (s *Set) Why(unit string) Refusal {
	switch {
	case !available:
		return notLinux
	case s.Refused(unit):
		return s.refused[unit]
	case unit == metric.Reads || unit == metric.Writes:
		return Refusal{"/proc/self/io is missing or counts nothing", "use a kernel with CONFIG_TASK_IO_ACCOUNTING, outside a sandbox such as gVisor"}
	}
	return Refusal{"the processor never ran that counter for the benchmark", "end what else uses its counters, such as perf or the NMI watchdog"}
}

var notLinux = Refusal{"counters need Linux", "measure on Linux, where a virtual machine will do for the kernel's"}

// Warning says that some units have no rows.
func (r Refusal) Warning(units []string) result.Diagnostic {
	names := strings.ReplaceAll(strings.Join(units, ", "), "/op", "")
	return result.Diagnostic{Code: "not-counted", Message: "no count of " + names + ": " + r.Reason, Remedy: r.Remedy}
}

// A Reading is the count of an event, and for how many nanoseconds that was enabled and was running.
// Those differ when the processor has too few counters, and the kernel gives the events turns.
type Reading struct{ Value, Enabled, Running uint64 }

// Add adds another reading of the same event.
func (r *Reading) Add(more Reading) {
	r.Value += more.Value
	r.Enabled += more.Enabled
	r.Running += more.Running
}

// Scaled returns the count for all the time that the event was enabled. There is none if it never ran.
func (r Reading) Scaled() (count float64, ran bool) {
	if r.Running == 0 {
		return 0, false
	}
	return float64(r.Value) * float64(r.Enabled) / float64(r.Running), true
}
