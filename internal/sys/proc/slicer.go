package proc

import (
	"context"
	"slices"
	"time"

	"github.com/tare/tare/internal/sys/awake"
	"github.com/tare/tare/internal/sys/procfs"
)

// An Interval is a stretch of time, in a form that processes can exchange.
type Interval struct {
	UnixNano int64 // when it began
	Length   time.Duration
}

// A Slicer runs a program a slice at a time, and keeps the pauses out of its elapsed time and its timeout.
type Slicer struct {
	Began time.Time

	timeout  time.Duration // zero for none
	cause    error
	spent    time.Duration // of the timeout
	resumed  time.Time     // on the awake clock
	pausedAt time.Time     // zero while the program runs
	paused   time.Duration

	family procfs.Family
	frozen []int // of its descendants
}

// NewSlicer returns a Slicer for work that begins now, and that ends with the given cause if it
// runs for longer than the timeout. A timeout of zero never comes.
func NewSlicer(timeout time.Duration, cause error) *Slicer {
	return &Slicer{Began: time.Now(), timeout: timeout, cause: cause, family: procfs.Family{Root: procfs.Root()}}
}

// Limit begins a slice of length d. The context ends with what is left of the timeout, and the
// channel delivers at the end of the slice, or never if d is zero.
func (s *Slicer) Limit(ctx context.Context, d time.Duration) (context.Context, <-chan time.Time, context.CancelFunc) {
	var end <-chan time.Time
	if d > 0 {
		end = time.After(d)
	}
	s.resumed = awake.Now()
	if s.timeout == 0 {
		return ctx, end, func() {}
	}
	ctx, cancel := awake.WithTimeoutCause(ctx, s.timeout-s.spent, s.cause)
	return ctx, end, cancel
}

// Pause freezes the program with the given id, as Freeze does. On Linux it also freezes
// descendants that have left the process group, and waits until no thread of any is running.
func (s *Slicer) Pause(pid int) {
	Freeze(pid)
	s.spent += awake.Since(s.resumed)
	s.pausedAt = awaitStop(pid)
	s.family.PID, s.frozen = pid, nil
	// One that was still running may have started another. All processes descend from 1.
	for more := pid > 1; more; {
		more = false
		for _, p := range s.family.Descendants() {
			if !slices.Contains(s.frozen, p.PID) {
				freezeOne(p.PID)
				awaitStop(p.PID)
				s.frozen = append(s.frozen, p.PID)
				more = true
			}
		}
	}
}

// Resume ends the pause, if there is one. It first gives the pause to note, and if that fails
// the program stays frozen.
func (s *Slicer) Resume(note func(Interval) error) error {
	if s.pausedAt.IsZero() {
		return nil
	}
	pause := Interval{s.pausedAt.UnixNano(), time.Since(s.pausedAt)}
	if err := note(pause); err != nil {
		return err
	}
	s.paused += pause.Length
	s.pausedAt = time.Time{}
	Thaw(s.family.PID)
	for _, pid := range s.frozen {
		thawOne(pid)
	}
	return nil
}

// Elapsed returns the time since Began, less the pauses that have ended.
func (s *Slicer) Elapsed() time.Duration { return time.Since(s.Began) - s.paused }
