package proc

import (
	"cmp"
	"context"
	"time"

	"github.com/tare/tare/internal/sys/awake"
)

// A Slicer runs a program a slice at a time, and keeps the pauses out of its elapsed time and its timeout.
type Slicer struct {
	Began time.Time

	timeout  time.Duration
	cause    error
	spent    time.Duration // of the timeout
	resumed  time.Time     // on the awake clock
	pausedAt time.Time     // zero while the program runs
	paused   time.Duration
	pid      int
}

// NewSlicer returns a Slicer for work that begins now, and that ends with the given cause if it
// runs for longer than the timeout. A timeout of zero never comes.
func NewSlicer(timeout time.Duration, cause error) *Slicer {
	return &Slicer{Began: time.Now(), timeout: cmp.Or(timeout, awake.Never), cause: cause}
}

// Limit begins a slice of length d. The context ends with what is left of the timeout, and the
// channel delivers at the end of the slice, or never if d is zero.
func (s *Slicer) Limit(ctx context.Context, d time.Duration) (context.Context, <-chan time.Time, context.CancelFunc) {
	var end <-chan time.Time
	if d > 0 {
		end = time.After(d)
	}
	s.resumed = awake.Now()
	ctx, cancel := awake.WithTimeoutCause(ctx, s.timeout-s.spent, s.cause)
	return ctx, end, cancel
}

// Pause freezes the program with the given id, as Freeze does. On Linux it waits until none of its threads is running.
func (s *Slicer) Pause(pid int) {
	Freeze(pid)
	s.spent += awake.Since(s.resumed)
	s.pid, s.pausedAt = pid, awaitStop(pid)
}

// Resume ends the pause, if there is one. It first gives note the pause's start and length, and
// if that fails the program stays frozen.
func (s *Slicer) Resume(note func(time.Time, time.Duration) error) error {
	if s.pausedAt.IsZero() {
		return nil
	}
	length := time.Since(s.pausedAt)
	if err := note(s.pausedAt, length); err != nil {
		return err
	}
	s.paused += length
	s.pausedAt = time.Time{}
	Thaw(s.pid)
	return nil
}

// Elapsed returns the time since Began, less the pauses that have ended.
func (s *Slicer) Elapsed() time.Duration { return time.Since(s.Began) - s.paused }
