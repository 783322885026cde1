package benchmark

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/benchname"
	"github.com/tare/tare/internal/sys/proc"
	"github.com/tare/tare/internal/workspace/gocmd"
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
	binary        *Binary
	functions     []string
	prerequisites map[string]bool
	earlier       []Leaf
	session       *session // nil when none is running
}

// Process returns a Process for the named benchmarks. The caller must Close it.
// On its way to one it passes over all others, except that it runs each of the
// prerequisites that is a sibling once, for what it may leave behind.
func (b *Binary) Process(names []string, prerequisites map[string]bool) *Process {
	p := &Process{binary: b, prerequisites: prerequisites}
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
	switch s := p.session; {
	case s == nil:
	case s.at == name && !s.spent:
		return nil
	case s.at == name, s.at == "": // it has returned from b.Loop, or a sample was abandoned
		p.Close(ctx)
	}
	if p.session != nil {
		if err := p.walkTo(ctx, name); err == nil || ctx.Err() != nil {
			return err
		}
		// The benchmark lay behind us, or what went wrong was left over from
		// an earlier one. Only a fresh process can tell.
	}
	var err error
	p.session, err = startSession(p.binary, &gocmd.Output{Each: p.binary.listener}, "-test.bench="+strings.Join(p.functions, "|"))
	if err != nil {
		return err
	}
	return p.walkTo(ctx, name)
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
	sibling := benchname.Parent(benchmark) == benchname.Parent(name)
	if strings.HasPrefix(name, benchmark+"/") || sibling && p.prerequisites[benchmark] {
		return 1
	}
	return 0
}

// walkTo walks the tree of benchmarks until the named one awaits a command.
// After an error there is no session.
func (p *Process) walkTo(ctx context.Context, name string) error {
	s := p.session
	var blocked error // why a parent did not lead to it
	for s.at != name {
		if n := p.iterationsBefore(s.at, name); s.at != "" && !s.ran && n > 0 {
			s.run(result.Request{N: n}, false)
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
				return s.output.Died(nil)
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
	r, err := p.Start(ctx, name, request)
	if err == nil {
		_, err = r.Advance(ctx, 0)
	}
	if err != nil {
		return nil, err
	}
	return r.Sample()
}

// Close ends the operating-system process, if one is running, and with it any sample that is
// paused. The Process can still be used.
func (p *Process) Close(ctx context.Context) {
	switch {
	case p.session == nil:
	case p.session.at == "":
		p.session.kill()
	default:
		p.session.finish(ctx)
	}
	p.session = nil
}
