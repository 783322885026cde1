package measure

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/tare/tare/internal/judge/compare"
	"github.com/tare/tare/internal/judge/stats"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
)

// freezing is a quiet machine whose processes can be paused.
func freezing(seed uint64) *machine {
	m := quiet(seed)
	m.freezes = true
	return m
}

func TestSlicesKeepTheSizeOfAChange(t *testing.T) {
	const ms = time.Millisecond
	parallel := workload{cpu: 20 * µs, threads: 2}
	with := func(edit func(*workload)) workload {
		w := parallel
		edit(&w)
		return w
	}
	for _, test := range []struct {
		name       string
		base, head workload
		method     result.Method
	}{
		{"more work", parallel, with(func(w *workload) { w.cpu = 22 * µs }), result.Sliced},
		{"less parallelism", parallel, with(func(w *workload) { w.threads, w.others = 1, 4*µs }), result.Sliced},
		{"more waiting for a core", parallel, with(func(w *workload) { w.waiting = 0.2 }), result.Sliced},
		{"a sleep while both cores are busy otherwise", workload{cpu: 40 * ms, threads: 2}, workload{cpu: 40 * ms, threads: 2, asleep: 4 * ms}, result.Turns},
		{"mostly asleep", workload{cpu: µs, asleep: 4 * ms}, workload{cpu: µs, asleep: 6 * ms}, result.Turns},
		{"a frequent sleep", parallel, with(func(w *workload) { w.rareEvery, w.rareAsleep = 300, 3*ms }), result.Turns},
		{"a rare sleep", parallel, with(func(w *workload) { w.rareEvery, w.rareAsleep = 20_000, 50*ms }), result.Turns},
		{"a rare cost", parallel, with(func(w *workload) { w.rareEvery, w.rareCPU = 20_000, 50*ms }), result.Turns},
		{"a chore by the clock", parallel, with(func(w *workload) { w.chores = 0.1 }), result.Turns},
		{"a rare sleep on one thread", workload{cpu: µs}, workload{cpu: µs, rareEvery: 80_000, rareAsleep: 20 * ms}, result.Turns},
		{"a chore on one thread", workload{cpu: 10 * µs}, workload{cpu: 10 * µs, chores: 0.1, sharedFactor: 1.09}, result.Turns},
	} {
		t.Run(test.name, func(t *testing.T) {
			for seed := range uint64(20) {
				m := freezing(seed)
				m.waiting = 0.02
				r, truth := row(t, m.compare(t, Options{}, []workload{test.base, test.head}), metric.Time), m.change(test.base, test.head)
				if r.Verdict != compare.Worse || math.Abs(r.Change-truth) > max(0.015, truth/8) || r.Benchmark.Method != test.method {
					t.Errorf("seed %d: %s by %+.3f in %s (%s); want worse by %+.3f in %s",
						seed, r.Verdict, r.Change, r.Benchmark.Method, r.Benchmark.Why, truth, test.method)
				}
			}
		})
	}
}

// typicalMargin returns the median margin in a unit that an unchanged benchmark has when its time runs out.
func typicalMargin(t *testing.T, w workload, unit string, host func(seed uint64) *machine) float64 {
	var margins []float64
	for seed := range uint64(9) {
		never := func(*result.Benchmark, result.Rules) bool { return false }
		r := host(seed).compare(t, Options{Enough: never}, []workload{w, w})
		margins = append(margins, margin(row(t, r, unit)))
	}
	return stats.Median(margins)
}

func TestEachKindOfNoiseHasItsRemedy(t *testing.T) {
	swings := func(m *machine) {
		m.slowness = func(elapsed time.Duration) float64 { return 1 + 0.3*math.Sin(elapsed.Seconds()*37) }
	}
	for _, test := range []struct {
		name  string
		w     workload
		unit  string
		noise func(*machine)
		most  float64 // of the margin of turns
	}{
		{"the moment", workload{cpu: 400, threads: 2}, metric.Time, swings, 0.25},
		{"the moment, in a metric of its own", workload{cpu: 10 * µs, selfTimed: true}, "sec/item", swings, 0.25},
		{"the process", workload{cpu: 400, threads: 2, slowShare: 0.25}, metric.Time, swings, 0.8},
	} {
		host := func(freezes bool) func(uint64) *machine {
			return func(seed uint64) *machine {
				m := quiet(seed)
				m.freezes = freezes
				test.noise(m)
				return m
			}
		}
		sliced, turns := typicalMargin(t, test.w, test.unit, host(true)), typicalMargin(t, test.w, test.unit, host(false))
		if !(sliced <= test.most*turns) {
			t.Errorf("%s: the margin is %.3f, and %.3f in turns", test.name, sliced, turns)
		}
	}
}

// Brief samples understate contention, so it is not enough that they would be cheaper.
func TestOnlyNoiseThatLastsMakesSamplesBrief(t *testing.T) {
	const reports = 20
	briefReports := func(noise, processNoise float64) (brief int) {
		for seed := range uint64(reports) {
			m := &machine{seed: seed, noise: noise, processNoise: processNoise, freezes: true}
			w := workload{cpu: 400, threads: 2}
			counted := m.compare(t, Options{Count: 30}, []workload{w, w}).Run.Benchmarks[0].With(result.Counted)
			brief += count(counted[len(counted)-1].Samples[0].Wall < 20*time.Millisecond)
		}
		return brief
	}
	if passing, lasting := briefReports(0.06, 0), briefReports(0.03, 0.06); passing > reports/5 || lasting < reports*4/5 {
		t.Errorf("of %d reports, %d end in brief samples if the noise passes, and %d if it lasts", reports, passing, lasting)
	}
}

func TestModesThatEachRunDrawsAgainMakeSamplesBrief(t *testing.T) {
	const reports = 20
	var brief int
	for seed := range uint64(reports) {
		random := rand.New(rand.NewPCG(seed, 0))
		w := workload{cpu: 400, threads: 2, chance: func(result.Request) float64 {
			return 1 + (slowMode-1)*float64(count(random.IntN(4) == 0))
		}}
		counted := freezing(seed).compare(t, Options{Count: 30}, []workload{w, w}).Run.Benchmarks[0].With(result.Counted)
		brief += count(counted[len(counted)-1].Samples[0].Wall < 40*time.Millisecond)
	}
	if brief < reports*9/10 {
		t.Errorf("%d of %d reports end in brief samples", brief, reports)
	}
}

func TestSlowLinksLeaveTimeForBriefRounds(t *testing.T) {
	margin := func(linkTime time.Duration) float64 {
		return typicalMargin(t, workload{cpu: 400, threads: 2, slowShare: 0.25}, metric.Time, func(seed uint64) *machine {
			m := freezing(seed)
			m.linkTime = linkTime
			return m
		})
	}
	if free, slow := margin(0), margin(400*time.Millisecond); slow > 2*free {
		t.Errorf("the margin is %.3f with slow links, and %.3f with free ones", slow, free)
	}
}

func TestOneStallDoesNotMakeSamplesBrief(t *testing.T) {
	var long int
	w := workload{cpu: 400, threads: 2, chance: func(r result.Request) float64 {
		long += count(r.N > 200_000)
		return 1 + float64(count(r.N > 200_000 && long == 3))
	}}
	counted := freezing(1).compare(t, Options{Count: 30}, []workload{w, w}).Run.Benchmarks[0].With(result.Counted)
	if last := counted[len(counted)-1].Samples[0].Wall; last < 40*time.Millisecond || long < 3 {
		t.Errorf("the last sample took %v, and %d were long", last, long)
	}
}

func TestChanceWaitsForACoreAreTakenOut(t *testing.T) {
	got := typicalMargin(t, workload{cpu: 20 * µs, threads: 2}, metric.Time, func(seed uint64) *machine {
		m := freezing(seed)
		m.waiting = 0.5
		return m
	})
	// With them, a pair would vary by 10%, and the margin be 4%.
	if got > 0.025 {
		t.Errorf("the margin is %.3f", got)
	}
}

func TestOwnMetricLeavesOutThePauses(t *testing.T) {
	r := row(t, freezing(1).compare(t, Options{}, []workload{{cpu: 10 * µs, selfTimed: true}, {cpu: 15 * µs, selfTimed: true}}), "sec/item")
	if r.Benchmark.Method != result.Sliced || math.Abs(r.Base/1e-6-1) > 0.05 || math.Abs(r.Change-0.5) > 0.03 {
		t.Errorf("%.3g s an item, and %+.3f, in %s", r.Base, r.Change, r.Benchmark.Method)
	}
}

// Brief rounds revisit layouts. If the noise is theirs, that must not pass for more evidence.
func TestRevisitedLayoutsCountOnce(t *testing.T) {
	t.Parallel()
	const reports = 40
	var misses, revisits int
	for seed := range uint64(reports) {
		m := &machine{seed: seed, noise: 0.002, layoutNoise: 0.15, freezes: true}
		w := workload{cpu: 400, threads: 2}
		r := row(t, m.compare(t, Options{}, []workload{w, w}), metric.Time)
		misses += count(r.Low > 0 || r.High < 0)
		revisits += count(r.Pairs > 2*layoutPool)
	}
	if misses > reports/20 || revisits < reports/2 {
		t.Errorf("%d of %d intervals miss, and %d had many rounds", misses, reports, revisits)
	}
}

func TestModesAreFound(t *testing.T) {
	// A few stalls pass for the slow mode.
	holds := func(r compare.Range, truth float64) int { return count(r.Low-0.01 <= truth && truth <= r.High) }
	for _, shares := range [][2]float64{{0.25, 0.25}, {0.1, 0.3}, {0.3, 0}} {
		const reports = 20
		base, head := workload{cpu: 400, threads: 2, slowShare: shares[0]}, workload{cpu: 440, threads: 2, slowShare: shares[1]}
		var blamed, held int
		for seed := range uint64(reports) {
			m := busyHost(seed)
			m.freezes = true
			b := m.compare(t, Options{Count: 60}, []workload{base, head}).Run.Benchmarks[0]
			if modes := compare.FindModes(b, 1); modes != nil {
				blamed += count(modes.AbsentOnOneCore)
				held += holds(modes.Fast.Change, 0.1) + holds(modes.Slow.BaseShare, shares[0]) + holds(modes.Slow.HeadShare, shares[1])
			}
		}
		if blamed < reports*3/4 || held < 3*reports*4/5 {
			t.Errorf("shares %v: of %d reports, %d blame false sharing, and %d of their intervals hold", shares, reports, blamed, held)
		}
	}
}

func TestNoiseIsSeldomAMode(t *testing.T) {
	t.Parallel()
	const reports = 200
	var found int
	for seed := range uint64(reports) {
		m := busyHost(seed)
		m.freezes, m.processNoise, m.waiting, m.stallEvery = true, 0.1*float64(seed%2), 0.5, 10
		w := workload{cpu: 400, threads: 2}
		modes := compare.FindModes(m.compare(t, Options{Count: 60}, []workload{w, w}).Run.Benchmarks[0], 1)
		found += count(modes != nil)
		if modes != nil && math.Abs(modes.Slow.BaseShare.Value-modes.Slow.HeadShare.Value) > 0.5 {
			t.Errorf("seed %d puts equal sides in different modes: %+v", seed, modes)
		}
	}
	if found > reports/20 {
		t.Errorf("%d of %d reports have two modes", found, reports)
	}
}

func TestTimerThatStopsSeldomEnoughSharesACore(t *testing.T) {
	for between, want := range map[time.Duration]result.Method{300 * µs: result.Shared, 20 * µs: result.Sliced} {
		w := workload{cpu: between, untimed: 10 * µs}
		if b := freezing(1).compare(t, Options{}, []workload{w, w}).Run.Benchmarks[0]; b.Method != want {
			t.Errorf("with %v between stops, it was measured in %s, since %s", between, b.Method, b.Why)
		}
	}
}

func TestBenchmarkThatNeedsSeveralCoresStaysInSlices(t *testing.T) {
	var refusals int
	w := workload{cpu: 400, threads: 2, slowShare: 0.25, fail: func(r result.Request) *result.Outcome {
		if !r.OneCore {
			return nil
		}
		refusals++
		return &result.Outcome{State: result.Skipped, Reason: "it needs two cores"}
	}}
	b := freezing(1).compare(t, Options{}, []workload{w, w}).Run.Benchmarks[0]
	if refusals != 1 || b.Method != result.Sliced || len(b.With(result.Superseded)) > 0 {
		t.Errorf("after %d refusals it was measured in %s, since %s", refusals, b.Method, b.Why)
	}
}
