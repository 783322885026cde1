package benchmark

import (
	"context"
	"fmt"
	"io"
	"slices"
	"sync/atomic"
	"time"

	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/subject/recording"
)

// Record runs the named benchmark as r asks, and closes p, which must not have started.
// Unless the binary was built to record, its profiles include set-up.
func (p *Process) Record(ctx context.Context, name string, procs int, r result.Recording) (*result.Sample, error) {
	var listening atomic.Bool
	b := p.binary
	recorded := *b
	recorded.Env = slices.Concat(b.Env, recording.Env(r, false))
	recorded.listener = func(line string) {
		if r.Output != nil && listening.Load() {
			_, _ = io.WriteString(r.Output, line+"\n")
		}
	}
	p.binary = &recorded
	defer p.Close(ctx)

	request := result.Request{N: r.N, Procs: procs, Thorough: true}
	if err := p.warmUp(ctx, name, &request, r); err != nil {
		return nil, err
	}
	listening.Store(true)
	request.Record = r.Kind != ""
	if request.Record && !b.Hooked {
		recorded.Args = append(profileFlags(r), b.Args...)
	}
	sample, err := p.Run(ctx, name, request)
	if err != nil {
		return nil, err
	}
	profiles := recording.Collector{Recording: r}
	if err := profiles.Add(sample.CPU); err != nil {
		return nil, err
	}
	return sample, profiles.Write()
}

// warmUp runs a benchmark at growing counts, as go test does, and completes the
// request for the run that counts.
func (p *Process) warmUp(ctx context.Context, name string, request *result.Request, r result.Recording) error {
	length := r.Length
	if r.Kind == result.HeapProfile && recording.HeapRate(r) < 512 {
		length /= 8 // so fine a profile slows allocation about that much
	}
	trial := *request
	trial.Pause = true
	for trial.N = 1; ; {
		s, err := p.Run(ctx, name, trial)
		if err != nil || r.N > 0 {
			return err
		}
		// Time with the timer stopped counts too, beyond a few times the rest.
		took := max(s.Wall, 1)
		if s.TimerStops > 8 {
			took = max(took, s.Total/4)
		}
		fill := int(min(max(float64(s.N)*float64(length)/float64(took), 1), 1e9))
		request.N, request.Expect = fill, s.Wall/time.Duration(s.N)*time.Duration(fill)
		// A first run may be slow for reasons that do not last.
		if fill <= s.N || took >= length/8 && s.N > 1 {
			return nil
		}
		trial.N = min(max(fill/5, 2*s.N), 100*s.N, fill)
	}
}

// profileFlags returns the flags that make any test binary write what r asks for.
func profileFlags(r result.Recording) []string {
	switch r.Kind {
	case result.Trace:
		return []string{"-test.trace=" + r.Path}
	case result.HeapProfile:
		return []string{"-test.memprofile=" + r.Path, fmt.Sprint("-test.memprofilerate=", recording.HeapRate(r))}
	}
	return []string{fmt.Sprintf("-test.%sprofile=%s", r.Kind, r.Path)}
}
