package httpload

import (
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
	s.sendAll(false)
	strain := readStrain().since(before)
	r := s.Close()
	r.strain = strain
	r.Warnings = r.doubts(o.HTTP2)
	return r, nil
}

// sendAll runs the warm-up or the recorded part in one go, until its last reply is in.
func (s *Sitting) sendAll(warming bool) {
	s.schedule.set(0)
	var workers sync.WaitGroup
	for _, next := range s.turns {
		if s.plan.Rate > 0 {
			next = s.pacedUntil(forever)
		}
		workers.Go(func() { s.work(next) })
	}
	ended := make(chan time.Duration)
	go func() {
		workers.Wait()
		ended <- s.schedule.now()
	}()
	var ticks <-chan time.Time
	if s.plan.Progress != nil {
		ticks = time.Tick(progressEvery)
	}
	for {
		select {
		case <-ticks:
			s.plan.Progress(s.recorder.progress(warming, s.schedule.now()))
		case s.elapsed = <-ended:
			return
		}
	}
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
