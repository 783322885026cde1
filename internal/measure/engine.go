// Package measure is the sampling engine. For each benchmark it runs a pilot to
// choose a method, takes rounds of paired samples from fresh processes and
// layouts, checks that the method hides nothing, and stops once the verdicts
// are settled. docs/method.md gives the reasoning.
//
// It knows nothing of Go binaries: a side is a Subject.
package measure

import (
	"context"
	"math/rand/v2"
	"sync"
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

	// Shared says that it will only share a core, and should keep the memory that it frees.
	Shared bool

	// InOrder has it first run, once each, all that go test would run before its one benchmark.
	InOrder bool
}

// A Process takes samples. An error that is a *result.Outcome concerns one
// benchmark; any other ends the run.
type Process interface {
	// Seek does the set-up that b shares with other benchmarks.
	Seek(ctx context.Context, b *result.Benchmark) error
	Run(ctx context.Context, b *result.Benchmark, request result.Request) (*result.Sample, error)
	// Close frees all that the process holds. A later call starts it anew.
	Close(ctx context.Context)
}

// A Group is benchmarks that run one after another in the same processes.
type Group struct {
	Subjects   []Subject // by side; nil where no benchmark is present
	Benchmarks []*result.Benchmark

	Layouts   bool   // the subjects offer more than layout 0
	NoSharing string // if not empty, why the sides must take turns
	Exclusive bool   // only one side's process may exist at a time

	// Plain says that each sample is a process of its own, driven by go test's flags.
	Plain bool

	// Listed, if not nil, returns what is known of a benchmark on one side.
	Listed func(b *result.Benchmark, side int) Listed

	// Conflict, if not nil, returns why the sides' processes are now known to get in
	// each other's way while they run a benchmark, or nothing.
	Conflict func(*result.Benchmark) string

	// Whole says that each operation is a process of its own. Then samples of
	// any length are alike, and a failure is final.
	Whole bool

	// Batched says that a benchmark may hand out its iterations in batches,
	// and that the subjects size those well only when left to find their own
	// iteration count.
	Batched bool
}

// Listed is what a side showed of a benchmark when it ran all of them in order, with
// no other side alive. It is zero if the benchmark did not run.
type Listed struct {
	N     int           // iterations
	Timed time.Duration // for each
	Cost  time.Duration // of starting a process, reaching the benchmark and running one iteration

	Follows bool // other benchmarks ran before it
	Reports bool // as in result.Loop
}

// An Engine measures groups.
type Engine struct {
	Options
	Rules result.Rules
	Seed  uint64
	Now   func() time.Time

	// Suspended, if not nil, returns how long tare has been suspended so far. Now
	// should leave that time out.
	Suspended func() time.Duration

	// Cores are those that sides may share, and Stir makes the threads on one
	// change places often until it is told to stop.
	Cores []int
	Stir  func(core int) (stop func())

	// Stolen, if not nil, returns how long a host has kept a core waiting so far.
	Stolen func(core int) time.Duration

	// Lanes are cores that may each serve a benchmark at the same time. Slices says
	// that the kernel heeds Request.Slice, so that a collector needs no core of its own.
	Lanes  []int
	Slices bool

	// Progress, if not nil, is called before each round, and Finished after a
	// benchmark's last. No two calls overlap.
	Progress func(b *result.Benchmark, rounds int)
	Finished func()

	random    *rand.Rand
	reporting sync.Mutex
}

// Measure samples the benchmarks of the groups, adding their rounds and outcomes to
// them. One that a side is already known to fail is first tried as go test would run
// it. If ctx ends, those that are unfinished are marked as cut, and the error is nil.
func (e *Engine) Measure(ctx context.Context, groups ...Group) error {
	if e.random == nil {
		e.random = rand.New(rand.NewPCG(e.Seed, 1))
	}
	var trials []*trial
	var err error
	for _, g := range groups {
		first := len(trials)
		for _, b := range g.Benchmarks {
			trials = append(trials, newTrial(e, &g, b))
		}
		// Only those that can go abreast gain by waiting for the other groups.
		if err == nil {
			err = e.phases(ctx, trials[first:], piloting, sharing, takingTurns)
		}
	}
	if err == nil {
		err = e.phases(ctx, trials, abreast, sharing, takingTurns)
	}
	for _, t := range trials {
		if !t.done {
			t.finish(result.Cut)
		}
	}
	if ctx.Err() != nil {
		return nil
	}
	return err
}

// layoutPool is the number of layouts that runs draw from before needing more.
// A small pool lets one run use the links that another cached; a random order
// keeps a second run from repeating the first one's luck.
const layoutPool = 64

// layoutBlock is how many consecutive seeds, from 1, are used together. A subject may
// spread over them whatever should be covered evenly, such as the alignments of a function.
const layoutBlock = 4

// layout returns the seed of the i'th layout. All groups use the same ones, so
// that each is linked once.
func (e *Engine) layout(i int) int {
	blocks := rand.New(rand.NewPCG(e.Seed, 2)).Perm(layoutPool / layoutBlock)
	inPool := i % layoutPool
	return 1 + i - inPool + blocks[inPool/layoutBlock]*layoutBlock + inPool%layoutBlock
}

func (e *Engine) suspended() time.Duration {
	if e.Suspended == nil {
		return 0
	}
	return e.Suspended()
}
