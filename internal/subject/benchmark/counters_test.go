package benchmark

import (
	"go/version"
	"math"
	"runtime"
	"testing"
	"time"

	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
	"github.com/tare/tare/internal/sys/counters"
)

// exerciseCounters checks that the counts are of the timed work alone. The kernel's own count of
// page faults stands in for the processor's events, which a virtual machine seldom has.
func exerciseCounters(t *testing.T, b *Binary) {
	if runtime.GOOS != "linux" || !b.Hooked {
		return
	}
	set := &counters.Set{Events: []counters.Event{{Unit: metric.CacheMisses, Type: 1, Config: 2}, {Unit: metric.Cycles, Type: 1, Config: 1 << 20}}}
	sample := func(name string, r result.Request, slice time.Duration) *result.Sample {
		name = "BenchmarkCalls" + name
		p := b.Counting(set).Process([]string{name}, nil)
		defer p.Close(t.Context())
		if _, err := p.Run(t.Context(), name, result.Request{N: 10, Pause: true}); err != nil {
			t.Fatal(err)
		}
		running, err := p.Start(t.Context(), name, r)
		for done := false; err == nil && !done; {
			done, err = running.Advance(t.Context(), slice)
		}
		if err != nil {
			t.Fatal(err)
		}
		s, _ := running.Sample()
		return s
	}
	allowsEvents := counters.Try(set.Events[0]) == counters.Refusal{}
	if !allowsEvents {
		t.Log("perf_event_open is refused here, so events go untested")
	}
	check := func(name string, s *result.Sample, works float64) {
		t.Helper()
		for unit, each := range map[string]float64{metric.Reads: 2, metric.Writes: 3, metric.Faults: 4, metric.CacheMisses: 4} {
			// The runtime adds a few calls to a sample, and some faults to each thread.
			slack := map[float64]float64{2: 0.05, 3: 0.05, 4: 0.5}[each] * max(works, 1)
			got, ok := s.Count(unit)
			if (allowsEvents || unit != metric.CacheMisses) && (!ok || math.Abs(got.Value-each*works) > slack) {
				t.Errorf("%s has %v %s, want %v", name, got.Value, unit, each*works)
			}
		}
		if _, invented := s.Count(metric.Cycles); invented {
			t.Errorf("%s has a count of an event that does not exist", name)
		}
	}

	const n = 400
	names := []string{"Reset", "Stop", "Parallel"}
	if version.Compare(b.GoVersion, "go1.24") >= 0 {
		names = append(names, "Loop")
	}
	for _, name := range names {
		check(name, sample(name, result.Request{N: n, Procs: 2}, 0), 1)
	}
	check("Stop, watched", sample("Stop", result.Request{N: n, Watch: true, SetAt: 1, Set: func() {}}, 0), 1)
	check("Stop, in slices", sample("Stop", result.Request{N: n}, time.Millisecond), 1)
	check("Threads", sample("Threads", result.Request{N: 20}, 0), 100)

	faults := func(collects bool) float64 {
		return sample("Garbage", result.Request{N: n, Collects: collects}, time.Millisecond).Counts[metric.Faults].Value
	}
	// On a busy machine, the runtime may give the pages back before a sample gets to them.
	fresh, touched := faults(false), min(faults(true), faults(true), faults(true))
	if touched > 0.75*fresh+0.02 {
		t.Errorf("an operation has %v page faults in a heap that was touched, and %v in a fresh one", touched, fresh)
	}

	idle := sample("None", result.Request{N: 200}, time.Millisecond)
	check("None", idle, 0)
	if c := idle.Counts[metric.Switches]; c.Value >= c.Floor {
		t.Errorf("freezes passed for switches: %+v", c)
	}
	if c := sample("Sleep", result.Request{N: 200}, 0).Counts[metric.Switches]; c.Value < max(0.9, c.Floor) {
		t.Errorf("a sleep in each operation gave the switches %+v", c)
	}
}
