package httpload

import (
	"cmp"
	"context"
	"sync"
	"time"
)

const progressEvery = 250 * time.Millisecond

// Run sends the load. It returns an error only for bad options, before anything
// is sent. If ctx ends, it abandons the requests in flight and returns what it knows.
func Run(ctx context.Context, o Options) (*Result, error) { return run(ctx, o, realWorld()) }

func run(ctx context.Context, o Options, w world) (*Result, error) {
	s, err := sit(ctx, o, w)
	if err != nil {
		return nil, err
	}
	before := readStrain()
	s.Until(forever)
	strain := readStrain().since(before)
	r := s.Close()
	r.strain = strain
	r.Warnings = r.doubts(o.HTTP2)
	return r, nil
}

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
	turns    []func() (turn, bool) // by worker
	warming  bool
	elapsed  time.Duration
}

// Sit runs the warm-up, and returns a Sitting whose clock is at zero.
func Sit(ctx context.Context, o Options) (*Sitting, error) { return sit(ctx, o, realWorld()) }

func sit(ctx context.Context, o Options, w world) (*Sitting, error) {
	p, err := newPlan(o, w)
	if err != nil {
		return nil, err
	}
	s := &Sitting{plan: p, warming: p.Warmup > 0}
	s.ctx, s.cancel = context.WithCancel(ctx)
	if s.warming {
		warmup := p.Options
		warmup.Count, warmup.Duration, warmup.Each = 0, p.Warmup, nil
		s.begin(warmup)
		s.Until(forever)
		s.warmup, s.warming = s.recorder.result.Requests, false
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
// stopping the clock relieves no queue and cuts no stall short.
func (s *Sitting) Until(t time.Duration) {
	if s.elapsed >= t {
		return
	}
	s.schedule.resume(s.elapsed, t)
	var workers sync.WaitGroup
	for _, next := range s.turns {
		workers.Go(func() { s.work(next) })
	}
	ended := make(chan time.Duration)
	go func() {
		workers.Wait()
		ended <- cmp.Or(s.schedule.pausedAt, s.schedule.now())
	}()
	var ticks <-chan time.Time
	if s.plan.Progress != nil {
		ticks = time.Tick(progressEvery)
	}
	for {
		select {
		case <-ticks:
			s.plan.Progress(s.recorder.progress(s.warming, s.schedule.now()))
		case s.elapsed = <-ended:
			return
		}
	}
}

// Close closes the connections, and returns what became of the requests.
func (s *Sitting) Close() *Result {
	r := s.recorder.finish(s.elapsed)
	r.Warmup, r.Interrupted = s.warmup, s.ctx.Err() != nil
	if !r.Interrupted && s.plan.Rate > 0 {
		r.Unsent = max(s.schedule.Count-s.schedule.taken.Load(), 0)
	}
	s.cancel() // this frees the alarms, and ends any dial that a transport went on with after its request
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

// work is one worker's loop.
func (s *Sitting) work(next func() (turn, bool)) {
	p := s.plan
	var u *user
	for turn, ok := next(); ok; turn, ok = next() {
		if u == nil {
			u = s.takeUser()
		}
		x := Exchange{Request: p.mix.choice(turn.number)}
		suspended, start := p.suspended(), time.Now()
		u.send(s.ctx, p.targets[x.Request], start, &x)
		x.Start = s.schedule.at(start, suspended)
		if p.Rate > 0 {
			x.Wait = max(x.Start-turn.due, 0)
			x.lag = max(x.Start-max(turn.due, turn.free), 0)
			s.putUser(u)
			u = nil
		}
		if x.Cause.Kind != "" && s.ctx.Err() != nil {
			break
		}
		if p.suspended() != suspended {
			s.recorder.discard()
			continue
		}
		s.recorder.add(&x)
	}
	if u != nil {
		s.putUser(u)
	}
}

// takeUser returns the latest that fell idle, so that a low rate keeps a few
// connections warm and opens no more.
func (s *Sitting) takeUser() *user {
	s.mu.Lock()
	defer s.mu.Unlock()
	last := len(s.idle) - 1
	if last < 0 {
		return newUser(s.plan)
	}
	u := s.idle[last]
	s.idle = s.idle[:last]
	return u
}

func (s *Sitting) putUser(u *user) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.idle = append(s.idle, u)
}
