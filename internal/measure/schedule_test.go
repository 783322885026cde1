package measure

import (
	"math"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tare/tare/internal/judge/compare"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
)

func TestOnlySmallBenchmarksRunBesideOthers(t *testing.T) {
	kinds := []workload{{}, {resident: 100 << 20}, {}, {writes: true}, {others: 10 * µs}, {}}
	var mu sync.Mutex
	cores := make([]map[int]bool, len(kinds))
	var benchmarks [][]workload
	for i, base := range kinds {
		cores[i], base.cpu = make(map[int]bool), 10*µs
		head := base
		head.cpu, head.observe = 11*µs, func(r result.Request) {
			mu.Lock()
			defer mu.Unlock()
			if r.Pin {
				cores[i][r.Core] = true
			}
		}
		benchmarks = append(benchmarks, []workload{base, head})
	}
	m := quiet(1)
	run, engine, group := m.setUp(Options{Budget: time.Minute}, benchmarks)
	var finished int
	engine.Machine.Cores, engine.Machine.FastCores, engine.Machine.ParallelCores = []int{0, 1}, []int{0}, []int{7, 8}
	engine.Finished = func(*result.Benchmark) { finished++ }
	if err := engine.Measure(t.Context(), group); err != nil {
		t.Fatal(err)
	}
	for i, b := range run.Benchmarks {
		if beside := cores[i][7] || cores[i][8]; beside != slices.Contains([]int{0, 2, 5}, i) || cores[i][1] {
			t.Errorf("benchmark %d ran on cores %v", i, cores[i])
		}
		if r := compare.Benchmark(b, run.Rules, b.End)[0]; r.Verdict != compare.Worse || math.Abs(r.Change-0.1) > 0.02 {
			t.Errorf("benchmark %d is %s by %+.3f", i, r.Verdict, r.Change)
		}
	}
	if finished != len(kinds) || m.opened != m.closed {
		t.Errorf("%d finished; %d processes opened, %d closed", finished, m.opened, m.closed)
	}
}

func TestFasterSideYields(t *testing.T) {
	var nice [2]int
	side := func(i int, cpu time.Duration) workload {
		return workload{cpu: cpu, observe: func(r result.Request) { nice[i] = max(nice[i], r.Nice) }}
	}
	quiet(1).compare(t, Options{}, []workload{side(0, 20*µs), side(1, 10*µs)})
	if nice != [2]int{0, 3} {
		t.Errorf("a head twice as fast ran at niceness %v", nice)
	}
}

// Each side holds a lock from its set-up to its end, so they can never both be set.
func TestSetUpThatTakesALock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		lock := make(chan bool, 1)
		w := workload{cpu: 10 * µs, resets: 1, observe: func(r result.Request) {
			if r.SetAt == 1 {
				r.Set()
			}
			lock <- true
			if r.SetAt == 2 {
				r.Set()
			}
			<-lock
		}}
		start := time.Now()
		r := row(t, quiet(1).compare(t, Options{}, []workload{w, w}), metric.Time)
		if waited := time.Since(start); r.Verdict != compare.Same || waited != time.Second {
			t.Errorf("%s, after waiting for %v", r.Verdict, waited)
		}
	})
}

// The budget ends before the check of sharing could have finished.
func TestMagnifiedChangeAtTheBudget(t *testing.T) {
	for seed := range uint64(20) {
		m := &machine{seed: seed, noise: 0.005, aloneNoise: 0.01}
		r := row(t, m.compare(t, Options{}, []workload{{cpu: 500 * time.Millisecond}, {cpu: 555 * time.Millisecond, sharedFactor: 1.09}}), metric.Time)
		if math.Abs(r.Change-0.11) > 0.03 {
			t.Errorf("seed %d: %s by %+.3f in %s", seed, r.Verdict, r.Change, r.Benchmark.Method)
		}
	}
}

func TestLeavingTheOthersRepeatsNoLayout(t *testing.T) {
	m := quiet(1)
	run, engine, group := m.setUp(Options{Count: 12}, [][]workload{{{cpu: µs}, {cpu: µs}}})
	engine.Machine.ParallelCores = []int{0, 1}
	engine.Progress = func(_ *result.Benchmark, rounds int) {
		group.Subjects[0].(*side).benchmarks[0][1].writes = rounds >= 5
	}
	if err := engine.Measure(t.Context(), group); err != nil {
		t.Fatal(err)
	}
	layouts := make(map[int]bool)
	rounds := run.Benchmarks[0].With(result.Counted)
	for _, r := range rounds {
		layouts[r.Layout] = true
	}
	if len(layouts) != len(rounds) {
		t.Errorf("%d pairs came from %d layouts", len(rounds), len(layouts))
	}
}

// The first benchmark's long round lasts until the second has all its rounds.
func TestNoCoreWaitsForAnothersRound(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		secondDone := make(chan struct{})
		first, second := workload{cpu: 10 * µs}, workload{cpu: 10 * µs}
		first.observe = func(r result.Request) {
			if r.Expect > time.Second {
				<-secondDone
			}
		}
		m := quiet(1)
		m.parallel = true
		run, engine, group := m.setUp(Options{Count: 12}, [][]workload{{first, first}, {second, second}})
		var order []string
		engine.Finished = func(b *result.Benchmark) {
			order = append(order, b.Name)
			if b == run.Benchmarks[1] {
				close(secondDone)
			}
		}
		if err := engine.Measure(t.Context(), group); err != nil {
			t.Fatal(err)
		}
		if !slices.Equal(order, []string{"1", "0"}) || len(run.Benchmarks[0].With(result.Long)) == 0 {
			t.Errorf("they finished in the order %v", order)
		}
	})
}

func TestLongRoundThatCollectsIsRepeatedWithASpareCore(t *testing.T) {
	const fastCore = 0
	for live, wantAlone := range map[float64]bool{0: false, 1 << 20: true} {
		base := workload{cpu: 10 * µs, bytes: 1000, live: live}
		head := base
		head.rareEvery, head.rareCPU = 50_000, 100*time.Millisecond
		var cores []int
		head.observe = func(r result.Request) {
			if r.Pin && r.Expect > time.Second {
				cores = append(cores, r.Core)
			}
		}
		run, engine, group := quiet(1).setUp(Options{}, [][]workload{{base, head}})
		engine.Machine.FastCores, engine.Machine.ParallelCores, engine.Machine.ShortSlices = []int{fastCore}, []int{7, 8}, true
		if err := engine.Measure(t.Context(), group); err != nil {
			t.Fatal(err)
		}
		r := row(t, compare.Run(run), metric.Time)
		if len(cores) < leastLong || cores[0] == fastCore || (cores[1] == fastCore) != wantAlone || r.Verdict != compare.Worse {
			t.Errorf("with %.0f live bytes, it is %s, and the long rounds ran on cores %v", live, r.Verdict, cores)
		}
	}
}
