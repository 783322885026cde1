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
	cancel context.CancelFunc
	ctx    context.Context
	warmup int64 // the requests that it sent

	mu   sync.Mutex
	idle []*user // those that are not sending

	schedule *schedule
	recorder *recorder
	turns    []func() (turn, bool) // by worker; not used at a fixed rate
	elapsed  time.Duration

	inFlight atomic.Int64
	resting  bool // at a fixed rate, the clock has stopped; the holder of schedule.head guards it
}

// Sit runs the warm-up, and returns a Sitting whose clock is at zero. Options.Progress
// hears only of the warm-up.
func Sit(ctx context.Context, o Options) (*Sitting, error) { return sit(ctx, o, realWorld()) }

func sit(ctx context.Context, o Options, w world) (*Sitting, error) {
	p, err := newPlan(o, w)
	if err != nil {
		return nil, err
	}
	s := &Sitting{plan: p}
	s.ctx, s.cancel = context.WithCancel(ctx)
	if p.Warmup > 0 {
		warmup := p.Options
		warmup.Count, warmup.Duration, warmup.Each = 0, p.Warmup, nil
		s.begin(warmup)
		s.sendAll(true)
		s.schedule.alarm.close()
		s.warmup = s.recorder.result.Requests
	}
	s.begin(p.Options)
	return s, nil
}

// begin starts a new schedule and a new record.
func (s *Sitting) begin(o Options) {
	s.recorder = newRecorder(o, s.plan.targets)
	s.schedule = newSchedule(o, s.plan.newAlarm(s.ctx), s.plan.suspended)
	s.turns, s.elapsed = nil, 0
	for worker := range o.Workers {
		s.turns = append(s.turns, s.schedule.turns(s.ctx, worker))
	}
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
		workers.Go(func() { s.work(next) })
	}
	workers.Wait()
	if !s.resting {
		s.elapsed = s.schedule.now()
	}
}

// pacedUntil returns one worker's turns at a fixed rate. They end at the first
// that falls due after t with nothing left to do. Those that are late at the end
// of the run get a little longer, so that a last hiccup is measured, not dropped.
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
	r.Warmup, r.Interrupted = s.warmup, s.ctx.Err() != nil
	if !r.Interrupted && s.plan.Rate > 0 {
		r.Unsent = max(s.schedule.Count-s.schedule.taken.Load(), 0)
	}
	s.schedule.alarm.close()
	s.cancel() // this also ends any dial that a transport went on with after its request
	for _, u := range s.idle {
		for i := range u.conns {
			u.conns[i].Close()
		}
	}
	for _, t := range s.plan.transports {
		t.CloseIdleConnections()
	}
	return r
}
