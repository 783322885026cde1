package httpload

import (
	"fmt"
	"math"
	"runtime"
	"runtime/metrics"
	"time"

	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/text/phrase"
)

// strain is how hard this process has worked.
type strain struct {
	cores int
	cpu   time.Duration

	// Of a sample of the times that a goroutine was ready to run, how many there
	// were, and the seconds that passed before it ran.
	wakings, ready float64
}

func readStrain() strain {
	s := strain{cores: runtime.GOMAXPROCS(0), cpu: processorTime()}
	sample := []metrics.Sample{{Name: "/sched/latencies:seconds"}}
	metrics.Read(sample)
	histogram := sample[0].Value.Float64Histogram()
	for i, count := range histogram.Counts {
		s.wakings += float64(count)
		s.ready += float64(count) * math.Max(histogram.Buckets[i], 0)
	}
	return s
}

func (s strain) since(before strain) strain {
	return strain{s.cores, s.cpu - before.cpu, s.wakings - before.wakings, s.ready - before.ready}
}

// doubts returns the reasons to think that the numbers are not the server's.
func (r *Result) doubts(wantHTTP2 bool) (warnings []result.Diagnostic) {
	warn := func(remedy, format string, args ...any) {
		warnings = append(warnings, result.Diagnostic{Message: fmt.Sprintf(format, args...), Remedy: remedy})
	}
	if sign := r.bottleneck(); sign != "" {
		warn("the server may be faster than this shows; give tare more cores or a machine of its own, or lower the rate",
			"tare itself was the bottleneck: %s", sign)
	}
	if n := r.failedByKind()[Exhausted]; n > 0 {
		warn("use fewer workers, keep connections alive, or raise ulimit -n",
			"tare itself was the bottleneck: %s failed for want of files or ports on this machine", phrase.Count(int(n), "request"))
	}
	const busy = "if the service time is as it should be, tare needs more workers (-c); if not, the server cannot keep up with this rate"
	if r.Unsent > 0 {
		warn(busy, "%d of the %d requests that were due were never sent, for want of a free worker among %d, so the true latency is higher still",
			r.Unsent, r.Unsent+r.Requests, r.Workers)
	} else if queued := r.Wait.Mean() - r.lag.Mean(); queued > max(r.Latency.Mean()/10, time.Millisecond) {
		warn(busy, "%.0f%% of the latency was spent waiting for a free worker among %d", 100*ratio(queued, r.Latency.Mean()), r.Workers)
	}
	if r.Resent > 0 {
		warn("that is harmless if the server ends idle connections; otherwise it dropped these requests",
			"%s had to be sent again, after a kept connection closed without a reply", phrase.Count(int(r.Resent), "request"))
	}
	if r.Discarded > 0 {
		warn("the server rested meanwhile; run it again undisturbed if that matters",
			"tare was suspended; that time and %s then in flight are left out", phrase.Count(int(r.Discarded), "request"))
	}
	if wantHTTP2 && r.HTTP2 == 0 && len(r.Statuses) > 0 {
		warn("enable HTTP/2 on the server, or on what stands before it", "HTTP/2 was asked for, and the server chose HTTP/1.1")
	}
	return warnings
}

// bottleneck returns the sign, if there is one, that tare held the load back.
func (r *Result) bottleneck() string {
	if r.Elapsed < 500*time.Millisecond {
		return "" // starting up is most of such a run
	}
	s := r.strain
	used := ratio(s.cpu, r.Elapsed)
	ready := seconds(s.ready / max(s.wakings, 1))
	switch {
	case used > 0.85*float64(s.cores):
		return fmt.Sprintf("it used %.0f%% of its %s", 100*min(used/float64(s.cores), 1), phrase.Count(s.cores, "core"))
	case r.lag.Mean() > max(r.Latency.Mean()/4, time.Millisecond):
		return fmt.Sprintf("it sent requests %v late on average, though a worker was free", r.lag.Mean().Round(10*time.Microsecond))
	case used > 0.5 && r.Succeeded() > 0 && ready > r.Service.Mean()/4:
		return fmt.Sprintf("replies waited for it to read them, for about %.0f%% of the service time", 100*min(ratio(ready, r.Service.Mean()), 1))
	}
	return ""
}

func ratio(a, b time.Duration) float64 { return float64(a) / float64(b) }
