// Package subject says what the sampling loop needs of the things that it measures:
// benchmarks, whole programs, services and settings of the collector. The packages
// beneath it run those.
package subject

import (
	"context"
	"time"

	"github.com/tare/tare/internal/result"
)

// A Subject is one side of a comparison.
type Subject interface {
	// Open returns a fresh process for the benchmarks. It may link, but starts nothing.
	Open(ctx context.Context, how Opening, benchmarks []*result.Benchmark) (Process, error)
}

// An Opening says what kind of process is wanted.
type Opening struct {
	// Layout is the seed that places its code; 0 for the code as built.
	Layout int

	// Pinned says that it will only run pinned to a core, and should keep the memory that it frees.
	Pinned bool

	// InOrder has it first run all that go test would run before its one benchmark.
	InOrder bool
}

// A Process takes samples. An error that is a *result.Outcome concerns one benchmark on
// one side; any other ends the run.
type Process interface {
	// Seek does the set-up that comes before any sample of b.
	Seek(ctx context.Context, b *result.Benchmark) error
	// Start returns a sample that is ready to run, and paused. It seeks b if need be.
	Start(ctx context.Context, b *result.Benchmark, request result.Request) (Running, error)
	// Close frees all that the process holds. A later call starts it anew.
	Close(ctx context.Context)
}

// Running is a sample that has started. How it pauses is up to its subject: a
// benchmark's process is stopped, a service only gets no load, and a program is Unpausable.
type Running interface {
	// Advance lets the sample run for about d more, or to its end if d is zero, and leaves it paused.
	Advance(ctx context.Context, d time.Duration) (done bool, err error)
	// Sample returns the result once Advance has reported done.
	Sample() (*result.Sample, error)
}

// Run takes one sample without a pause.
func Run(ctx context.Context, p Process, b *result.Benchmark, request result.Request) (*result.Sample, error) {
	running, err := p.Start(ctx, b, request)
	if err != nil {
		return nil, err
	}
	if _, err := running.Advance(ctx, 0); err != nil {
		return nil, err
	}
	return running.Sample()
}

// Unpausable returns a sample that run takes whole, when it first advances.
func Unpausable(run func(context.Context) (*result.Sample, error)) Running {
	return &unpausable{run: run}
}

type unpausable struct {
	run    func(context.Context) (*result.Sample, error)
	sample *result.Sample
}

func (u *unpausable) Advance(ctx context.Context, _ time.Duration) (done bool, err error) {
	if u.sample == nil {
		u.sample, err = u.run(ctx)
	}
	return err == nil, err
}

func (u *unpausable) Sample() (*result.Sample, error) { return u.sample, nil }

// Capabilities are what all the sides of a comparison can do.
type Capabilities struct {
	// Layouts says that they offer more than layout 0.
	Layouts bool

	// Coexist says that their processes may be alive together, and SeekAtOnce that
	// those may also do their set-up at the same time.
	Coexist, SeekAtOnce bool

	// Pin says that they heed the fields of a request that watch and pin a thread.
	Pin bool

	// Freeze says that a sample pauses by a stop of its process, whose clocks go on, and tells its CPU time.
	Freeze bool

	// Slice, if not nil, says that a sample pauses by getting no load. Given a round
	// that was paused often, it returns how long one should run at a time, or why that is unsound.
	Slice func(trial result.Round) (slice time.Duration, unsound string)

	// Lacks, if not empty, says in a user's words what rules out the most precise method.
	Lacks string

	// GoTest says that they are benchmarks of package testing. Then the iteration count
	// may matter, and one that fails is tried again as go test would run it.
	GoTest bool

	// Plain says that each sample is a process of its own, driven by go test's flags.
	Plain bool

	// Batched says that a benchmark may hand out its iterations in batches, which are
	// sized well only when it finds its own iteration count.
	Batched bool
}
