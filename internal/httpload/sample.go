package httpload

import (
	"math"

	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
)

// Sample returns the result in the common model, or nil if no request ended. It
// has no latencies if none succeeded.
func (r *Result) Sample() *result.Sample {
	if r.Requests == 0 {
		return nil
	}
	s := &result.Sample{At: r.Started, N: int(r.Requests), Wall: r.Elapsed, Total: r.Elapsed}
	s.Set(r.Rate(), metric.RequestRate)
	s.Set(float64(r.Failed)/float64(r.Requests), metric.FailureRate)
	if r.Succeeded() == 0 {
		return s
	}
	s.Set(r.Latency.Mean().Seconds(), metric.Time)
	for _, percent := range result.LoadPercentiles() {
		s.Set(r.Latency.Quantile(percent/100).Seconds(), metric.Percentile(percent))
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
