package latencytest

import (
	"flag"
	"os"
	"strconv"
	"testing"
	"time"

	"github.com/tare/tare/latency"
)

// report adds the metrics of all the laps, some or all of which are in kept.
func report(b *testing.B, all *latency.Distribution, kept []time.Duration) {
	b.Helper()
	if all.Count() == 0 {
		return
	}
	c := newCurve(all, kept, latency.NowPrecision())
	add := func(q float64, unit string) {
		if c.supports(q) {
			b.ReportMetric(c.quantile(q), unit)
		}
	}
	// These are hrtesting's units, so results from before a switch still compare.
	add(0.5, "ns/p50")
	add(0.9, "ns/p90")
	add(0.99, "ns/p99")
	add(0.999, "ns/p99.9")

	// tare asks for the whole curve, to draw it, and takes it out of the results.
	if os.Getenv("TARE_QUANTILES") == "1" {
		for _, q := range [...]float64{
			0, 0.01, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.45, 0.5, 0.55, 0.6, 0.65, 0.7, 0.75, 0.8, 0.85,
			0.9, 0.92, 0.94, 0.95, 0.96, 0.97, 0.975, 0.98, 0.985, 0.99, 0.993, 0.995, 0.997, 0.998,
			0.999, 0.9993, 0.9995, 0.9997, 0.9998, 0.9999, 0.99995, 0.99999, 1,
		} {
			add(q, "tare-quantile-"+strconv.FormatFloat(q, 'g', -1, 64))
		}
	}
	if warning := all.Warning(); warning != "" && isLastRun(b) {
		b.Log("latencytest: " + warning)
	}
}

// isLastRun tells the run whose result is printed from those that only find
// b.N, each of which would repeat a warning.
func isLastRun(b *testing.B) bool {
	benchtime := flag.Lookup("test.benchtime")
	if benchtime == nil {
		return false
	}
	if goal, err := time.ParseDuration(benchtime.Value.String()); err == nil {
		return b.Elapsed() >= goal
	}
	return benchtime.Value.String() == strconv.Itoa(b.N)+"x"
}
