package measure

import (
	"flag"
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
)

var scale = flag.Int("scale", 1, "simulate this many times more reports")

// The machines are at least as noisy as a busy virtual one.
var conditions = []struct {
	name string
	make func(seed uint64) *machine
}{
	{"steady", func(seed uint64) *machine {
		return &machine{seed: seed, noise: 0.01, layoutNoise: 0.01, processNoise: 0.005}
	}},
	{"drift", func(seed uint64) *machine {
		return &machine{seed: seed, noise: 0.01, layoutNoise: 0.01, slowness: func(elapsed time.Duration) float64 {
			// A ramp that starts over each minute, under a wave.
			return 1 + math.Mod(elapsed.Seconds(), 60)/100 + 0.15*math.Sin(elapsed.Seconds()*3+float64(seed))
		}}
	}},
	{"heavy tails", func(seed uint64) *machine {
		return &machine{seed: seed, noise: 0.005, layoutNoise: 0.01, stallEvery: 20}
	}},
}

// TestReportsHoldTogether runs the whole engine, early stopping included, on
// reports whose truth is known. Half of the benchmarks share a core and half take
// turns; half are unchanged. It counts the reports with any false alarm, and those
// with any interval that misses.
func TestReportsHoldTogether(t *testing.T) {
	changes := []float64{0, 0.02, 0, -0.2, 0, 0.005, 0, 0.5}
	for _, condition := range conditions {
		for _, size := range []struct{ rows, reports int }{{1, 400}, {10, 60}, {100, 10}, {1000, 1}} {
			t.Run(fmt.Sprintf("%s/%d rows", condition.name, size.rows), func(t *testing.T) {
				t.Parallel()
				var alarms, misses, early, decided int
				reports := size.reports * *scale
				for report := range reports {
					var benchmarks [][]workload
					var truths []float64
					for i := range size.rows {
						kind := report + i
						truth := changes[kind%len(changes)]
						base := workload{cpu: 10 * µs, others: time.Duration(kind/len(changes)%2) * 10 * µs}
						head := base
						head.cpu = time.Duration(math.Round(float64(base.cpu) * (1 + truth)))
						benchmarks, truths = append(benchmarks, []workload{base, head}), append(truths, truth)
					}
					var alarm, miss bool
					i := 0
					for _, row := range condition.make(uint64(report)).compare(t, Options{}, benchmarks...).Rows {
						if row.Unit != metric.Time {
							continue
						}
						alarm = alarm || truths[i] == 0 && row.Verdict.Differs()
						miss = miss || truths[i] < row.Low || truths[i] > row.High
						if row.Benchmark.End == result.Settled {
							early++
						}
						if math.Abs(truths[i]) > 0.1 && row.Verdict.Differs() {
							decided++
						}
						i++
					}
					if alarm {
						alarms++
					}
					if miss {
						misses++
					}
				}
				rows := reports * size.rows
				t.Logf("%d reports: %d with a false alarm, %d with a miss; %d%% of rows stopped early", reports, alarms, misses, 100*early/rows)
				if most := reports / 20; alarms > most || misses > most {
					t.Errorf("more than %d reports are wrong", most)
				}
				// Saying nothing would pass the test above.
				if early < rows/4 || decided < rows/4*9/10 {
					t.Errorf("of %d rows, only %d stopped early and %d large changes were found", rows, early, decided)
				}
			})
		}
	}
}

// The machine changes speed under unchanged code.
func TestChangingMachineIsNoRegression(t *testing.T) {
	for name, slowness := range map[string]func(time.Duration) float64{
		"30% slower midway":     func(elapsed time.Duration) float64 { return 1 + 0.3*min(math.Floor(elapsed.Seconds()/1.5), 1) },
		"1% slower each second": func(elapsed time.Duration) float64 { return math.Pow(1.01, elapsed.Seconds()) },
	} {
		for method, w := range map[result.Method]workload{result.Shared: {cpu: µs}, result.Turns: {cpu: µs, others: µs}} {
			t.Run(name+"/"+string(method), func(t *testing.T) {
				const reports = 100
				var misses int
				for seed := range uint64(reports) {
					m := &machine{seed: seed, noise: 0.002, slowness: slowness}
					r := row(t, m.compare(t, Options{Count: 30}, []workload{w, w}), metric.Time)
					if r.Verdict.Differs() {
						t.Errorf("seed %d: %s by %+.3f", seed, r.Verdict, r.Change)
					}
					if r.Low > 0 || r.High < 0 {
						misses++
					}
					var baseFirst int
					rounds := r.Benchmark.With(result.Counted)
					for _, round := range rounds {
						baseFirst += round.Order[1]
					}
					if 2*baseFirst < len(rounds)-2 || 2*baseFirst > len(rounds)+2 {
						t.Errorf("seed %d: the base went first in %d of %d rounds", seed, baseFirst, len(rounds))
					}
				}
				if misses > reports/20 {
					t.Errorf("%d of %d intervals leave out zero", misses, reports)
				}
			})
		}
	}
}

// One layout is far slower on one side, and the code is the same.
func TestLayoutIsNoRegression(t *testing.T) {
	const reports = 200
	var alarms int
	for seed := range uint64(reports) {
		m := &machine{seed: seed, noise: 0.002, layoutNoise: 0.15}
		r := row(t, m.compare(t, Options{}, []workload{{cpu: µs}, {cpu: µs}}), metric.Time)
		if r.Verdict.Differs() {
			alarms++
		}
		layouts := make(map[int]bool)
		for _, round := range r.Benchmark.With(result.Counted) {
			layouts[round.Layout] = true
		}
		if len(layouts) != r.Pairs || layouts[0] {
			t.Fatalf("seed %d: %d pairs came from %d layouts", seed, r.Pairs, len(layouts))
		}
	}
	if alarms > reports/20 {
		t.Errorf("%d of %d reports raise an alarm", alarms, reports)
	}
}
