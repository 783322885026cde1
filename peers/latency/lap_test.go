// Package latency_test measures and checks package latency beside its peers.
package latency_test

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/loov/hrtime"

	"github.com/tare/tare/latency"
)

// BenchmarkLap reports what an empty lap costs, with its share of setting up and
// finishing. The rivals take short turns, and each is given its median, so the
// ratios hold on a machine whose speed varies.
func BenchmarkLap(b *testing.B) {
	const laps = 1 << 16
	rivals := []struct {
		name string
		run  func()
	}{
		{"hrtime", func() {
			for bench := hrtime.NewBenchmark(laps); bench.Next(); {
			}
		}},
		{"exact", func() {
			for bench := latency.NewBenchmark(laps); bench.Next(); {
			}
		}},
		{"beyond", func() func() {
			bench := latency.NewBenchmark(math.MaxInt)
			return func() {
				for range laps {
					bench.Next()
				}
			}
		}()},
		{"fenced-read", func() {
			for range laps {
				latency.RDTSCP()
			}
		}},
		{"bare-read", func() {
			for range laps {
				latency.RDTSC()
			}
		}},
	}
	times := make([][]time.Duration, len(rivals))
	for b.Loop() {
		for i, r := range rivals {
			start := time.Now()
			r.run()
			times[i] = append(times[i], time.Since(start))
		}
	}
	cost := make(map[string]float64)
	for i, r := range rivals {
		slices.Sort(times[i])
		cost[r.name] = float64(times[i][len(times[i])/2]) / laps
		b.ReportMetric(cost[r.name], "ns/"+r.name)
	}
	for _, ours := range []string{"exact", "beyond"} {
		b.ReportMetric(cost[ours]/cost["hrtime"], ours+"/hrtime")
		b.ReportMetric(cost[ours]/cost["bare-read"], ours+"/bare-read")
	}
	b.ReportMetric(0, "ns/op")
}

// BenchmarkHundredMillion shows the memory of that many laps, and of reading them.
func BenchmarkHundredMillion(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		bench := latency.NewBenchmark(100_000_000)
		for bench.Next() {
		}
		bench.Histogram(10)
		bench.Laps()
		bench.Float64s()
	}
}
