package measure

import (
	"context"
	"math"
	"math/rand/v2"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/tare/tare/internal/judge/compare"
	"github.com/tare/tare/internal/result"
)

// A machine runs simulated benchmarks on a simulated clock.
type machine struct {
	seed uint64

	// slowness is how many times longer work takes at a moment.
	slowness func(elapsed time.Duration) float64
	// noise, layoutNoise and processNoise are spreads of logarithms: for each
	// sample, for each side's layout, and for each process.
	noise, layoutNoise, processNoise float64
	// aloneNoise is a further spread for samples that do not share a core, and
	// sharedNoise for those that do, at 40 ms. The latter averages out with length.
	aloneNoise, sharedNoise float64
	// One sample in stallEvery meets a stall, whose size has no finite variance.
	stallEvery int

	mu      sync.Mutex
	elapsed time.Duration
	opened  int
	closed  int
}

// A workload is a simulated benchmark on one side. Times are for one operation.
type workload struct {
	cpu, asleep, others, untimed time.Duration
	fixed                        time.Duration // timed set-up

	rareEvery           int // every so many operations cost more:
	rareCPU, rareAsleep time.Duration

	sharedFactor float64 // CPU time grows by this when a core is shared
	bytes, once  float64 // allocated by each operation, and by each run
	selfTimed    bool
	resident     uint64
	writes       bool
	resets       int
	observe      func(result.Request) // hears of each run
	fail         func(result.Request) *result.Outcome
}

const µs = time.Microsecond

func (m *machine) now() time.Time {
	m.mu.Lock()
	defer m.mu.Unlock()
	return time.Unix(0, int64(m.elapsed))
}

// compare measures benchmarks, each given as its workloads by side.
func (m *machine) compare(t testing.TB, opts Options, benchmarks ...[]workload) *compare.Report {
	run, engine, group := m.setUp(opts, benchmarks)
	for _, b := range run.Benchmarks {
		group.Benchmarks = []*result.Benchmark{b}
		if err := engine.Measure(t.Context(), group); err != nil {
			t.Fatal(err)
		}
	}
	return compare.Run(run)
}

func (m *machine) setUp(opts Options, benchmarks [][]workload) (*result.Run, *Engine, Group) {
	sides := len(benchmarks[0])
	run := &result.Run{Rules: result.Rules{Tolerance: 0.02, Family: len(benchmarks) * (sides - 1)}}
	for i := range benchmarks {
		b := &result.Benchmark{Name: strconv.Itoa(i), Procs: 2}
		for range sides {
			b.Outcomes = append(b.Outcomes, result.Outcome{State: result.Runs})
		}
		run.Benchmarks = append(run.Benchmarks, b)
	}
	group := Group{Layouts: true, Benchmarks: run.Benchmarks}
	for side := range sides {
		group.Subjects = append(group.Subjects, &subject{m, side, benchmarks, rand.New(rand.NewPCG(m.seed, uint64(side)))})
	}
	if opts.Budget == 0 {
		opts.Budget, opts.Stretch = 10*time.Second, time.Minute
	}
	stir := func(int) func() { return func() {} }
	return run, &Engine{Options: opts, Rules: run.Rules, Seed: m.seed, Now: m.now, Cores: []int{0, 1}, Stir: stir}, group
}

type subject struct {
	*machine
	side       int
	benchmarks [][]workload
	random     *rand.Rand
}

func (s *subject) Open(_ context.Context, how Opening, _ []*result.Benchmark) (Process, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.opened++
	return &process{subject: s, layout: how.Layout, since: s.elapsed, luck: s.processNoise * s.random.NormFloat64()}, nil
}

type process struct {
	*subject
	layout int
	since  time.Duration
	luck   float64
}

func (p *process) Seek(context.Context, *result.Benchmark) error { return nil }

func (p *process) Close(context.Context) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closed++
}

func (p *process) Run(ctx context.Context, b *result.Benchmark, r result.Request) (*result.Sample, error) {
	index, _ := strconv.Atoi(b.Name)
	w := p.benchmarks[index][p.side]
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if w.fail != nil {
		if outcome := w.fail(r); outcome != nil {
			return nil, outcome
		}
	}
	if w.observe != nil {
		w.observe(r)
	}
	n := time.Duration(r.N)
	if n == 0 {
		n = max(r.Length/(w.cpu+w.asleep), 1)
	}
	cpu, asleep := w.fixed+n*w.cpu, n*w.asleep
	if w.rareEvery > 0 {
		rare := n / time.Duration(w.rareEvery)
		cpu, asleep = cpu+rare*w.rareCPU, asleep+rare*w.rareAsleep
	}

	layout := rand.New(rand.NewPCG(p.seed, uint64(p.layout<<32|index<<4|p.side)))
	p.mu.Lock()
	defer p.mu.Unlock()
	factor := math.Exp(p.luck + p.layoutNoise*layout.NormFloat64() + p.noise*p.random.NormFloat64())
	if p.stallEvery > 0 && p.random.IntN(p.stallEvery) == 0 {
		factor += 0.05 * math.Pow(1-p.random.Float64(), -1/1.5)
	}
	shared := r.SetAt > 0
	if !shared && p.aloneNoise > 0 {
		factor *= math.Exp(p.aloneNoise * p.random.NormFloat64())
	}
	if shared && p.sharedNoise > 0 {
		factor *= math.Exp(p.sharedNoise * math.Sqrt(0.04/cpu.Seconds()) * p.random.NormFloat64())
	}
	if shared && w.sharedFactor > 0 {
		factor *= w.sharedFactor
	}

	if p.slowness != nil {
		moment := p.elapsed
		if shared || r.Watch && !r.Pin {
			moment = p.since // sides that run at once meet the same moments
		}
		factor *= p.slowness(moment)
	}
	cpu = time.Duration(float64(cpu) * factor)
	s := &result.Sample{N: int(n), Wall: cpu + asleep, Total: cpu + asleep + n*w.untimed, TimerStarts: 1 + w.resets, TimerStops: 1}
	if w.untimed > 0 {
		s.TimerStops = int(n)
	}
	if r.Watch {
		s.Running, s.Others, s.Resident, s.Wrote = cpu, n*w.others, w.resident, w.writes
	}
	s.Set(float64(s.Wall)/float64(n), "ns/op")
	s.Set(w.bytes+w.once/float64(n), "B/op")
	if w.selfTimed {
		s.Set(float64(s.Wall)/float64(n)/10*(1+1e-3*p.random.Float64()), "ns/item")
		s.Reported = []string{"sec/item"}
	}
	p.elapsed += s.Total
	return s, nil
}

// row returns the report's first row in a unit.
func row(t *testing.T, r *compare.Report, unit string) compare.Row {
	t.Helper()
	for _, row := range r.Rows {
		if row.Unit == unit {
			return row
		}
	}
	t.Fatalf("no row in %s", unit)
	panic("unreachable")
}
