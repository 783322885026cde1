package result

import (
	"io"
	"time"
)

// A Kind is what a Recording writes. It is empty for nothing but a Sample.
type Kind string

// The kinds. A heap profile has both what was allocated and what is still in use.
const (
	CPUProfile   Kind = "cpu"
	HeapProfile  Kind = "heap"
	BlockProfile Kind = "block"
	MutexProfile Kind = "mutex"
	Trace        Kind = "trace"
)

// A Recording asks for one thorough Sample from a fresh process, and for a
// profile or a trace of it.
type Recording struct {
	Kind Kind

	// Path is the file to write. A profile covers only the time when the timer
	// ran, over all Sample.N operations. A trace runs from the end of set-up
	// until the benchmark returns.
	Path string

	// N is the number of operations. If it is zero, they fill about Length. A
	// whole program runs once, unless it is for a profile.
	N      int
	Length time.Duration

	// Counters asks for the Sample's counts, in which a profiler's own work would show.
	Counters bool

	Rate   int       // bytes between samples of the heap; zero for a default
	Env    []string  // added to the side's
	Output io.Writer // if not nil, gets what the process prints meanwhile
}
