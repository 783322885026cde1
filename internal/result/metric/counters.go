package metric

import "slices"

// The units of the counters that tare can read from the kernel and the processor. A benchmark
// may report a metric of its own under one of these names, so Of takes them all for custom ones.
const (
	Reads    = "reads/op"    // system calls
	Writes   = "writes/op"   // system calls
	Faults   = "faults/op"   // page faults, minor and major
	Switches = "switches/op" // voluntary context switches

	Instructions = "instructions/op"
	Cycles       = "cycles/op"
	BranchMisses = "branch-misses/op"
	CacheMisses  = "cache-misses/op"
)

var counters = []string{Reads, Writes, Faults, Switches, Instructions, Cycles, BranchMisses, CacheMisses}

// Counters returns the units of the counters, in the order for a table.
func Counters() []string { return slices.Clone(counters) }

// IsCounter reports whether tare has a counter with the unit.
func IsCounter(unit string) bool { return slices.Contains(counters, unit) }
