package ab

import (
	"context"

	"github.com/tare/tare/internal/gotest"
	"github.com/tare/tare/internal/measure"
	"github.com/tare/tare/internal/result"
)

// A subject presents one side's test binary to the engine.
type subject struct {
	*part
	layouts *gotest.Match
	primers map[string]bool

	// defaultProcs leaves GOMAXPROCS to each side, whose environment may set it.
	defaultProcs bool
	thorough     bool
}

func (s subject) Open(ctx context.Context, layout int, shared bool, benchmarks []*result.Benchmark) (measure.Process, error) {
	binary := s.binary
	if layout != 0 {
		var err error
		if binary, err = s.layouts.Layout(ctx, binary, layout); err != nil {
			return nil, err
		}
	}
	if shared {
		binary = binary.KeepingMemory()
	}
	var names []string
	for _, b := range benchmarks {
		names = append(names, s.leaves[b].Name)
	}
	return process{s, binary.Process(names, s.primers)}, nil
}

type process struct {
	subject subject
	*gotest.Process
}

func (p process) Seek(ctx context.Context, b *result.Benchmark) error {
	return p.Process.Seek(ctx, p.subject.leaves[b].Name)
}

func (p process) Run(ctx context.Context, b *result.Benchmark, request result.Request) (*result.Sample, error) {
	if p.subject.defaultProcs {
		request.Procs = 0
	}
	request.Thorough = p.subject.thorough
	return p.Process.Run(ctx, p.subject.leaves[b].Name, request)
}
