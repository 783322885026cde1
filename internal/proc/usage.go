package proc

import "os"

// PeakMemory returns the most resident memory, in bytes, that a process or one
// of the children that it waited for had. It returns 0 where that is unknown.
func PeakMemory(state *os.ProcessState) uint64 { return peakMemory(state) }
