package latencytest_test

import (
	"flag"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/perf/benchunit"

	"github.com/tare/tare/internal/result/metric"
	"github.com/tare/tare/latency"
	"github.com/tare/tare/latency/latencytest"
)

// TestMain shortens the examples.
func TestMain(m *testing.M) {
	flag.Set("test.benchtime", "200000x")
	m.Run()
}

// forms runs work in each of the ways that there are.
func forms(work func()) map[string]func(*testing.B) {
	return map[string]func(*testing.B){
		"Benchmark": func(b *testing.B) {
			bench := latencytest.NewBenchmark(b)
			defer bench.Report()
			for bench.Next() {
				work()
			}
		},
		"BenchmarkTSC": func(b *testing.B) {
			bench := latencytest.NewBenchmarkTSC(b)
			defer bench.Report()
			for bench.Next() {
				work()
			}
		},
		"Loop": func(b *testing.B) {
			loop := latencytest.NewLoop(b)
			defer loop.Report()
			for b.Loop() {
				loop.Lap()
				work()
			}
		},
		"RunParallel": func(b *testing.B) {
			latencytest.RunParallel(b, func(pb *latencytest.PB) {
				for pb.Next() {
					work()
				}
			})
		},
	}
}

func run(t *testing.T, benchtime string, f func(*testing.B)) testing.BenchmarkResult {
	setting := flag.Lookup("test.benchtime").Value
	defer setting.Set(setting.String())
	if err := setting.Set(benchtime); err != nil {
		t.Fatal(err)
	}
	return testing.Benchmark(f)
}

func spin(d time.Duration) {
	for start := latency.Now(); latency.Since(start) < d; {
	}
}

// A busy machine only lengthens laps, and never half of them fifty times over.
func TestOneSlowLapInFifty(t *testing.T) {
	var turn atomic.Int64
	for name, f := range forms(func() {
		if turn.Add(1)%50 == 0 {
			time.Sleep(5 * time.Millisecond)
		} else {
			spin(10 * time.Microsecond)
		}
	}) {
		got := run(t, "500x", f).Extra
		if p50, p99 := got["ns/p50"], got["ns/p99"]; p50 < 9.5e3 || p50 > 500e3 || p99 < 4.9e6 {
			t.Errorf("%s: %v", name, got)
		}
	}
}

func TestNothingIsAddedToMemory(t *testing.T) {
	all := forms(func() {})
	all["many goroutines"] = func(b *testing.B) {
		b.SetParallelism(50)
		all["RunParallel"](b)
	}
	for name, f := range all {
		// The runtime allocates too, and so does b.RunParallel for each goroutine.
		plain := func(b *testing.B) {
			b.SetParallelism(50)
			b.RunParallel(func(pb *testing.PB) {
				for pb.Next() {
				}
			})
		}
		least := func(f func(*testing.B)) uint64 {
			return min(run(t, "40000x", f).MemBytes, run(t, "40000x", f).MemBytes, run(t, "40000x", f).MemBytes)
		}
		var allowed uint64
		if name == "RunParallel" || name == "many goroutines" {
			allowed = 4 * least(plain)
		}
		if got := least(f); got > allowed {
			t.Errorf("%s allocates %d bytes in all, over %d", name, got, allowed)
		}
	}
}

func TestMetricsFollowTheCount(t *testing.T) {
	t.Setenv("TARE_QUANTILES", "")
	for benchtime, want := range map[string]string{
		"9x":    "ns/p50",
		"11x":   "ns/p50 ns/p90",
		"101x":  "ns/p50 ns/p90 ns/p99",
		"1001x": "ns/p50 ns/p90 ns/p99 ns/p99.9",
	} {
		for name, f := range forms(func() {}) {
			units := slices.Sorted(maps.Keys(run(t, benchtime, f).Extra))
			if strings.Join(units, " ") != want {
				t.Errorf("%s at %s reports %v", name, benchtime, units)
			}
			for _, unit := range units {
				if _, tidy := benchunit.Tidy(1, unit); !strings.HasPrefix(tidy, "sec/") || metric.Of(tidy).Better != metric.Lower {
					t.Errorf("%s is not read as a time", unit)
				}
			}
		}
	}
}

func TestQuantilesForTare(t *testing.T) {
	t.Setenv("TARE_QUANTILES", "1")
	got := run(t, "1000x", forms(func() {})["Benchmark"]).Extra
	_, unsupported := got["tare-quantile-0.9993"]
	_, least := got["tare-quantile-0"]
	if len(got) != 4+35 || unsupported || !least || got["tare-quantile-0.999"] != got["ns/p99.9"] || got["tare-quantile-1"] < got["ns/p99.9"] {
		t.Errorf("got %v", got)
	}
}

func TestLapsInTicks(t *testing.T) {
	var bench *latencytest.BenchmarkTSC
	var whole latency.Count
	run(t, "1x", func(b *testing.B) {
		start := latency.TSC()
		for bench = latencytest.NewBenchmarkTSC(b); bench.Next(); {
			spin(time.Millisecond)
		}
		whole = latency.TSCSince(start)
	})
	laps := bench.Float64s()
	if bench.Unit() != "tsc" || len(laps) != 1 || laps[0] > float64(whole) || latency.Count(laps[0]).ApproxDuration() < 990*time.Microsecond {
		t.Errorf("a lap of 1ms within %d ticks gave %v %s", whole, laps, bench.Unit())
	}
}

func TestStoppedTimeIsLeftOut(t *testing.T) {
	type timer interface {
		StopTimer()
		StartTimer()
		Float64s() []float64
	}
	var stopped time.Duration
	pause := func(timer timer) {
		timer.StopTimer()
		start := latency.Now()
		time.Sleep(time.Millisecond)
		stopped += latency.Since(start)
	}
	for want, f := range map[int]func(*testing.B) timer{
		10: func(b *testing.B) timer {
			bench := latencytest.NewBenchmark(b)
			for bench.Next() {
				pause(bench) // Next starts the timer again
			}
			return bench
		},
		9: func(b *testing.B) timer {
			loop := latencytest.NewLoop(b)
			for b.Loop() {
				loop.Lap()
				pause(loop)
				loop.StartTimer()
			}
			return loop
		},
	} {
		var laps []float64
		var running time.Duration
		r := run(t, "10x", func(b *testing.B) {
			stopped = 0
			start := latency.Now()
			laps = f(b).Float64s()
			running = latency.Since(start) - stopped
		})
		var sum float64
		for _, lap := range laps {
			sum += lap
		}
		if len(laps) != want || time.Duration(sum) > running || r.T > running+running/100 {
			t.Errorf("laps %v and a timer at %v, in %v of running", laps, r.T, running)
		}
	}
}
