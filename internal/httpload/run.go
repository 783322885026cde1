package httpload

import (
	"context"
	"iter"
	"time"

	"github.com/tare/tare/internal/schedule"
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
	s.Until(schedule.Forever)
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

	users    schedule.Users[*user]
	schedule *schedule.Schedule
	recorder *recorder
	warming  bool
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
	s.users.New, s.users.ByTurn = func(int) *user { return newUser(p) }, p.Rate > 0
	if s.warming {
		warmup := p.Options
		warmup.Count, warmup.Duration, warmup.Each = 0, p.Warmup, nil
		s.begin(warmup)
		s.Until(schedule.Forever)
		s.warmup, s.warming = s.recorder.result.Requests, false
	}
	s.begin(p.Options)
	return s, nil
}

// begin starts a new schedule and a new record.
func (s *Sitting) begin(o Options) {
	s.recorder = newRecorder(o, s.plan.targets)
	pace := schedule.Options{Workers: o.Workers, Rate: o.Rate, Think: o.Think, WorkerRate: o.WorkerRate, Count: o.Count, Duration: o.Duration}
	s.schedule = schedule.New(s.ctx, pace, s.plan.Clock)
}

// Until sends load until the clock reads at least t, and no request is in flight.
func (s *Sitting) Until(t time.Duration) {
	stopped := s.schedule.Until(t, func(turns iter.Seq[schedule.Turn]) { s.users.Serve(turns, s.send) })
	var ticks <-chan time.Time
	if s.plan.Progress != nil {
		ticks = time.Tick(progressEvery)
	}
	for {
		select {
		case <-ticks:
			s.plan.Progress(s.recorder.progress(s.warming, s.schedule.Now()))
		case <-stopped:
			return
		}
	}
}

// Close closes the connections, and returns what became of the requests.
func (s *Sitting) Close() *Result {
	r := s.recorder.finish(s.schedule.Elapsed())
	r.Warmup, r.Interrupted = s.warmup, s.ctx.Err() != nil
	if !r.Interrupted {
		r.Unsent = s.schedule.Unsent()
	}
	s.cancel() // this frees the alarms, and ends any dial that a transport went on with after its request
	for _, u := range s.users.All() {
		for i := range u.conns {
			u.conns[i].Close()
		}
	}
	for _, t := range s.plan.transports {
		t.CloseIdleConnections()
	}
	return r
}

// send has a user send the request of a turn, and reports whether the load goes on.
func (s *Sitting) send(u *user, turn schedule.Turn) bool {
	p := s.plan
	x := Exchange{Request: p.mix.choice(turn.Number)}
	suspended, start := p.Suspended(), p.Now()
	u.send(s.ctx, p.targets[x.Request], start, &x)
	x.Start = s.schedule.At(start, suspended)
	if p.Rate > 0 {
		x.Wait = max(x.Start-turn.Due, 0)
		x.lag = max(x.Start-max(turn.Due, turn.Free), 0)
	}
	switch {
	case x.Cause.Kind != "" && s.ctx.Err() != nil:
		return false
	case p.Suspended() != suspended:
		s.recorder.discard()
	default:
		s.recorder.add(&x)
	}
	return true
}
