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
	"github.com/tare/tare/internal/workspace"
)

// A benchmarkSubject presents one side's test binary to the engine.
type benchmarkSubject struct {
	*part
	suite         *suite
	ws            *workspace.Workspace
	prerequisites map[string]bool

	// defaultProcs leaves GOMAXPROCS to each side, whose environment may set it.
	defaultProcs bool
	thorough     bool
}

func (s benchmarkSubject) Open(ctx context.Context, how subject.Opening, benchmarks []*result.Benchmark) (subject.Process, error) {
	binary := s.binary
	if how.Layout != 0 {
		path, err := s.ws.Relink(ctx, s.Part, how.Layout)
		if err != nil {
			return nil, err
		}
		binary = binary.InLayout(path, how.Layout)
	}
	if how.Pinned {
		binary = binary.KeepingMemory()
	}
	var names []string
	for _, b := range benchmarks {
		names = append(names, s.leaves[b].Name)
	}
	if how.InOrder {
		return process{s, binary.ProcessAfter(s.suite.earlier(s.part, names[0]), names[0])}, nil
	}
	return process{s, binary.Process(names, s.prerequisites)}, nil
}

// earlier returns the leaves that run before the named one on a side. Each has the
// same count on every side, so that what it leaves behind is alike.
func (s *suite) earlier(side *part, name string) []benchmark.Leaf {
	fewest := make(map[string]int)
	for _, p := range s.parts {
		if p == nil {
			continue
		}
		for _, leaf := range p.listing.Leaves {
			n := max(leaf.N, 1)
			fewest[leaf.Name] = min(n, cmp.Or(fewest[leaf.Name], n))
		}
	}
	leaves := side.listing.Before(name)
	for i := range leaves {
		leaves[i].N = fewest[leaves[i].Name]
	}
	return leaves
}

// listedOn returns what listing showed of a benchmark on one side of s.
func (s *suite) listedOn(b *result.Benchmark, side int) measure.Listed {
	p := s.parts[side]
	if p == nil || p.leaves[b].Outcome.State != result.Runs {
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
		if p == nil || p.binary == nil || p.leaves[b].Name == "" {
			continue
		}
		if why := p.binary.Uses.Conflict(p.leaves[b].Name); why != "" {
			return why
		}
	}
	return ""
}

type process struct {
	side benchmarkSubject
	*benchmark.Process
}

func (p process) Seek(ctx context.Context, b *result.Benchmark) error {
	return p.Process.Seek(ctx, p.side.leaves[b].Name)
}

func (p process) Start(ctx context.Context, b *result.Benchmark, request result.Request) (subject.Running, error) {
	if p.side.defaultProcs {
		request.Procs = 0
	}
	request.Thorough = p.side.thorough
	return p.Process.Start(ctx, p.side.leaves[b].Name, request)
}

// programGroup returns the one group of a program's suite.
func (j *job) programGroup(s *suite) measure.Group {
	g := measure.Group{Subjects: make([]subject.Subject, len(s.parts))}
	g.Can = subject.Capabilities{Coexist: true, SeekAtOnce: true, Lacks: "it is a whole program"}
	g.Can.Layouts = len(j.Selection.Commands) == 0 && j.matchLayouts(s)
	for i, p := range s.parts {
		if p != nil {
			g.Subjects[i] = programSubject{part: p, ws: j.ws, procs: j.setProcs}
		}
	}
	return g
}

// A programSubject presents one side's program to the engine.
type programSubject struct {
	*part
	ws    *workspace.Workspace
	procs func(*result.Benchmark) int
}

func (s programSubject) Open(ctx context.Context, how subject.Opening, _ []*result.Benchmark) (subject.Process, error) {
	p := programProcess{*s.command, s.procs}
	if how.Layout != 0 {
		path, err := s.ws.Relink(ctx, s.Part, how.Layout)
		if err != nil {
			return nil, err
		}
		p.command.Path = path
	}
	return p, nil
}

type programProcess struct {
	command program.Command
	procs   func(*result.Benchmark) int
}

func (programProcess) Seek(context.Context, *result.Benchmark) error { return nil }

func (programProcess) Close(context.Context) {}

func (p programProcess) Start(ctx context.Context, b *result.Benchmark, request result.Request) (subject.Running, error) {
	return atProcs(p.command, p.procs(b)).Start(ctx, request)
}

// atProcs returns c with its GOMAXPROCS set, unless procs is zero.
func atProcs(c program.Command, procs int) program.Command {
	if procs > 0 {
		c.Env = append(slices.Clone(c.Env), fmt.Sprint("GOMAXPROCS=", procs))
	}
	return c
}
