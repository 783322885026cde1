package proc

import (
	"time"

	"github.com/tare/tare/internal/sys/awake"
	"github.com/tare/tare/internal/sys/procfs"
)

// A Slicer runs a program a slice at a time, and keeps the pauses out of its elapsed time.
type Slicer struct {
	Began time.Time

	pid      int
	threads  []int     // as they were at the start
	pausedAt time.Time // zero while the program runs
	paused   time.Duration

	resumed time.Time     // on the awake clock
	spent   time.Duration // before that
}

// NewSlicer returns a Slicer for work that the program with the given id begins now.
func NewSlicer(pid int) *Slicer {
	threads := procfs.Threads(procfs.Root(), pid)
	return &Slicer{Began: time.Now(), pid: pid, threads: threads, resumed: awake.Now()}
}

// longestDoze is how late the end of the work may be noticed.
const longestDoze = 5 * time.Millisecond

// Doze waits until end, or until ready reports that a program needs attention. It reports whether end came first.
func Doze(end time.Time, ready func() bool) (over bool) {
	for !ready() {
		left := time.Until(end)
		if left <= 0 {
			return true
		}
		doze(min(left, longestDoze))
	}
	return false
}

// Pause freezes the program, as Freeze does.
func (s *Slicer) Pause() {
	s.pausedAt = time.Now()
	hastenStop(s.pid, s.threads)
	Freeze(s.pid)
	s.spent += awake.Since(s.resumed)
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
	s.pausedAt, s.resumed = time.Time{}, awake.Now()
	Thaw(s.pid)
	return nil
}

// Spent returns for how long the program ran before its last pause, while tare was awake.
func (s *Slicer) Spent() time.Duration { return s.spent }

// Elapsed returns the time since Began, less the pauses that have ended.
func (s *Slicer) Elapsed() time.Duration { return time.Since(s.Began) - s.paused }
