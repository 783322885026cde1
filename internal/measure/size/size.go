// Package size is the arithmetic of how many iterations a sample has.
package size

import (
	"time"

	"github.com/tare/tare/internal/result"
)

// GoTestLength is go test's own sample length: the one whose result tare sets out to
// find, and so the longest that it needs.
const GoTestLength = time.Second

// Short samples buy the most processes and layouts, which is where most variance lies. They last
// usualLength, unless a budget would then hold under fewestSamples, or over mostSamples and their links.
const (
	usualLength                = 40 * time.Millisecond
	fewestSamples, mostSamples = 50, 400
)

// Short returns the length of a sample where nothing calls for more, given a benchmark's budget.
func Short(budget time.Duration) time.Duration {
	return max(min(usualLength, budget/fewestSamples), budget/mostSamples, time.Millisecond)
}

// A budget must hold halfLengthSamples if they last up to half of GoTestLength, and
// fullLengthSamples if they last longer.
const halfLengthSamples, fullLengthSamples = 6, 20

// Long returns the most that samples are lengthened to on the pilot's word.
func Long(budget time.Duration) time.Duration {
	return max(min(GoTestLength/2, budget/halfLengthSamples), min(GoTestLength, budget/fullLengthSamples))
}

// A Plan says how large one benchmark's samples are.
type Plan struct {
	Short, Long time.Duration // for its budget
	Iterations  int           // if the user fixed them
	Procs       int

	Pace   Pace
	Length time.Duration // of a typical sample

	// Loops says that the benchmark uses b.Loop, and Pauses that it may then give several
	// samples in one call.
	Loops, Pauses bool

	// Collects says that a go test run would collect a small heap, and so use the same pages again and again.
	Collects bool

	// SlowWarmUp says that the first run in a process has a slow set-up.
	SlowWarmUp bool

	// Checked says that long rounds check the samples, which are shorter than go test's and not of the user's choosing.
	Checked bool

	// Disputed says that every long round so far has disagreed with the short ones.
	Disputed bool
}

// Request returns the request for a sample of about the given length.
func (p Plan) Request(length time.Duration) result.Request {
	r := result.Request{N: p.Iterations, Procs: p.Procs}
	if r.N == 0 {
		r.N = p.Pace.Iterations(length)
	}
	r.Expect = time.Duration(float64(r.N) * p.Pace.Op)
	return r
}

// Expect returns about how long one side will take over the requests, untimed work included.
func (p Plan) Expect(requests []result.Request) (total time.Duration) {
	for _, r := range requests {
		total += r.Length + time.Duration(float64(r.N)*(p.Pace.Op+p.Pace.Untimed))
	}
	return total
}
