package result

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"golang.org/x/perf/benchunit"
)

// The tidy units that package testing reports by itself.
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

// MedianLap is the first of the percentiles that package latencytest reports.
const MedianLap = "sec/p50"

// StandardUnits returns all those units, in the order for a table.
func StandardUnits() []string {
	return []string{Time, Throughput, Bytes, Allocs, CPUTime, UserTime, SystemTime, Collections, PauseTime, PeakMemory, Goroutines}
}

// A Direction says which way a unit improves. It is empty when unknown.
type Direction string

// The directions.
const (
	Lower  Direction = "lower"
	Higher Direction = "higher"
)

// Tidy returns unit as benchstat shows it: sec for ns, B for MB.
func Tidy(unit string) string {
	_, unit = benchunit.Tidy(1, unit)
	return unit
}

// Direction returns the way in which a tidy unit improves: as declared, or else
// more of anything per second, and less time, bytes or allocations.
func (r Rules) Direction(unit string) Direction {
	if d, ok := r.Directions[unit]; ok {
		return d
	}
	what, per, _ := strings.Cut(unit, "/")
	switch per {
	case "s", "sec", "second":
		return Higher
	}
	// The measure comes last in units such as p99-sec and peak-RSS-bytes.
	switch what[strings.LastIndexAny(what, "-_")+1:] {
	case "sec", "s", "ms", "us", "µs", "μs", "ns", "seconds",
		"B", "kB", "KB", "MB", "GB", "KiB", "MiB", "GiB", "bytes",
		"allocs":
		return Lower
	}
	return ""
}

// Floor returns the value under which a unit counts as zero. The runtime
// allocates a little on its own account, which shows as fractions this small.
func Floor(unit string) float64 {
	switch unit {
	case Bytes:
		return 1
	case Allocs:
		return 0.01
	}
	return 0
}

// Strays returns how much the runtime may allocate during one sample on its own
// account, in bytes or allocations: about what starting a thread takes.
func Strays(unit string) float64 { return 8192 * Floor(unit) }

// Units returns every unit that occurs in rounds, ordered by CompareUnits.
func Units(rounds []Round) []string {
	seen := make(map[string]bool)
	for _, r := range rounds {
		for _, s := range r.Samples {
			if s == nil {
				continue
			}
			for unit := range s.Values {
				seen[unit] = true
			}
		}
	}
	return slices.SortedFunc(maps.Keys(seen), CompareUnits)
}

// CompareUnits orders units as go test prints them: time, throughput, custom
// units by name, then memory. Those that tare adds come last.
func CompareUnits(a, b string) int {
	rank := func(unit string) int {
		switch unit {
		case Time:
			return -3
		case Throughput:
			return -2
		}
		return slices.Index(StandardUnits(), unit)
	}
	return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a, b))
}
