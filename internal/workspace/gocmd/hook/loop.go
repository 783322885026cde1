//go:build ignore

package testing

import "time"

// Go test calls a function that uses b.Loop only once, so its set-up may be such as
// cannot be repeated. To take several samples from one, the hook pauses it at the end
// of its loop, and then has the loop go on.

// A tareCall is one call of a benchmark's function.
type tareCall struct {
	timer    *tareTimer      // of the run under way, or the last
	resume   chan *tareTimer // gives a paused call its next run, or nil to let it end
	loops    bool            // it has called b.Loop
	paused   bool
	returned bool  // and did not panic or end its goroutine
	bytes    int64 // as set when the loop last ended

	// Totals of the runs before this one.
	earlierN    int
	earlierTime time.Duration
}

// tareLoop stands in for loopSlowPath, which b.Loop calls at the start of its loop
// and whenever it has reached its count.
func (b *B) tareLoop(slowPath func(*B) bool, rewind func(*B)) bool {
	more := slowPath(b)
	t := b.tareTimer()
	if t == nil {
		return more
	}
	call := t.call
	call.loops = true
	if more {
		return true
	}
	call.bytes = b.bytes
	if t.pauses && !b.Failed() {
		if next := b.tarePause(t); next != nil {
			call.earlierN += b.N
			call.earlierTime += b.duration - t.clocks.queued
			next.begin()
			rewind(b)
			b.ResetTimer()
			b.StartTimer()
			return slowPath(b)
		}
	}
	// What follows the loop may check its work against the count.
	b.N += call.earlierN
	return false
}

// tarePause ends a run, and waits for the next.
func (b *B) tarePause(t *tareTimer) *tareTimer {
	t.thread.unlock()
	t.call.paused = true
	b.signal <- true
	next := <-t.call.resume
	t.call.paused = false
	return next
}

// iterations returns the count of the run that has just ended.
func (c *tareCall) iterations(b *B) int {
	if c.paused {
		return b.N
	}
	return b.N - c.earlierN
}

// reports says whether a call that has ended gave results of its own. Those might
// include a pause, and a paused call has not given them yet.
func (c *tareCall) reports(b *B) bool {
	return c.loops && (len(b.extra) > 0 || b.bytes != c.bytes)
}
