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
	taken atomic.Int64

	suspended       func() time.Duration // as in world
	suspendedBefore time.Duration

	// At a fixed rate, only the worker whose turn is next waits for the alarm. It
	// holds the one place in head, and the others wait for that.
	alarm alarm
	head  chan struct{}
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

// set makes the clock read t.
func (s *schedule) set(t time.Duration) {
	s.start, s.suspendedBefore = time.Now().Add(-t), s.suspended()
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

// turns returns the function that one worker calls to wait for each of its turns,
// without a fixed rate. That reports false when there are no more.
func (s *schedule) turns(ctx context.Context, worker int) func() (turn, bool) {
	if s.Think > 0 || s.WorkerRate > 0 {
		return s.rested(ctx, worker)
	}
	return func() (turn, bool) {
		if ctx.Err() != nil || s.now() >= s.end {
			return turn{}, false
		}
		return s.take()
	}
}

func (s *schedule) take() (turn, bool) {
	number := s.taken.Add(1) - 1
	return turn{number: number}, number < s.Count
}

// rested returns the turns of a worker that rests between requests. Workers with
// a rate of their own start one after another, and do not make up for lost time.
func (s *schedule) rested(ctx context.Context, worker int) func() (turn, bool) {
	var gap, think time.Duration
	if s.WorkerRate > 0 {
		gap = seconds(1 / s.WorkerRate)
	}
	next := gap / time.Duration(s.Workers) * time.Duration(worker)
	return func() (turn, bool) {
		now := s.now()
		next, think = max(next, now+think), s.Think
		if next >= s.end {
			return turn{}, false
		}
		t, ok := s.take()
		if ok {
			timer{ctx}.sleep(next - now)
		}
		next += gap
		return t, ok && ctx.Err() == nil
	}
}

// An alarm puts one goroutine at a time to sleep, or until its context ends.
type alarm interface {
	sleep(time.Duration)
	close()
}

// A timer is the alarm that every system has.
type timer struct{ ctx context.Context }

func (t timer) sleep(d time.Duration) {
	select {
	case <-time.After(d):
	case <-t.ctx.Done():
	}
}

func (timer) close() {}
