package inspect

import (
	"runtime"
	"time"
)

// A clock knows how long a cycle of the processor takes.
type clock struct {
	seconds  float64 // the least that one turn of a loop has been seen to take
	measured time.Time
}

// cycle times many short loops, and returns the least so far. Whatever else the
// machine is doing can only lengthen a loop, and some loop will escape it.
func (c *clock) cycle() float64 {
	if time.Since(c.measured) < time.Second/10 {
		return c.seconds
	}
	const turns = 1 << 18
	for range 40 {
		c.note(turns, func() { spin(turns) })
		// Where the empty loop lies in memory can double its time, but not that of a
		// chain of steps that take a cycle each.
		c.note(turns, func() { runtime.KeepAlive(chain(turns/8, 1, 2)) })
	}
	c.measured = time.Now()
	return c.seconds
}

func (c *clock) note(turns int, loop func()) {
	start := time.Now()
	loop()
	if each := time.Since(start).Seconds() / float64(turns); each > 0 && (c.seconds == 0 || each < c.seconds) {
		c.seconds = each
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
