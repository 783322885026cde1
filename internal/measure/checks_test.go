package measure

import (
	"math"
	"testing"
	"time"

	"github.com/tare/tare/internal/judge/compare"
	"github.com/tare/tare/internal/judge/stats"
	"github.com/tare/tare/internal/measure/method"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
)

// Each process has its own speed, and so has that of a long round.
func TestPlainChangeExcusesTheLongRoundsNoise(t *testing.T) {
	const reports = 600
	var disputed int
	for seed := range uint64(reports) {
		m := &machine{seed: seed, processNoise: 0.018}
		b := m.compare(t, Options{}, []workload{{cpu: 20 * µs}, {cpu: 16 * µs}}).Run.Benchmarks[0]
		disputed += count(len(b.With(result.Long)) >= leastLong)
	}
	if disputed > reports/40 {
		t.Errorf("%d of %d reports took %d long rounds or more", disputed, reports, leastLong)
	}
}

// The first few short rounds may have met a bad moment, and more of those cost far less than a long one.
func TestShortRoundsAnswerADisputeFirst(t *testing.T) {
	base := workload{cpu: 20 * µs, threads: 2}
	head := base
	head.rareEvery, head.rareCPU = 50_000, 300*time.Millisecond
	m := &machine{seed: 1, noise: 0.04, freezes: true}
	r := row(t, m.compare(t, Options{}, []workload{base, head}), metric.Time)
	var short, long int
	for _, round := range r.Benchmark.Rounds {
		long += count(round.Role == result.Long)
		short += count(round.Role == result.Superseded && long < 2)
	}
	if short != mostRoundsBeforeLong || r.Verdict != compare.Worse {
		t.Errorf("%s, with %d short rounds before the second long one", r.Verdict, short)
	}
}

// The samples are long, for the collector's sake, and the machine swings about as slowly.
func TestLongTriesAloneAreSliced(t *testing.T) {
	measure := func(seed uint64, freezes bool, sharedFactor float64) *result.Benchmark {
		m := quiet(seed)
		m.freezes = freezes
		m.slowness = func(elapsed time.Duration) float64 { return 1 + 0.15*math.Sin(elapsed.Seconds()*11+float64(seed)) }
		base := workload{cpu: 100 * µs, bytes: 20_000, live: 8 << 20}
		head := base
		head.cpu, head.bytes, head.sharedFactor = 80*µs, 16_000, sharedFactor
		return row(t, m.compare(t, Options{Budget: 16 * time.Second}, []workload{base, head}), metric.Time).Benchmark
	}
	var sliced, whole []float64
	for seed := range uint64(20) {
		sound := measure(seed, true, 0)
		sliced = append(sliced, float64(len(sound.With(result.Alone))))
		whole = append(whole, float64(len(measure(seed, false, 0).With(result.Alone))))
		if distorted := measure(seed, true, 0.85); sound.Method != result.Shared || distorted.Method != result.Turns {
			t.Errorf("seed %d: measured in %s, and in %s where sharing distorts it", seed, sound.Method, distorted.Method)
		}
	}
	if stats.Mean(sliced) > 0.75*stats.Mean(whole) {
		t.Errorf("the check took %.1f tries, and %.1f in whole turns", stats.Mean(sliced), stats.Mean(whole))
	}
}

func TestTriesThatCanShowNothingEndEarly(t *testing.T) {
	tries := func(aloneNoise float64, head time.Duration) (mean float64) {
		const reports = 40
		for seed := range uint64(reports) {
			m := &machine{seed: seed, noise: 0.005, aloneNoise: aloneNoise}
			b := m.compare(t, Options{}, []workload{{cpu: 100 * µs}, {cpu: head}}).Run.Benchmarks[0]
			mean += float64(len(b.With(result.Alone))) / reports
		}
		return mean
	}
	// Only the larger change could be told from none in such noise.
	if slight, large := tries(0.15, 106*µs), tries(0.15, 130*µs); slight > 8 || large < 12 {
		t.Errorf("the check took %.1f tries for a slight change, and %.1f for a large one", slight, large)
	}
}

func TestStallInThePilotIsNoUntimedWork(t *testing.T) {
	var stalled bool
	w := workload{cpu: µs, stall: func(r result.Request) time.Duration {
		if stalled || r.N == 1 {
			return 0
		}
		stalled = true
		return 100 * time.Millisecond
	}}
	b := quiet(1).compare(t, Options{}, []workload{w, w}).Run.Benchmarks[0]
	if n := b.With(result.Counted)[0].Samples[0].N; len(b.Warnings) > 0 || n < 20_000 || !stalled {
		t.Errorf("the first sample has %d iterations; %v", n, b.Warnings)
	}
}

func TestLongTriesLeaveASlightChangeItsRounds(t *testing.T) {
	base := workload{cpu: 100 * µs, bytes: 20_000, live: 8 << 20}
	head := base
	head.cpu = 105 * µs
	m := &machine{seed: 1, noise: 0.02, aloneNoise: 0.15}
	b := m.compare(t, Options{}, []workload{base, head}).Run.Benchmarks[0]
	if tries, rounds := len(b.With(result.Alone)), len(b.With(result.Counted)); tries < 5 || 3*tries > 2*rounds {
		t.Errorf("%d tries for %d rounds, in %s", tries, rounds, b.Method)
	}
}

func TestGreatChangeInALargeTableKeepsItsSize(t *testing.T) {
	const reports = 40
	var shared int
	for seed := range uint64(reports) {
		base := workload{cpu: 100 * µs, resident: 80 << 20}
		head := base
		head.cpu, head.sharedFactor = 80*µs, 1.05
		m := &machine{seed: seed, noise: 0.005, aloneNoise: 0.04}
		shared += count(m.compare(t, Options{}, []workload{base, head}).Run.Benchmarks[0].Method == result.Shared)
	}
	if shared > reports/20 {
		t.Errorf("%d of %d reports are from a shared core", shared, reports)
	}
}

// Sharing slows both sides by a fifth, and hides most of the change.
func TestCrowdedTableSoonTakesLongSlices(t *testing.T) {
	base := workload{cpu: 100 * µs, resident: 80 << 20, sharedFactor: 1.24}
	head := workload{cpu: 105 * µs, resident: 80 << 20, sharedFactor: 1.19}
	for seed := range uint64(40) {
		m := &machine{seed: seed, noise: 0.005, sharedNoise: 0.06, freezes: true}
		r := row(t, m.compare(t, Options{}, []workload{base, head}), metric.Time)
		b := r.Benchmark
		inVain, slice := len(b.With(result.Superseded)), b.With(result.Counted)[0].Slice
		if inVain > 8 || slice < 20*time.Millisecond || r.Verdict != compare.Worse || math.Abs(r.Change-0.05) > 0.01 {
			t.Errorf("seed %d: %s by %+.3f in slices of %v, after %d rounds in vain", seed, r.Verdict, r.Change, slice, inVain)
		}
	}
}

// Sharing takes a tenth off the change, which is too little for its check to see.
func TestGreatChangeInATableTakesSlicesAtOnce(t *testing.T) {
	base := workload{cpu: 100 * µs, resident: 80 << 20}
	head := workload{cpu: 80 * µs, resident: 80 << 20, sharedFactor: 1.025}
	for seed := range uint64(10) {
		m := &machine{seed: seed, noise: 0.005, sharedNoise: 0.02, freezes: true}
		r := row(t, m.compare(t, Options{}, []workload{base, head}), metric.Time)
		if inVain := len(r.Benchmark.With(result.Superseded)); inVain != 2 || math.Abs(r.Change+0.2) > 0.01 {
			t.Errorf("seed %d: %+.3f in %s, after %d rounds in vain", seed, r.Change, r.Benchmark.Method, inVain)
		}
	}
}

func TestUncrowdedTableSharesACore(t *testing.T) {
	const reports = 40
	var shared int
	for seed := range uint64(reports) {
		w := workload{cpu: 100 * µs, resident: 80 << 20}
		m := &machine{seed: seed, noise: 0.005, aloneNoise: 0.06, freezes: true}
		shared += count(m.compare(t, Options{}, []workload{w, w}).Run.Benchmarks[0].Method == result.Shared)
	}
	if shared < reports*9/10 {
		t.Errorf("%d of %d reports are from a shared core", shared, reports)
	}
}

// A core that was idle between turns can be slow to start.
func TestSidesThatAreSlowerAloneShareACore(t *testing.T) {
	measure := func(seed uint64, headFactor float64) compare.Row {
		base := workload{cpu: 100 * µs, sharedFactor: 0.7}
		head := workload{cpu: 80 * µs, sharedFactor: headFactor}
		m := &machine{seed: seed, noise: 0.005, aloneNoise: 0.02}
		return row(t, m.compare(t, Options{}, []workload{base, head}), metric.Time)
	}
	for seed := range uint64(10) {
		if r := measure(seed, 0.7); r.Benchmark.Method != result.Shared || math.Abs(r.Change+0.2) > 0.01 {
			t.Errorf("seed %d: %+.3f in %s", seed, r.Change, r.Benchmark.Method)
		}
		if r := measure(seed, 0.6); r.Benchmark.Method == result.Shared {
			t.Errorf("seed %d: %+.3f on a shared core, which favours the head", seed, r.Change)
		}
	}
}

// The machine's speed differs much between a round and its repeat, and hardly between the sides of either.
func TestSwingsDoNotHoldALargeHeapOpen(t *testing.T) {
	const reports = 20
	var soon int
	for seed := range uint64(reports) {
		m := freezing(seed)
		m.slowness = func(elapsed time.Duration) float64 { return 1 + 0.3*math.Sin(elapsed.Seconds()*2+float64(seed)) }
		w := workload{cpu: 100 * µs, bytes: 20_000, live: 8 << 20}
		b := m.compare(t, Options{}, []workload{w, w}).Run.Benchmarks[0]
		soon += count(b.Method == result.Shared && len(b.With(result.Alone)) == method.FewestForCheck)
	}
	if soon < reports*3/4 {
		t.Errorf("%d of %d reports need no more than the fewest tries alone", soon, reports)
	}
}

func TestStealInThePilotIsNoSleep(t *testing.T) {
	const reports = 100
	var refused int
	for seed := range uint64(reports) {
		m := &machine{seed: seed, noise: 0.005, steal: 0.3}
		w := workload{cpu: 10 * µs}
		b := m.compare(t, Options{}, []workload{w, w}).Run.Benchmarks[0]
		refused += count(b.Why == "it spends time asleep or blocked")
	}
	if refused > reports/20 {
		t.Errorf("%d of %d benchmarks that never sleep could not share a core", refused, reports)
	}
}
