package experiment

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/tare/tare/internal/measure"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/benchname"
	"github.com/tare/tare/internal/subject"
	"github.com/tare/tare/internal/subject/benchmark"
	"github.com/tare/tare/internal/subject/program"
)

// Open starts a process of the side's binary for the engine.
func (p *part) Open(ctx context.Context, how subject.Opening, benchmarks []*result.Benchmark) (subject.Process, error) {
	if how.Layout != 0 {
		path, err := p.job.ws.Relink(ctx, p.Part, how.Layout)
		if err != nil {
			return nil, err
		}
		p = p.inLayout(path, how.Layout)
	}
	if p.command != nil {
		return programProcess{p}, nil
	}
	binary := p.binary.Counting(p.job.counters)
	if how.Pinned {
		binary = binary.KeepingMemory()
	}
	var names []string
	for _, b := range benchmarks {
		names = append(names, p.leaves[b].Name)
	}
	if how.InOrder {
		return process{p, binary.ProcessAfter(p.earlier(names[0]), names[0])}, nil
	}
	return process{p, binary.Process(names, p.suite.prerequisites)}, nil
}

// inLayout returns a copy of p that runs the binary at path, which was linked with a seed.
func (p *part) inLayout(path string, seed int) *part {
	moved := *p
	if p.command != nil {
		moved.command = new(*p.command)
		moved.command.Path = path
	} else {
		moved.binary = p.binary.InLayout(path, seed)
	}
	return &moved
}

// earlier returns the leaves that run before the named one on a side. Each has the
// same count on every side, so that what it leaves behind is alike.
func (p *part) earlier(name string) []benchmark.Leaf {
	fewest := make(map[string]int)
	for _, side := range p.suite.parts {
		for _, leaf := range side.listing.Leaves {
			n := max(leaf.N, 1)
			fewest[leaf.Name] = min(n, cmp.Or(fewest[leaf.Name], n))
		}
	}
	leaves := p.listing.Before(name)
	for i := range leaves {
		leaves[i].N = fewest[leaves[i].Name]
	}
	return leaves
}

// listedOn returns what listing showed of a benchmark on one side of s.
func (s *suite) listedOn(b *result.Benchmark, side int) measure.Listed {
	p := s.parts[side]
	if p.leaves[b].Outcome.State != result.Runs {
		return measure.Listed{}
	}
	leaf := p.leaves[b]
	first := slices.IndexFunc(p.listing.Leaves, func(leaf benchmark.Leaf) bool { return leaf.Outcome.State == result.Runs })
	return measure.Listed{
		N: leaf.N, Timed: leaf.Timed, Reports: leaf.Reports,
		Cost:    p.listing.Startup + p.listing.Setup[benchname.Function(leaf.Name)] + leaf.Cost,
		Follows: p.listing.Leaves[first].Name != leaf.Name,
	}
}

// conflict returns why the sides of s must not be alive together while they run b, or nothing.
func (s *suite) conflict(b *result.Benchmark) string {
	for _, p := range s.parts {
		name := p.leaves[b].Name
		why := s.uses.Conflict(name)
		if p.binary != nil && name != "" && why != "" {
			return why
		}
	}
	return ""
}

type process struct {
	side *part
	*benchmark.Process
}

func (p process) Seek(ctx context.Context, b *result.Benchmark) error {
	return p.Process.Seek(ctx, p.side.leaves[b].Name)
}

func (p process) Start(ctx context.Context, b *result.Benchmark, request result.Request) (subject.Running, error) {
	request.Procs = p.side.job.chosenProcs(request.Procs)
	request.Thorough = p.side.job.Sides.Single
	return p.Process.Start(ctx, p.side.leaves[b].Name, request)
}

// A programProcess stands for one side's program. Each sample is a process of its own.
type programProcess struct{ side *part }

func (programProcess) Seek(context.Context, *result.Benchmark) error { return nil }

func (programProcess) Close(context.Context) {}

func (p programProcess) Start(_ context.Context, b *result.Benchmark, request result.Request) (subject.Running, error) {
	command := p.side.commandFor(b)
	command.Counters = p.side.job.counters
	return subject.Unpausable(func(ctx context.Context) (*result.Sample, error) { return command.Run(ctx, request.N) }), nil
}

// commandFor returns p's command with the GOMAXPROCS of b, if the user chose any.
func (p *part) commandFor(b *result.Benchmark) program.Command {
	c := *p.command
	if p.job.chosenProcs(b.Procs) > 0 {
		c.Env = append(slices.Clone(c.Env), fmt.Sprint("GOMAXPROCS=", b.Procs))
	}
	return c
}

// chosenProcs returns procs if the user chose it, or else zero, since each side's environment may set it.
func (j *job) chosenProcs(procs int) int {
	if len(j.Selection.CPU) == 0 {
		return 0
	}
	return procs
}
