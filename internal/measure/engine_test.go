package measure

import (
	"context"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/tare/tare/internal/judge/compare"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
)

func quiet(seed uint64) *machine { return &machine{seed: seed, noise: 0.005, layoutNoise: 0.005} }

// Each of these changes is hidden or distorted by some shortcut.
func TestFindsWhatShortcutsHide(t *testing.T) {
	const ms = time.Millisecond
	for _, test := range []struct {
		name       string
		base, head workload
		truth      float64
		method     result.Method
	}{
		{"one busy thread", workload{cpu: 100 * µs}, workload{cpu: 110 * µs}, 0.1, result.Shared},
		{"sleep", workload{cpu: µs, asleep: 4 * ms}, workload{cpu: µs, asleep: 6 * ms}, 0.5, result.Turns},
		{"a little sleep", workload{cpu: 100 * µs}, workload{cpu: 100 * µs, asleep: 4 * µs}, 0.04, result.Turns},
		{"other threads", workload{cpu: ms, others: ms}, workload{cpu: 2 * ms}, 1, result.Turns},
		{"its own clock", workload{cpu: 10 * µs, selfTimed: true}, workload{cpu: 15 * µs, selfTimed: true}, 0.5, result.Turns},
		{"a rare cost", workload{cpu: µs}, workload{cpu: µs, rareEvery: 80_000, rareCPU: 20 * ms}, 0.25, result.Shared},
		{"a rare wait", workload{cpu: µs}, workload{cpu: µs, rareEvery: 80_000, rareAsleep: 20 * ms}, 0.25, result.Turns},
		{"a shared cache", workload{cpu: 10 * µs}, workload{cpu: 11 * µs, sharedFactor: 1.07}, 0.1, result.Turns},
		{"timed set-up", workload{cpu: µs, fixed: 20 * ms}, workload{cpu: 1300, fixed: 20 * ms}, 0.294, result.Shared},
		{"a slow operation", workload{cpu: 1500 * ms}, workload{cpu: 1800 * ms}, 0.2, result.Shared},
	} {
		t.Run(test.name, func(t *testing.T) {
			for seed := range uint64(20) {
				r := row(t, quiet(seed).compare(t, Options{}, []workload{test.base, test.head}), metric.Time)
				if r.Verdict != compare.Worse || math.Abs(r.Change-test.truth) > max(0.015, test.truth/8) || r.Benchmark.Method != test.method {
					t.Errorf("seed %d: %s by %+.3f in %s (%s); want worse by %+.3f in %s",
						seed, r.Verdict, r.Change, r.Benchmark.Method, r.Benchmark.Why, test.truth, test.method)
				}
			}
		})
	}
}

// On a machine as noisy as a busy virtual one, a cost keeps its size however seldom
// it comes, and so does a change that sharing magnifies.
func TestSizesSurviveNoise(t *testing.T) {
	heads := map[string]workload{"a chore by the clock": {cpu: 1110, sharedFactor: 1.09}}
	for _, every := range []int{3000, 8000, 14_000, 20_000, 35_000, 60_000, 150_000, 300_000} {
		heads[fmt.Sprint("every ", every)] = workload{cpu: µs, rareEvery: every, rareCPU: time.Duration(every) * µs / 4}
	}
	for name, head := range heads {
		const reports = 200
		truth := math.Log(float64(head.cpu+head.rareCPU/time.Duration(max(head.rareEvery, 1))) / float64(µs))
		var wrong int
		var took time.Duration
		for seed := range uint64(reports) {
			m := &machine{seed: seed, processNoise: 0.005, aloneNoise: 0.028, sharedNoise: 0.014}
			r := row(t, m.compare(t, Options{}, []workload{{cpu: µs}, head}), metric.Time)
			if ratio := math.Log1p(r.Change) / truth; r.Verdict != compare.Worse || ratio < 1/1.3 || ratio > 1.3 {
				wrong++
			}
			took += m.elapsed / reports
		}
		t.Logf("%s: %d wrong, in %v each", name, wrong, took.Round(time.Second))
		if wrong > reports/20 {
			t.Errorf("%s: %d of %d reports are off by more than 30%%", name, wrong, reports)
		}
	}
}

func TestAllocatingOnceIsNotPerOperation(t *testing.T) {
	r := row(t, quiet(1).compare(t, Options{}, []workload{{cpu: µs}, {cpu: µs, once: 128 << 10}}), metric.Bytes)
	if r.Verdict != compare.Same {
		t.Errorf("%v to %v B/op is %s; go test would show none on either side", r.Base, r.Head, r.Verdict)
	}
}

func TestIterationCountIsFoundOnceAndShared(t *testing.T) {
	b := quiet(1).compare(t, Options{Count: 20}, []workload{{cpu: 50}, {cpu: 200}}).Run.Benchmarks[0]
	counted, counts := false, make(map[int]bool)
	for _, r := range b.Rounds {
		if r.Role == result.Pilot && counted {
			t.Error("a pilot round follows a counted one")
		}
		counted = counted || r.Role == result.Counted
		if r.Samples[0].N != r.Samples[1].N && r.Role != result.Long {
			t.Errorf("a %s round has %d iterations against %d", r.Role, r.Samples[0].N, r.Samples[1].N)
		}
		counts[r.Samples[0].N] = true
	}
	if n := len(b.With(result.Counted)); n < 20 || len(counts) < 20 {
		t.Errorf("%d rounds, of %d lengths; want at least 20 of each", n, len(counts))
	}
}

func TestFixedIterations(t *testing.T) {
	b := quiet(1).compare(t, Options{Iterations: 100}, []workload{{cpu: µs}, {cpu: µs}}).Run.Benchmarks[0]
	for _, r := range b.Rounds {
		if n := r.Samples[0].N; n != 100 && (n != 1 || r.Role != result.Pilot) {
			t.Errorf("a %s round has %d iterations", r.Role, n)
		}
	}
}

// Left to go test, this benchmark would run for eleven days.
func TestStoppedTimerEndsAtTheBudget(t *testing.T) {
	m, w := &machine{seed: 1, noise: 0.3}, workload{cpu: 1, untimed: time.Millisecond}
	b := m.compare(t, Options{Budget: 5 * time.Second}, []workload{w, w}).Run.Benchmarks[0]
	if m.elapsed > time.Minute || b.End != result.OutOfTime {
		t.Errorf("it ended %q after %v of simulated time", b.End, m.elapsed)
	}
	if len(b.Warnings) != 1 || !strings.Contains(b.Warnings[0].Message, "timer stopped") {
		t.Errorf("warnings = %v", b.Warnings)
	}
}

func TestUnsureSaysHowMuchLonger(t *testing.T) {
	m, w := &machine{seed: 1, noise: 0.1}, workload{cpu: µs, others: µs}
	r := row(t, m.compare(t, Options{Budget: 2 * time.Second}, []workload{w, w}), metric.Time)
	if r.Verdict != compare.Unsure || r.MorePairs < r.Pairs || r.Benchmark.RoundSeconds < 0.04 {
		t.Errorf("%s after %d pairs, needing %d more of %.3f s", r.Verdict, r.Pairs, r.MorePairs, r.Benchmark.RoundSeconds)
	}
}

func TestLimitIsMeasuredToOneSide(t *testing.T) {
	limit := 0.19
	m := &machine{seed: 1, noise: 0.01}
	r := row(t, m.compare(t, Options{Limit: &limit}, []workload{{cpu: 10 * µs}, {cpu: 12100}}), metric.Time)
	if !r.Beyond(limit) {
		t.Errorf("stopped at %+.3f to %+.3f", r.Low, r.High)
	}
}

func TestCountersDoNotProlongSampling(t *testing.T) {
	limit := 0.1
	report := func(switches float64) *compare.Report {
		return quiet(1).compare(t, Options{Limit: &limit}, []workload{{cpu: 10 * µs, switches: switches}, {cpu: 10 * µs, switches: 1.1 * switches}})
	}
	plain, counted := report(0), report(5)
	without, with := row(t, plain, metric.Time), row(t, counted, metric.Time)
	if row(t, counted, metric.Switches).Verdict != compare.Unsure || with.Pairs != without.Pairs || with.High != without.High {
		t.Errorf("with counters %+v, and without %+v", counted.Rows, without)
	}
}

func TestFailures(t *testing.T) {
	failed := &result.Outcome{State: result.Failed, Reason: "boom"}
	good := workload{cpu: µs}
	always := workload{cpu: µs, fail: func(result.Request) *result.Outcome { return failed }}
	picky := workload{cpu: µs, fail: func(r result.Request) *result.Outcome {
		if r.N > 100 {
			return failed
		}
		return nil
	}}

	t.Run("only at a count that go test would not pick", func(t *testing.T) {
		r := quiet(1).compare(t, Options{}, []workload{good, picky})
		if b := r.Run.Benchmarks[0]; r.Broken() || b.Method != result.GoTest || r.Rows[0].Pairs < 4 || len(b.Warnings) != 1 {
			t.Errorf("%s from %d pairs in %s, warnings %v", r.Rows[0].Verdict, r.Rows[0].Pairs, b.Method, b.Warnings)
		}
	})
	t.Run("by hanging beside its twin", func(t *testing.T) {
		locked := workload{cpu: µs, fail: func(r result.Request) *result.Outcome {
			if r.Length == 0 {
				return &result.Outcome{State: result.Hung}
			}
			return nil
		}}
		if r := quiet(1).compare(t, Options{}, []workload{good, locked}); r.Broken() || r.Rows[0].Pairs < 4 {
			t.Errorf("%s from %d pairs", r.Rows[0].Verdict, r.Rows[0].Pairs)
		}
	})
	t.Run("in one of two heads", func(t *testing.T) {
		r := quiet(1).compare(t, Options{}, []workload{good, always, {cpu: 2 * µs}})
		if !r.Broken() || r.Rows[0].Verdict != compare.Failed || r.Rows[1].Verdict != compare.Worse {
			t.Errorf("verdicts are %s and %s", r.Rows[0].Verdict, r.Rows[1].Verdict)
		}
	})
	t.Run("on both sides", func(t *testing.T) {
		if r := quiet(1).compare(t, Options{}, []workload{always, always}); r.Broken() || r.Rows[0].Verdict != compare.Failed {
			t.Errorf("verdict is %s, broken %t", r.Rows[0].Verdict, r.Broken())
		}
	})
}

func TestInterruptKeepsWhatIsKnown(t *testing.T) {
	m := quiet(1)
	pair := []workload{{cpu: µs}, {cpu: 2 * µs}}
	run, engine, group := m.setUp(Options{Count: 100}, [][]workload{pair, pair})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	engine.Progress = func(_ *result.Benchmark, rounds int) {
		if rounds == 9 {
			cancel()
		}
	}
	if err := engine.Measure(ctx, group); err != nil {
		t.Fatal(err)
	}
	if r := row(t, compare.Run(run), metric.Time); r.Benchmark.End != result.Cut || r.Pairs != 9 || r.Verdict != compare.Worse {
		t.Errorf("ended %q with %d pairs, %s", r.Benchmark.End, r.Pairs, r.Verdict)
	}
	if m.opened != m.closed {
		t.Errorf("%d processes opened, %d closed", m.opened, m.closed)
	}
}
