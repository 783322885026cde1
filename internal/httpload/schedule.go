package httpload

import (
	"cmp"
	"context"
	"math"
	"sync/atomic"
	"time"
)

// A schedule tells workers when to send, and when to stop. Its times count from
// its start, and leave out any suspension of tare.
type schedule struct {
	Options
	start time.Time
	end   time.Duration
	pause time.Duration // when the workers are to stop for now
	taken atomic.Int64

	suspended       func() time.Duration // as in world
	suspendedBefore time.Duration

	// At a fixed rate, only the worker whose turn is next waits for the alarm. It
	// holds the one place in head, and the others wait for that.
	alarm    alarm
	head     chan struct{}
	inFlight atomic.Int64
	pausedAt time.Duration // the turn that was left for after the pause, if any; head guards it
}

// A turn is leave to send one request.
type turn struct {
	number    int64
	due, free time.Duration // at a fixed rate: when it should go, and when its worker was ready
}

// newSchedule returns one whose clock has yet to be set.
func newSchedule(o Options, a alarm, suspended func() time.Duration) *schedule {
	s := &schedule{Options: o, suspended: suspended, alarm: a, head: make(chan struct{}, 1)}
	s.Count, s.end = cmp.Or(s.Count, math.MaxInt64), min(cmp.Or(s.Duration, forever), forever)
	if due := math.Ceil(s.Rate * s.Duration.Seconds() * (1 - 1e-15)); due > 0 && due < float64(s.Count) {
		s.Count = int64(due)
	}
	return s
}

// resume makes the clock read now, and lets the workers go on until pause.
func (s *schedule) resume(now, pause time.Duration) {
	s.start, s.suspendedBefore = time.Now().Add(-now), s.suspended()
	s.pause, s.pausedAt = pause, 0
}

func (s *schedule) now() time.Duration {
	for {
		suspended := s.suspended()
		if t := s.at(time.Now(), suspended); s.suspended() == suspended {
			return t
		}
	}
}

// at returns what the clock read at a moment, by which tare had been suspended for so long.
func (s *schedule) at(moment time.Time, suspended time.Duration) time.Duration {
	return moment.Sub(s.start) - (suspended - s.suspendedBefore)
}

// turns returns the function that one worker calls to wait for each of its turns. That reports
// false at the pause and at the end. The first request of all is sent however late it is.
func (s *schedule) turns(ctx context.Context, worker int) func() (turn, bool) {
	if s.Rate > 0 {
		return s.paced(ctx)
	}
	return s.looping(ctx, worker)
}

func (s *schedule) take() (turn, bool) {
	number := s.taken.Add(1) - 1
	return turn{number: number}, number < s.Count
}

// paced returns a worker's turns at a fixed rate. They pause at the first that
// falls due with nothing left to do. Those that are late at the end of the run
// get a little longer, so that a last hiccup is measured, not dropped.
func (s *schedule) paced(ctx context.Context) func() (turn, bool) {
	sending := false
	return func() (next turn, ok bool) {
		if sending {
			s.inFlight.Add(-1)
			sending = false
		}
		free := s.now()
		s.head <- struct{}{}
		defer func() { <-s.head }()
		number := s.taken.Load()
		if s.pausedAt > 0 || number >= s.Count || number > 0 && free >= s.end+min(s.end/10, time.Second) {
			return next, false
		}
		due := seconds(float64(number) / s.Rate)
		if wait := due - s.now(); wait > 0 {
			s.alarm(wait)
			if due >= s.pause && s.inFlight.Load() == 0 {
				s.pausedAt = due
				return next, false
			}
		}
		s.inFlight.Add(1)
		next, sending = s.take()
		next.due, next.free = due, free
		return next, sending && ctx.Err() == nil
	}
}

// looping returns the turns of a worker that waits for each reply, and perhaps rests after it.
// Workers with a rate of their own start one after another, and do not make up for lost time.
func (s *schedule) looping(ctx context.Context, worker int) func() (turn, bool) {
	var gap, think time.Duration
	if s.WorkerRate > 0 {
		gap = seconds(1 / s.WorkerRate)
	}
	rest := newAlarm(ctx)
	next := gap / time.Duration(s.Workers) * time.Duration(worker)
	return func() (turn, bool) {
		var now time.Duration
		if s.taken.Load() > 0 {
			now = s.now()
		}
		if now >= s.pause {
			return turn{}, false
		}
		next, think = max(next, now+think), s.Think
		if next >= s.end {
			return turn{}, false
		}
		t, ok := s.take()
		if ok && next > now {
			rest(next - now)
		}
		next += gap
		return t, ok && ctx.Err() == nil
	}
}

// An alarm puts one goroutine at a time to sleep, or until its context ends.
type alarm func(time.Duration)

// newAlarm returns the alarm that every system has.
func newAlarm(ctx context.Context) alarm {
	return func(d time.Duration) {
		select {
		case <-time.After(d):
		case <-ctx.Done():
		}
	}
}
