package vet

import (
	"runtime"
	"time"
)

// A floor is the least time that one turn of a loop has been seen to take.
type floor struct{ seconds float64 }

// measure times many short loops, and returns the least so far. Whatever else the
// machine is doing can only lengthen a loop, and some loop will escape it.
func (f *floor) measure() float64 {
	const turns = 1 << 18
	for range 40 {
		f.note(turns, func() { spin(turns) })
		// Where the empty loop lies in memory can double its time, but not that of a
		// chain of steps that take a cycle each.
		f.note(turns, func() { runtime.KeepAlive(chain(turns/8, 1, 2)) })
	}
	return f.seconds
}

func (f *floor) note(turns int, loop func()) {
	start := time.Now()
	loop()
	if each := time.Since(start).Seconds() / float64(turns); each > 0 && (f.seconds == 0 || each < f.seconds) {
		f.seconds = each
	}
}

//go:noinline
func spin(turns int) {
	for range turns {
	}
}

//go:noinline
func chain(turns int, x, y uint64) uint64 {
	for range turns {
		x = ((x ^ y) + y) ^ y + y
		x = ((x ^ y) + y) ^ y + y
	}
	return x
}
