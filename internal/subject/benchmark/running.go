package benchmark

import (
	"context"
	"errors"
	"time"

	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/sys/proc"
	"github.com/tare/tare/internal/workspace/gocmd"
)

// A Running is a sample that has been started.
//
// A pause freezes the process tree. Its time is taken out of the benchmark's timer and of the
// timeout, but the benchmark's own clocks go on: its sleeps expire, and a metric that it
// reports from time.Since or from a running timer includes the pause. So a benchmark that
// blocks or has Reported units should not be paused.
type Running struct {
	process *Process
	name    string
	request result.Request

	session *session     // nil if the sample takes a process of its own
	slices  *proc.Slicer // nil until the first Advance
	sample  *result.Sample
}

// Start runs the set-up that comes before the named benchmark, and holds a sample of it ready.
// The next Start, Seek or Close abandons a sample that is not done.
func (p *Process) Start(ctx context.Context, name string, request result.Request) (*Running, error) {
	r := &Running{process: p, name: name, request: request}
	if !p.binary.Hooked || request.Length > 0 {
		return r, nil
	}
	if err := p.Seek(ctx, name); err != nil {
		return nil, err
	}
	r.session = p.session
	return r, nil
}

// Advance lets the sample run for about d more, or to its end if d is zero, and leaves it paused.
// It also runs to its end if a pause would spoil it: without the hook, on Windows, and if the
// request has Length, Fill or Thorough. After an error the sample is over.
func (r *Running) Advance(ctx context.Context, d time.Duration) (done bool, err error) {
	p, s := r.process, r.session
	switch {
	case r.sample != nil:
		return true, nil
	case s == nil:
		r.sample, err = p.binary.runPlain(ctx, p.earlier, r.name, r.request)
		return err == nil, err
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

// Sample returns the result once Advance has reported done.
func (r *Running) Sample() (*result.Sample, error) {
	if r.sample == nil {
		return nil, errors.New("the sample is not done")
	}
	return r.sample, nil
}
