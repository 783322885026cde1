package httpload

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

// A Sitting is a run whose clock stops between calls of Until, so that several
// can take turns on one machine. It keeps its connections meanwhile.
type Sitting struct {
	plan   *plan
	users  *userPool
	cancel context.CancelFunc
	ctx    context.Context

	schedule *schedule
	recorder *recorder
	turns    []func() (turn, bool) // by worker
	elapsed  time.Duration

	inFlight atomic.Int64
	resting  bool // at a fixed rate, the clock has stopped; the holder of schedule.head guards it
}

// Sit runs the warm-up, and returns a Sitting whose clock is at zero. Options.Begin
// and Progress are not used.
func Sit(ctx context.Context, o Options) (*Sitting, error) { return sit(ctx, o, realWorld()) }

func sit(ctx context.Context, o Options, w world) (*Sitting, error) {
	o.Progress = nil
	p, err := newPlan(o, w)
	if err != nil {
		return nil, err
	}
	s := &Sitting{plan: p, users: &userPool{plan: p}, schedule: &schedule{Options: p.Options, suspended: p.suspended}}
	s.ctx, s.cancel = context.WithCancel(ctx)
	if p.Warmup > 0 {
		p.phase(s.ctx, s.users, true)
	}
	s.recorder = newRecorder(p.Options, p.targets)
	s.schedule.begin(p.newAlarm(s.ctx))
	for worker := range p.Workers {
		s.turns = append(s.turns, s.schedule.turns(s.ctx, worker))
	}
	return s, nil
}

// Until sends load until the clock reads at least t, and no request is in flight.
// At a fixed rate, requests go on falling due until the server has caught up, so
// stopping the clock relieves no queue and cuts no stall short. The first request
// is sent however late it is.
func (s *Sitting) Until(t time.Duration) {
	if s.elapsed >= t {
		return
	}
	s.schedule.set(s.elapsed)
	s.resting = false
	var workers sync.WaitGroup
	for _, own := range s.turns {
		next := s.pacedUntil(t)
		if s.plan.Rate == 0 {
			next = func() (turn, bool) {
				if s.schedule.taken.CompareAndSwap(0, 1) {
					return turn{}, true
				}
				if s.schedule.now() >= t {
					return turn{}, false
				}
				return own()
			}
		}
		workers.Go(func() { s.plan.work(s.ctx, next, s.schedule, s.users, s.recorder) })
	}
	workers.Wait()
	if !s.resting {
		s.elapsed = s.schedule.now()
	}
}

// pacedUntil returns one worker's turns at a fixed rate. They end at the first
// that falls due after t with nothing left to do.
func (s *Sitting) pacedUntil(t time.Duration) func() (turn, bool) {
	clock, sending := s.schedule, false
	return func() (next turn, ok bool) {
		if sending {
			s.inFlight.Add(-1)
		}
		free := clock.now()
		clock.head <- struct{}{}
		defer func() { <-clock.head }()
		number := clock.taken.Load()
		if s.resting || number >= clock.Count || number > 0 && free >= clock.end+min(clock.end/10, time.Second) {
			return next, false
		}
		due := seconds(float64(number) / clock.Rate)
		if wait := due - clock.now(); wait > 0 {
			clock.alarm.sleep(wait)
			if due >= t && s.inFlight.Load() == 0 {
				s.resting, s.elapsed = true, due
				return next, false
			}
		}
		s.inFlight.Add(1)
		next, sending = clock.take()
		next.due, next.free = due, free
		return next, sending && s.ctx.Err() == nil
	}
}

// Close closes the connections, and returns what became of the requests.
func (s *Sitting) Close() *Result {
	r := s.recorder.finish(s.elapsed)
	r.Interrupted = s.ctx.Err() != nil
	if !r.Interrupted {
		r.Unsent = s.schedule.unsent()
	}
	s.schedule.alarm.close()
	s.cancel()
	s.users.close()
	return r
}
