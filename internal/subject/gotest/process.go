package gotest

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/benchname"
	"github.com/tare/tare/internal/sys/proc"
)

// A Process takes samples from some benchmarks of a binary.
//
// With a hooked binary, one operating-system process serves them all, so their
// common set-up runs once. It starts when first needed, and again after a crash, when
// asked for a benchmark that it has passed, and when asked for one that uses b.Loop
// and has returned. Between samples it is frozen, so that its background work cannot
// slow another side.
//
// An error that is the benchmark's own doing is a *result.Outcome.
type Process struct {
	binary    *Binary
	functions []string
	primers   map[string]bool
	earlier   []Leaf
	session   *session // nil when none is running
}

// Process returns a Process for the named benchmarks. The caller must Close it.
// On its way to one it passes over all others, except that it runs each of the
// primers that is a sibling once, for what it may leave behind.
func (b *Binary) Process(names []string, primers map[string]bool) *Process {
	p := &Process{binary: b, primers: primers}
	for _, name := range names {
		p.functions = append(p.functions, benchname.Quote(benchname.Function(name)))
	}
	p.functions = slices.Compact(p.functions)
	return p
}

// ProcessAfter returns a Process for one benchmark, on the way to which it runs each
// of the earlier ones once, for its N iterations.
func (b *Binary) ProcessAfter(earlier []Leaf, name string) *Process {
	var names []string
	for _, leaf := range earlier {
		names = append(names, leaf.Name)
	}
	p := b.Process(append(names, name), nil)
	p.earlier = earlier
	return p
}

// Seek runs whatever set-up comes before the named benchmark.
func (p *Process) Seek(ctx context.Context, name string) error {
	if !p.binary.Hooked {
		return nil
	}
	if p.session != nil && p.session.at == name {
		if !p.session.spent {
			return nil
		}
		p.Close(ctx)
	}
	if p.session != nil {
		if err := p.advance(ctx, name); err == nil || ctx.Err() != nil {
			return err
		}
		// The benchmark lay behind us, or what went wrong was left over from
		// an earlier one. Only a fresh process can tell.
	}
	var err error
	p.session, err = startSession(p.binary, &tail{each: p.binary.listener}, "-test.bench="+strings.Join(p.functions, "|"))
	if err != nil {
		return err
	}
	return p.advance(ctx, name)
}

// iterationsBefore returns how many iterations of a benchmark must be run on the way to the named one.
func (p *Process) iterationsBefore(benchmark, name string) int {
	for _, leaf := range p.earlier {
		if leaf.Name == benchmark {
			return leaf.N
		}
		if strings.HasPrefix(leaf.Name, benchmark+"/") {
			return 1
		}
	}
	if strings.HasPrefix(name, benchmark+"/") || p.primers[benchmark] && benchname.Parent(benchmark) == benchname.Parent(name) {
		return 1
	}
	return 0
}

// advance walks the tree of benchmarks until the named one awaits a command.
// After an error there is no session.
func (p *Process) advance(ctx context.Context, name string) error {
	s := p.session
	var blocked error // why a parent did not lead to it
	for s.at != name {
		if n := p.iterationsBefore(s.at, name); s.at != "" && !s.ran && n > 0 {
			s.run(result.Request{N: n})
		} else {
			s.leave()
		}
		e, err := s.next(ctx)
		if err != nil {
			p.session = nil
			switch {
			case blocked != nil && ctx.Err() == nil:
				return blocked
			case errors.Is(err, errFinished):
				return s.output.died(nil)
			}
			return err
		}
		if (e.state == result.Failed || e.state == result.Skipped) && strings.HasPrefix(name, e.name+"/") {
			blocked = ended(e.state, e.log)
		}
	}
	proc.Freeze(s.pid)
	return nil
}

// Run takes one sample.
func (p *Process) Run(ctx context.Context, name string, request result.Request) (*result.Sample, error) {
	if !p.binary.Hooked || request.Length > 0 {
		return p.binary.runPlain(ctx, p.earlier, name, request)
	}
	if err := p.Seek(ctx, name); err != nil {
		return nil, err
	}
	s, start := p.session, time.Now()
	s.output.forget()
	s.run(request)
	e, err := s.next(ctx)
	switch {
	case errors.Is(err, errFinished):
		p.session = nil
		return nil, s.output.died(nil)
	case err != nil:
		p.session = nil
		return nil, err
	case e.state == result.Runs:
		e.sample.At, e.sample.Total = start, time.Since(start)
		if request.Thorough {
			e.sample.SetFootprint()
		}
		proc.Freeze(s.pid)
		return &e.sample, nil
	}
	p.Close(ctx)
	if e.state == result.Failed || e.state == result.Skipped {
		return nil, ended(e.state, e.log)
	}
	return nil, &result.Outcome{State: result.Failed, Reason: "it has sub-benchmarks now, and had none when it was listed"}
}

// Close ends the operating-system process, if one is running. The Process can
// still be used.
func (p *Process) Close(ctx context.Context) {
	if p.session != nil {
		p.session.finish(ctx)
		p.session = nil
	}
}
