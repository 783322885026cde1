package macro

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tare/tare/internal/experiment/macro/load"

	"github.com/tare/tare/internal/measure"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/subject/service"
	"github.com/tare/tare/internal/workspace"
)

// A Recorder profiles the services of a scenario in Go, each time in a fresh start.
type Recorder struct{ trial *trial }

// NewRecorder rehearses a scenario, which sets its benchmark's outcomes, and leaves its shared servers running until Close.
func NewRecorder(ctx context.Context, w *workspace.Workspace, c Coded) (*Recorder, error) {
	t := newCodedJob(w, measure.Settings{}).newCodedTrial(c)
	t.aligned = true
	r := &Recorder{t}
	if err := t.startShared(ctx); err != nil {
		r.Close()
		return nil, t.scrubError(ctx, fmt.Errorf("scenario %s: %w", c.Benchmark.Name, err))
	}
	for side := range t.bench.Outcomes {
		t.scrubOutcome(&t.bench.Outcomes[side])
	}
	return r, nil
}

// Services returns the packages that can be recorded. There are none if no side runs.
func (r *Recorder) Services() []*workspace.Suite { return r.trial.suites }

// Close stops what is running.
func (r *Recorder) Close() {
	if r.trial.shared != nil {
		r.trial.shared.Stop()
	}
	r.trial.close()
}

// Record loads one side in a layout, and writes a profile of the service that was built as p. An operation
// of the sample is one of the load. If the side fails, the error is a *result.Outcome.
func (r *Recorder) Record(p *workspace.Part, layout int, recording result.Recording) (*result.Sample, error) {
	t := r.trial
	sample, err := t.recordStart(p, layout, recording)
	if outcome, ok := errors.AsType[*result.Outcome](err); ok {
		t.scrubOutcome(outcome)
		return nil, outcome
	}
	return sample, t.scrubError(t.shared.Alive, err)
}

func (j *job) scrubOutcome(o *result.Outcome) {
	o.Reason, o.Output = j.runtime.Scrub(o.Reason), j.runtime.Scrub(o.Output)
}

func (t *trial) recordStart(p *workspace.Part, layout int, r result.Recording) (*result.Sample, error) {
	in, err := t.start(slices.Index(t.workspace.Sides, p.Side), layout)
	if err != nil {
		return nil, err
	}
	defer in.Stop()
	at := slices.IndexFunc(in.services, func(m measured) bool { return m.part == p })
	if at < 0 {
		return nil, &result.Outcome{State: result.Failed, Reason: "it did not start " + p.Package.ImportPath + " this time"}
	}
	s := load.Stretch{Warmup: t.warmup, Length: r.Length, Count: int64(r.N)}
	if r.N > 0 {
		s.Length = service.CommandTimeout
	}
	sent, err := in.profile(in.services[at], r, s)
	return sent.Sample, in.blame(err, underLoad)
}
