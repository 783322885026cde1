// Package awake is a clock that stands still while tare is suspended: by Ctrl-Z, a
// debugger, or a paused container or virtual machine. Timeouts and budgets run on
// it, so that time in which tare could do nothing is nobody's hang and nobody's cost.
//
// No signal tells of all those, so the clock is read many times a second, and a
// long gap between two readings is a suspension. Its times are comparable only with
// each other; a time that is shown or stored comes from package time.
package awake

import (
	"context"
	"sync"
	"time"
)

const (
	// heartbeat is how often the clock is read when nothing else reads it.
	heartbeat = 100 * time.Millisecond
	// longestGap is more than a busy machine keeps a process waiting for a core.
	longestGap = time.Second
)

// A clock takes suspensions out of a series of readings.
type clock struct {
	mu        sync.Mutex
	last      time.Time
	suspended time.Duration
}

// read returns the time awake and the time suspended so far, given the real time.
func (c *clock) read(real func() time.Time) (now time.Time, suspended time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	now = real()
	if gap := now.Sub(c.last); gap > longestGap {
		c.suspended += gap - heartbeat
	}
	c.last = now
	return now.Add(-c.suspended), c.suspended
}

// process is the one clock of this process, which starts when it is first read.
var process = sync.OnceValue(func() *clock {
	c := &clock{last: time.Now()}
	go func() {
		for range time.Tick(heartbeat) {
			c.read(time.Now)
		}
	}()
	return c
})

// Now returns the present time, less all suspensions.
func Now() time.Time {
	now, _ := process().read(time.Now)
	return now
}

// Suspended returns the length of all suspensions so far. Whatever was timed
// between two calls that differ is no measurement.
func Suspended() time.Duration {
	_, suspended := process().read(time.Now)
	return suspended
}

// Since returns the time awake since t, which came from Now.
func Since(t time.Time) time.Duration { return Now().Sub(t) }

// Until returns the time awake until t, which came from Now.
func Until(t time.Time) time.Duration { return t.Sub(Now()) }

// WithTimeout returns a context that ends after tare has been awake for d. Its
// cause is then context.DeadlineExceeded, though its Err is context.Canceled, and it
// reports no deadline: that moves with each suspension.
func WithTimeout(parent context.Context, d time.Duration) (context.Context, context.CancelFunc) {
	return WithTimeoutCause(parent, d, context.DeadlineExceeded)
}

// WithTimeoutCause is WithTimeout with another cause.
func WithTimeoutCause(parent context.Context, d time.Duration, cause error) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(parent)
	if d <= 0 {
		cancel(cause)
	}
	deadline := Now().Add(d)
	go func() {
		for left := d; left > 0; left = Until(deadline) {
			select {
			case <-time.After(left):
			case <-ctx.Done():
				return
			}
		}
		cancel(cause)
	}()
	return ctx, func() { cancel(nil) }
}
