package httpload

import (
	"math"
	"strconv"

	"github.com/tare/tare/internal/result"
)

// Benchmark is the name under which load is saved and compared. It does not hold
// the URL, since the sides of a comparison often differ in that.
const Benchmark = "Load"

// The tidy units of load, whichever tool sent it. The mean latency is result.Time,
// as an operation is a request. See also PercentileUnit.
const (
	RateUnit  = "req/s"      // successes
	ErrorUnit = "failed/req" // from 0 to 1
)

// Percentiles returns those that are compared.
func Percentiles() []float64 { return []float64{50, 90, 95, 99} }

// PercentileUnit returns the unit of a percentile of latency, such as sec/p99.9.
// It is the tidy form of that of package latencytest.
func PercentileUnit(percent float64) string {
	return "sec/p" + strconv.FormatFloat(percent, 'f', -1, 64)
}

// Directions returns those that result.Rules cannot tell from the units.
func Directions() map[string]result.Direction {
	return map[string]result.Direction{ErrorUnit: result.Lower}
}

// Sample returns the result in the common model, or nil if no request ended. It
// has no latencies if none succeeded.
func (r *Result) Sample() *result.Sample {
	if r.Requests == 0 {
		return nil
	}
	s := &result.Sample{At: r.Started, N: int(r.Requests), Wall: r.Elapsed, Total: r.Elapsed}
	s.Set(r.Rate(), RateUnit)
	s.Set(float64(r.Failed)/float64(r.Requests), ErrorUnit)
	if r.Succeeded() == 0 {
		return s
	}
	s.Set(r.Latency.Mean().Seconds(), result.Time)
	for _, percent := range Percentiles() {
		s.Set(r.Latency.Quantile(percent/100).Seconds(), PercentileUnit(percent))
	}
	for _, q := range Fractions(r.Succeeded()) {
		s.Quantiles = append(s.Quantiles, result.Quantile{Q: q, Seconds: r.Latency.Quantile(q).Seconds()})
	}
	return s
}

// Fractions returns quantiles that trace a distribution of n values: from 0 to 1,
// ten for each nine, as far into the tail as n can tell.
func Fractions(n int64) []float64 {
	var fractions []float64
	for step := 0.0; math.Pow(10, step/10) <= float64(n); step++ {
		fractions = append(fractions, 1-math.Pow(10, -step/10))
	}
	return append(fractions, 1)
}
