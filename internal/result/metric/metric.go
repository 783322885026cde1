// Package metric says what each unit of measurement is. It is the one place that
// reads meaning from a unit's name, which it must for those that benchmarks invent.
package metric

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/perf/benchunit"
)

// A Metric is a quantity that samples report.
type Metric struct {
	Unit      string // in its tidy form
	Kind      Kind
	Dimension Dimension
	Better    Direction
	Role      Role

	// Floor is the value under which it counts as zero.
	Floor float64
}

// A Kind is where a metric comes from.
type Kind int

// The kinds.
const (
	// Custom is a benchmark's own, or a load's.
	Custom Kind = iota
	// Timing is the timer's: the time of an operation, or the bytes that it handles in a second.
	Timing
	// Allocation is counted exactly by the runtime, and rounded down by go test.
	Allocation
	// Usage is what tare reads of a whole process.
	Usage
)

// A Dimension is what a metric's values are of, whatever they are per.
type Dimension int

// The dimensions.
const (
	InNumbers Dimension = iota
	InSeconds
	InBytes
)

// A Direction says which way a metric improves. It is empty when unknown.
type Direction string

// The directions.
const (
	Lower  Direction = "lower"
	Higher Direction = "higher"
)

// A Role says whether a metric that has no verdict yet holds sampling open.
type Role int

// The roles.
const (
	// Leading holds it open for as long as the budget lasts.
	Leading Role = iota
	// Secondary does so only if a few more rounds look like settling it.
	Secondary
	// Informational never does.
	Informational
)

// The units that package testing reports by itself.
const (
	Time       = "sec/op"
	Throughput = "B/s"
	Bytes      = "B/op"
	Allocs     = "allocs/op"
)

// The units that tare adds: for a benchmark of one revision, and for a whole program.
const (
	CPUTime     = "cpu-sec/op" // of all threads
	UserTime    = "user-sec/op"
	SystemTime  = "sys-sec/op"
	Collections = "GCs/op"
	PauseTime   = "GC-pause-sec/op"
	PeakMemory  = "peak-RSS-B"
	Goroutines  = "goroutines-left" // by one sample
)

// The units of a service and of a load, whichever tool sent it. An operation is a request.
const (
	RequestRate    = "req/s"       // successes
	FailureRate    = "failed/req"  // from 0 to 1
	LiveHeap       = "live-heap-B" // at rest after the load
	CollectorShare = "GC-share"    // of the service's CPU time, from 0 to 1
)

// Percentile returns the unit of a percentile of latency, such as sec/p99.9. It serves
// for a load, and for the laps of package latencytest.
func Percentile(percent float64) string {
	return "sec/p" + strconv.FormatFloat(percent, 'f', -1, 64)
}

// standard lists the metrics of benchmarks and programs, in the order for a table.
var standard = []Metric{
	{Unit: Time, Kind: Timing, Dimension: InSeconds, Better: Lower, Role: Leading},
	{Unit: Throughput, Kind: Timing, Dimension: InBytes, Better: Higher, Role: Leading},

	// The runtime allocates a little on its own account, which shows as fractions under these floors.
	{Unit: Bytes, Kind: Allocation, Dimension: InBytes, Better: Lower, Role: Secondary, Floor: 1},
	{Unit: Allocs, Kind: Allocation, Better: Lower, Role: Secondary, Floor: 0.01},

	{Unit: CPUTime, Kind: Usage, Dimension: InSeconds, Better: Lower, Role: Leading},
	// The kernel divides a short run between these two only roughly.
	{Unit: UserTime, Kind: Usage, Dimension: InSeconds, Better: Lower, Role: Secondary},
	{Unit: SystemTime, Kind: Usage, Dimension: InSeconds, Better: Lower, Role: Secondary},
	{Unit: Collections, Kind: Usage, Role: Informational},
	{Unit: PauseTime, Kind: Usage, Dimension: InSeconds, Better: Lower, Role: Informational},
	{Unit: PeakMemory, Kind: Usage, Dimension: InBytes, Better: Lower, Role: Secondary},
	{Unit: Goroutines, Kind: Usage, Role: Informational},
}

// Standard returns the metrics of benchmarks and programs, in the order for a table.
func Standard() []Metric { return slices.Clone(standard) }

// Of returns the metric that has a tidy unit. A custom one is read by benchstat's
// convention: less time, bytes or allocations per anything is better, and so is more of
// anything per second.
func Of(unit string) Metric {
	if i := position(unit); i >= 0 {
		return standard[i]
	}
	m := Metric{Unit: unit, Kind: Custom, Role: Leading}
	what, per, _ := strings.Cut(unit, "/")
	// The measure comes last in units such as p99-sec and peak-RSS-bytes.
	switch what[strings.LastIndexAny(what, "-_")+1:] {
	case "sec", "s", "seconds":
		m.Dimension, m.Better = InSeconds, Lower
	case "B", "bytes":
		m.Dimension, m.Better = InBytes, Lower
	case "ms", "us", "µs", "μs", "ns", "kB", "KB", "MB", "GB", "KiB", "MiB", "GiB", "allocs":
		m.Better = Lower
	}
	switch per {
	case "s", "sec", "second":
		m.Better = Higher
	}
	return m
}

func position(unit string) int {
	return slices.IndexFunc(standard, func(m Metric) bool { return m.Unit == unit })
}

// Strays returns how much of an allocation metric the runtime may use up during one
// sample on its own account: about what starting a thread takes.
func (m Metric) Strays() float64 {
	const floors = 8192
	return floors * m.Floor
}

// Tidy returns a unit as benchstat shows it: sec for ns, B for MB.
func Tidy(unit string) string {
	_, unit = benchunit.Tidy(1, unit)
	return unit
}

// Compare orders units as go test prints them: time, throughput, custom units by name,
// then allocations. Those that tare adds come last.
func Compare(a, b string) int {
	rank := func(unit string) int {
		if Of(unit).Kind == Timing {
			return position(unit) - len(standard)
		}
		return position(unit)
	}
	return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a, b))
}
