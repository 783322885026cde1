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
	p, err := newPlan(o, w)
	if err != nil {
		return nil, err
	}
	users := &userPool{plan: p}
	defer users.close()
	// This also ends any dial that a transport went on with after its request.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	var warm int64
	if p.Warmup > 0 {
		warm = p.phase(ctx, users, true).Requests
	}
	if p.Begin != nil && ctx.Err() == nil {
		p.Begin()
	}
	before := readStrain()
	r := p.phase(ctx, users, false)
	r.Warmup = warm
	r.strain = readStrain().since(before)
	r.Warnings = r.doubts(p.HTTP2)
	return r, nil
}

// phase runs the warm-up or the recorded part, until its last reply is in.
func (p *plan) phase(ctx context.Context, users *userPool, warming bool) *Result {
	s := &schedule{Options: p.Options, suspended: p.suspended}
	if warming {
		s.Count, s.Duration, s.Each = 0, p.Warmup, nil
	}
	rec := newRecorder(s.Options, p.targets)
	s.begin(p.newAlarm(ctx))
	defer s.alarm.close()

	var workers sync.WaitGroup
	for worker := range p.Workers {
		workers.Go(func() { p.work(ctx, s.turns(ctx, worker), s, users, rec) })
	}
	stop := every(progressEvery, p.Progress != nil, func() { p.Progress(rec.progress(warming, s.now())) })
	workers.Wait()
	elapsed := s.now()
	stop()

	r := rec.finish(elapsed)
	r.Interrupted = ctx.Err() != nil
	if !r.Interrupted {
		r.Unsent = s.unsent()
	}
	return r
}

// work is one worker's loop.
func (p *plan) work(ctx context.Context, next func() (turn, bool), s *schedule, users *userPool, rec *recorder) {
	var u *user
	for turn, ok := next(); ok; turn, ok = next() {
		if u == nil {
			u = users.take()
		}
		x := Exchange{Request: p.mix.choice(turn.number)}
		suspended, start := p.suspended(), time.Now()
		u.send(ctx, p.targets[x.Request], start, &x)
		x.Start = s.at(start, suspended)
		if p.Rate > 0 {
			x.Wait = max(x.Start-turn.due, 0)
			x.lag = max(x.Start-max(turn.due, turn.free), 0)
			users.put(u)
			u = nil
		}
		if x.Cause.Kind != "" && ctx.Err() != nil {
			break
		}
		if p.suspended() != suspended {
			rec.discard()
			continue
		}
		rec.add(&x)
	}
	if u != nil {
		users.put(u)
	}
}

// every calls f at intervals, if wanted, until stop returns.
func every(interval time.Duration, wanted bool, f func()) (stop func()) {
	if !wanted {
		return func() {}
	}
	done := make(chan struct{})
	go func() {
		for ticks := time.Tick(interval); ; {
			select {
			case <-ticks:
				f()
			case <-done:
				return
			}
		}
	}()
	return func() { done <- struct{}{} }
}

// A userPool holds the users that are not sending. It hands out the latest first,
// so that a low rate keeps a few connections warm and opens no more.
type userPool struct {
	plan *plan
	mu   sync.Mutex
	idle []*user
}

func (c *userPool) take() *user {
	c.mu.Lock()
	defer c.mu.Unlock()
	last := len(c.idle) - 1
	if last < 0 {
		return newUser(c.plan)
	}
	u := c.idle[last]
	c.idle = c.idle[:last]
	return u
}

func (c *userPool) put(u *user) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.idle = append(c.idle, u)
}

func (c *userPool) close() {
	for _, u := range c.idle {
		for i := range u.conns {
			u.conns[i].Close()
		}
	}
	for _, t := range c.plan.transports {
		t.CloseIdleConnections()
	}
}
