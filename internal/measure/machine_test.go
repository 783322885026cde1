package measure

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/tare/tare/internal/judge/compare"
	"github.com/tare/tare/internal/measure/method"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
	"github.com/tare/tare/internal/subject"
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
	// steal is the part of the time for which a host takes a core away, in bursts of
	// about stealBurst. To a thread's clocks that looks like sleep.
	steal float64
	// cores is 2 if it is zero. With parallel, each may serve a benchmark of its own.
	cores    int
	parallel bool
	// freezes says that processes can be paused, and noPin that no thread can be pinned.
	freezes, noPin bool
	// waiting is the most threads, on average, that a sample has waiting for a core by chance.
	waiting float64
	// linkTime is what a side takes to link a layout that it has not had.
	linkTime time.Duration

	mu      sync.Mutex
	elapsed time.Duration
	stolen  time.Duration
	opened  int
	closed  int
}

// A workload is a simulated benchmark on one side. Times are for one operation.
type workload struct {
	cpu, asleep, others, untimed time.Duration
	fixed                        time.Duration // timed set-up
	cold                         time.Duration // more of that, in a process's first run
	inherited                    time.Duration // and more still, if that follows the earlier benchmarks
	threads                      int           // among which cpu is divided, if several
	live                         float64       // bytes that survive a collection; with none, there is no collector

	rareEvery           int // every so many operations cost more:
	rareCPU, rareAsleep time.Duration

	sharedFactor float64 // CPU time grows by this when a core is shared
	bytes, once  float64 // allocated by each operation, and by each run
	chores       float64 // the part of its time that goes to work on a ticker
	waiting      float64 // threads that wait for a core through its own doing
	slowShare    float64 // of the processes, which take slowMode times as long unless they have one core
	selfTimed    bool
	switches     float64 // counted for each operation, on average; they vary widely
	resident     uint64
	writes       bool
	resets       int
	parts        []float64                          // of a service: the latency of each, over the whole's
	observe      func(result.Request)               // hears of each run
	stall        func(result.Request) time.Duration // of the machine, outside the timer
	chance       func(result.Request) float64       // multiplies a run's time
	fail         func(result.Request) *result.Outcome
}

const (
	µs         = time.Microsecond
	stealBurst = 10 * time.Millisecond
	startCost  = 8 * time.Millisecond // of a process, where samples may be brief enough for that to matter
	slowMode   = 2.3
	waitCost   = 0.5 // of a waiting thread, as a logarithm

	// A pause doubles the rate of a ticker of tickerPeriod, and halves a sleep, unless the slices are long against those.
	tickerPeriod = 10 * time.Millisecond
	pauseCost    = 100 * µs
)

// The collector marks a byte in markTime. A quarter of that is assists by the benchmark's
// thread, and the rest goes to a spare core if there is one. It stops the world for gcPause.
const (
	markTime  = 0.5 // nanoseconds
	gcPause   = 100 * µs
	leastGoal = 4 << 20
)

// A cost is the time of some operations, by where it is spent.
type cost struct {
	running, asleep, others time.Duration
	collections             float64
}

func (w workload) heapGoal() float64 { return max(2*w.live, leastGoal) }

// cost returns that of n operations on so many cores, without noise. Package testing
// collects before each run, so one that is short meets less than its share of collections.
func (w workload) cost(n time.Duration, cores int) cost {
	c := cost{running: n * w.cpu, asleep: n * w.asleep, others: n * w.others}
	if w.threads > 1 {
		c.running = n * w.cpu / time.Duration(min(w.threads, cores))
		c.others += n*w.cpu - c.running
	}
	c.running += w.fixed + time.Duration(w.chores*float64(c.running))
	if w.rareEvery > 0 {
		rare := n / time.Duration(w.rareEvery)
		c.running += rare * w.rareCPU
		c.asleep += rare * w.rareAsleep
	}
	if w.live == 0 {
		return c
	}
	c.collections = math.Floor(float64(n) * w.bytes / (w.heapGoal() - w.live))
	marking := time.Duration(c.collections * w.live * markTime)
	c.running += marking / 4
	c.asleep += time.Duration(c.collections) * gcPause
	if cores > max(w.threads, 1) {
		c.others += marking * 3 / 4
	} else {
		c.running += marking * 3 / 4
	}
	return c
}

// change returns what a very long go test run would show of head against base.
func (m *machine) change(base, head workload) float64 {
	const n = 1e8
	b, h := base.cost(n, m.coreCount()), head.cost(n, m.coreCount())
	usual := func(w workload) float64 { return (1 + w.slowShare*(slowMode-1)) * math.Exp(waitCost*w.waiting) }
	return float64(h.running+h.asleep)*usual(head)/float64(b.running+b.asleep)/usual(base) - 1
}

func (m *machine) coreCount() int { return cmp.Or(m.cores, 2) }

// stealFrom returns how long the host keeps a thread waiting that runs for so long.
func (m *machine) stealFrom(running time.Duration, random *rand.Rand) (stolen time.Duration) {
	if m.steal == 0 {
		return 0
	}
	gap := float64(stealBurst) / m.steal
	for at := gap * random.ExpFloat64(); at < float64(running); at += gap * random.ExpFloat64() {
		stolen += time.Duration(float64(stealBurst) * random.ExpFloat64())
	}
	m.stolen += stolen
	return stolen
}

func (m *machine) stolenSoFar(int) time.Duration {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.stolen
}

func (m *machine) now() time.Time {
	m.mu.Lock()
	defer m.mu.Unlock()
	return time.Unix(0, int64(m.elapsed))
}

// compare measures benchmarks, each given as its workloads by side.
func (m *machine) compare(t testing.TB, opts Options, benchmarks ...[]workload) *compare.Report {
	run, engine, group := m.setUp(opts, benchmarks)
	for batch := range slices.Chunk(run.Benchmarks, max(len(engine.Machine.ParallelCores), 1)) {
		group.Benchmarks = batch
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
	group := Group{Can: subject.Capabilities{Layouts: true, Coexist: true, SeekAtOnce: true, GoTest: true}, Benchmarks: run.Benchmarks}
	group.Can.Pin, group.Can.Freeze = !m.noPin, m.freezes
	for i := range sides {
		group.Subjects = append(group.Subjects, &side{m, i, benchmarks, rand.New(rand.NewPCG(m.seed, uint64(i))), map[int]bool{0: true}, 0})
	}
	if opts.Budget == 0 {
		opts.Budget, opts.Stretch = 10*time.Second, time.Minute
	}
	engine := &Engine{Options: opts, Rules: run.Rules, Seed: m.seed, Now: m.now, Suspended: func() time.Duration { return 0 }}
	nothing := func(int) func() { return func() {} }
	engine.Machine = method.Machine{Interleave: nothing, Occupy: nothing, Stolen: m.stolenSoFar}
	for core := range m.coreCount() {
		engine.Machine.Cores = append(engine.Machine.Cores, core)
	}
	engine.Machine.FastCores = engine.Machine.Cores
	if m.parallel {
		engine.Machine.ParallelCores, engine.Machine.ShortSlices = engine.Machine.Cores, true
	}
	return run, engine, group
}

type side struct {
	*machine
	number     int
	benchmarks [][]workload
	random     *rand.Rand
	linked     map[int]bool
	processes  int
}

func (s *side) Open(_ context.Context, how subject.Opening, _ []*result.Benchmark) (subject.Process, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.opened++
	if !s.linked[how.Layout] {
		s.linked[how.Layout], s.elapsed = true, s.elapsed+s.linkTime
	}
	if s.freezes {
		s.elapsed += startCost
	}
	p := &process{side: s, layout: how.Layout, inOrder: how.InOrder, since: s.elapsed, luck: s.processNoise * s.random.NormFloat64()}
	// Sides open at once and in any order, so each has its own count.
	s.processes++
	p.placement = rand.New(rand.NewPCG(s.seed, uint64(s.processes<<4|s.number))).Float64()
	return p, nil
}

type process struct {
	*side
	layout int
	since  time.Duration
	luck   float64

	inOrder, warm bool

	placement float64 // from 0 to 1; under a workload's slowShare, it is slow
}

func (p *process) Seek(context.Context, *result.Benchmark) error { return nil }

func (p *process) Close(context.Context) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closed++
}

func (p *process) Start(_ context.Context, b *result.Benchmark, r result.Request) (subject.Running, error) {
	return &running{process: p, benchmark: b, request: r}, nil
}

// A running sample is worked out when it first advances. If it is paused, it then meets the
// machine's swings a slice at a time.
type running struct {
	*process
	benchmark *result.Benchmark
	request   result.Request

	sample     *result.Sample
	left, took time.Duration
	began      time.Duration
}

func (r *running) Advance(ctx context.Context, d time.Duration) (done bool, err error) {
	if r.sample == nil {
		r.sample, err = r.run(ctx, r.benchmark, r.request, d)
		if err != nil || d == 0 {
			return err == nil, err
		}
		r.left, r.began = r.sample.Wall, r.elapsed
	}
	slowness := 1.0
	if r.slowness != nil {
		slowness = r.slowness(r.elapsed)
	}
	work := min(r.left, time.Duration(float64(d)/slowness))
	took := time.Duration(float64(work) * slowness * (1 + float64(pauseCost)/float64(d)))
	r.left, r.took, r.elapsed = r.left-work, r.took+took, r.elapsed+took
	if r.left > 0 {
		return false, ctx.Err()
	}
	s, factor := r.sample, float64(r.took)/float64(r.sample.Wall)
	s.Values[metric.Time] *= factor
	for _, unit := range s.Reported {
		s.Values[unit] *= float64(r.elapsed-r.began) / float64(s.Wall) // its own clock counts the pauses
	}
	s.Running = time.Duration(float64(s.Running) * factor)
	s.CPU, s.Waited = time.Duration(float64(s.CPU)*factor), time.Duration(float64(s.Waited)*factor)
	s.Total, s.Wall = s.Total-s.Wall+r.took, r.took
	return true, nil
}

func (r *running) Sample() (*result.Sample, error) { return r.sample, nil }

// run returns a sample. Unless it runs a slice at a time, that has met the machine's swings and taken its time.
func (p *process) run(ctx context.Context, b *result.Benchmark, r result.Request, slice time.Duration) (*result.Sample, error) {
	index, _ := strconv.Atoi(b.Name)
	w := p.benchmarks[index][p.number]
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
	if slice > 0 {
		seen := func(sleep time.Duration) time.Duration {
			return sleep - time.Duration(float64(sleep)*min(float64(sleep)/float64(slice), 1)/2)
		}
		w.asleep, w.rareAsleep = seen(w.asleep), seen(w.rareAsleep)
		w.chores *= 1 + min(float64(tickerPeriod)/float64(slice), 1)
	}
	if p.inOrder {
		w.cold += w.inherited
	}
	if !p.warm {
		w.fixed, p.warm = w.fixed+w.cold, true
	}
	c := w.cost(n, p.coreCount())
	cpu := c.running

	layout := rand.New(rand.NewPCG(p.seed, uint64(p.layout<<32|index<<4|p.number)))
	p.mu.Lock()
	defer p.mu.Unlock()
	factor := math.Exp(p.luck + p.layoutNoise*layout.NormFloat64() + p.noise*p.random.NormFloat64())
	if p.stallEvery > 0 && p.random.IntN(p.stallEvery) == 0 {
		factor += 0.05 * math.Pow(1-p.random.Float64(), -1/1.5)
	}
	if w.chance != nil {
		factor *= w.chance(r)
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

	if p.placement < w.slowShare && !r.OneCore {
		factor *= slowMode
	}
	if p.slowness != nil && slice == 0 {
		moment := p.elapsed
		if shared || r.Watch && !r.Pin {
			moment = p.since // sides that run at once meet the same moments
		}
		if shared && p.parallel {
			// All cores add to one clock, which another's round may have moved between the openings of the sides.
			moment = time.Duration(p.layout) * time.Second
		}
		factor *= p.slowness(moment)
	}
	cpu = time.Duration(float64(cpu) * factor)
	asleep := c.asleep + p.stealFrom(cpu, p.random)
	s := &result.Sample{N: int(n), Wall: cpu + asleep, TimerStarts: 1 + w.resets, TimerStops: 1}
	s.CPU = cpu + time.Duration(float64(c.others)*factor)
	if waiting := w.waiting; waiting+p.waiting > 0 && !shared {
		waiting += p.waiting * p.random.Float64()
		s.Wall = time.Duration(float64(s.Wall) * math.Exp(waitCost*waiting))
		s.Waited = time.Duration(waiting * float64(s.Wall))
	}
	p.elapsed += n * w.untimed
	if slice == 0 {
		p.elapsed += s.Wall
	}
	if shared {
		s.Queued = cpu // while the other side runs
		s.Wall += s.Queued
	}
	s.Total = s.Wall + n*w.untimed
	if w.stall != nil {
		s.Total += w.stall(r)
	}
	if w.live > 0 {
		s.Collections, s.HeapGoal = int(c.collections), uint64(w.heapGoal())
	}
	if w.untimed > 0 {
		s.TimerStops = int(n)
	}
	if r.Watch {
		s.Running, s.Others, s.Resident, s.Wrote = cpu, c.others, w.resident+uint64(2*w.live), w.writes
	}
	s.Set(float64(s.Wall)/float64(n), "ns/op")
	s.Set(w.bytes+w.once/float64(n), "B/op")
	if w.switches > 0 {
		s.SetCount(metric.Switches, w.switches*float64(n)*float64(s.Wall%7)/3, 0)
	}
	if w.selfTimed {
		s.Set(float64(s.Wall)/float64(n)/10*(1+1e-3*p.random.Float64()), "ns/item")
		s.Reported = []string{"sec/item"}
	}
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
