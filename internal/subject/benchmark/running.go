package benchmark

import (
	"context"
	"errors"
	"time"

	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/subject"
	"github.com/tare/tare/internal/sys/proc"
	"github.com/tare/tare/internal/workspace/gocmd"
)

// A running is a sample that a hooked process takes.
//
// A pause freezes the process tree. Its time is taken out of the benchmark's timer and of the
// timeout, but the benchmark's own clocks go on: its sleeps expire, and a metric that it
// reports from time.Since or from a running timer includes the pause. So a benchmark that
// blocks or has Reported units should not be paused.
type running struct {
	process *Process
	session *session
	request result.Request

	slices *proc.Slicer // nil until the first Advance
	sample *result.Sample
}

// Start runs the set-up that comes before the named benchmark, and holds a sample of it ready.
// The next Start, Seek or Close abandons a sample that is not done.
//
// Where a pause would spoil it, a sample runs to its end at once: without the hook, on Windows,
// and if the request has Length, Fill or Thorough.
func (p *Process) Start(ctx context.Context, name string, request result.Request) (subject.Running, error) {
	if !p.binary.Hooked || request.Length > 0 {
		return subject.Unpausable(func(ctx context.Context) (*result.Sample, error) {
			return p.binary.runPlain(ctx, p.earlier, name, request)
		}), nil
	}
	if err := p.Seek(ctx, name); err != nil {
		return nil, err
	}
	return &running{process: p, session: p.session, request: request}, nil
}

func (r *running) Advance(ctx context.Context, d time.Duration) (done bool, err error) {
	p, s := r.process, r.session
	switch {
	case r.sample != nil:
		return true, nil
	case s != p.session:
		return false, errors.New("the sample was abandoned")
	case s.freezes == nil || r.request.Fill > 0 || r.request.Thorough:
		d = 0
	}
	if r.slices == nil {
		r.slices = proc.NewSlicer(s.timeout, gocmd.Hung(s.timeout))
		s.output.Forget()
		s.run(r.request, d > 0)
	}
	if err := r.slices.Resume(s.logFreeze); err != nil {
		p.Close(ctx)
		return false, err
	}
	limited, sliceEnd, cancel := r.slices.Limit(ctx, d)
	defer cancel()
	e, err := s.nextBefore(limited, sliceEnd)
	switch {
	case errors.Is(err, errSliceOver):
		r.slices.Pause(s.pid)
		return false, nil
	case errors.Is(err, errFinished):
		p.session = nil
		return false, s.output.Died(nil)
	case err != nil:
		p.session = nil
		return false, err
	case e.state == result.Runs:
		r.sample = &e.sample
		r.sample.At, r.sample.Total = r.slices.Began, r.slices.Elapsed()
		if r.request.Thorough {
			r.sample.SetFootprint()
		}
		proc.Freeze(s.pid)
		return true, nil
	}
	p.Close(ctx)
	if e.state == result.Failed || e.state == result.Skipped {
		return false, ended(e.state, e.log)
	}
	return false, &result.Outcome{State: result.Failed, Reason: "it has sub-benchmarks now, and had none when it was listed"}
}

func (r *running) Sample() (*result.Sample, error) {
	if r.sample == nil {
		return nil, errors.New("the sample is not done")
	}
	return r.sample, nil
}
