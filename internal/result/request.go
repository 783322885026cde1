package result

import "time"

// A Request asks for one Sample.
type Request struct {
	// N is the iteration count.
	N int

	// Length, if not zero, asks for a process of its own that runs just as under
	// go test. Unless N is given, it finds the count that takes this long.
	Length time.Duration

	// Checks says that a service's sample, which Length may lengthen, is only to check the others.
	Checks bool

	// Fill, if not zero, lets a run that is quick go on beyond N for about this long.
	Fill time.Duration

	// Pause asks a function that uses b.Loop to wait at the end of its loop, so that the
	// next run can go on from there. Otherwise that run needs a new process.
	Pause bool

	// Procs is GOMAXPROCS, or zero for what go test would use.
	Procs int

	// OneCore sets it to 1 for this run, whatever the user chose.
	OneCore bool

	// Expect is about how long the N iterations will take, if that is known.
	Expect time.Duration

	// Thorough asks for what the run costs the whole process and what it leaves
	// behind. With it, Record asks a binary that can for its profile or trace.
	Thorough, Record bool

	// TimeEdits asks a binary that has counters for the time that it spends in edited functions.
	TimeEdits bool

	// Watch gives the benchmark's goroutine a thread of its own and reads that
	// thread's clocks. With Pin, the thread runs only on Core and, if Slice is
	// above zero, for about that long at a time.
	Watch bool
	Pin   bool
	Core  int
	Slice time.Duration

	// Nice lowers the pinned thread's share of its core, by a fifth for each step.
	Nice int

	// Collects says that the run makes garbage. It then finds the pages of a small heap in
	// memory, as most of a long run does, and a watched one lets the collector have a core at once.
	// With Pin, that is another than Core.
	Collects bool

	// If SetAt is above zero, Set is called when the timer is about to start for
	// that time, which it does when Set returns.
	SetAt int
	Set   func() `json:"-"`
}
