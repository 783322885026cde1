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
	job           *job
	suite         *suite
	prerequisites map[string]bool
}

func (s benchmarkSubject) Open(ctx context.Context, how subject.Opening, benchmarks []*result.Benchmark) (subject.Process, error) {
	binary := s.binary
	if how.Layout != 0 {
		path, err := s.job.ws.Relink(ctx, s.Part, how.Layout)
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
	side benchmarkSubject
	*benchmark.Process
}

func (p process) Seek(ctx context.Context, b *result.Benchmark) error {
	return p.Process.Seek(ctx, p.side.leaves[b].Name)
}

func (p process) Start(ctx context.Context, b *result.Benchmark, request result.Request) (subject.Running, error) {
	if len(p.side.job.Selection.CPU) == 0 {
		request.Procs = 0 // each side's environment may set it
	}
	request.Thorough = p.side.job.Sides.Single
	return p.Process.Start(ctx, p.side.leaves[b].Name, request)
}

// programGroup returns the one group of a program's suite.
func (j *job) programGroup(s *suite) measure.Group {
	g := measure.Group{Subjects: make([]subject.Subject, len(s.parts))}
	g.Can = subject.Capabilities{Coexist: true, SeekAtOnce: true, Lacks: "it is a whole program"}
	g.Can.Layouts = len(j.Selection.Commands) == 0 && j.matchLayouts(s)
	for i, p := range s.parts {
		if p.command != nil {
			g.Subjects[i] = programSubject{Part: p.Part, job: j, command: *p.command}
		}
	}
	return g
}

// A programSubject presents one side's program to the engine. Each sample is a process of its own.
type programSubject struct {
	*workspace.Part
	job     *job
	command program.Command
}

func (s programSubject) Open(ctx context.Context, how subject.Opening, _ []*result.Benchmark) (_ subject.Process, err error) {
	if how.Layout != 0 {
		s.command.Path, err = s.job.ws.Relink(ctx, s.Part, how.Layout)
	}
	return s, err
}

func (programSubject) Seek(context.Context, *result.Benchmark) error { return nil }

func (programSubject) Close(context.Context) {}

func (s programSubject) Start(ctx context.Context, b *result.Benchmark, request result.Request) (subject.Running, error) {
	return s.job.atProcs(s.command, b).Start(ctx, request)
}

// atProcs returns c with the GOMAXPROCS of b, if the user chose any.
func (j *job) atProcs(c program.Command, b *result.Benchmark) program.Command {
	if len(j.Selection.CPU) > 0 {
		c.Env = append(slices.Clone(c.Env), fmt.Sprint("GOMAXPROCS=", b.Procs))
	}
	return c
}
