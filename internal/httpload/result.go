package httpload

import (
	"math"
	"time"

	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
	"github.com/tare/tare/latency"
)

// A Result is what became of the requests after the warm-up.
type Result struct {
	Started     time.Time
	Elapsed     time.Duration // until the last reply
	Interrupted bool
	Workers     int
	Offered     float64 // Options.Rate

	Requests  int64 // that ended, well or badly
	Failed    int64
	Unsent    int64 // were due at a fixed rate, and still waited for a worker at the end
	Resent    int64 // went out again, since a kept connection closed without a reply
	Warmup    int64 // were sent before, and are in no other number
	Discarded int64 // were in flight while tare was suspended, and are in no other number

	Failures []Failure     // the commonest first
	Statuses map[int]int64 // of every whole reply
	HTTP2    int64         // replies that came that way

	// These are of the successes alone. Latency is the sum of Wait, from when a
	// request was due until it was sent, and Service, from then to the last byte.
	// Without a fixed rate, nothing waits.
	Latency, Wait, Service latency.Distribution
	Stages                 [len(Stages{})]latency.Distribution
	Bytes                  int64 // in their bodies, once decompressed

	ByRequest []Part     // in the order of Options.Requests
	Series    []Interval // about 100, and a few hundred if the length was not known
	Warnings  []result.Diagnostic

	lag    latency.Distribution // the part of Wait when a worker was free
	strain strain
}

// A Failure is a cause, and how many requests had it. Its tags are those of tare load's JSON.
type Failure struct {
	Cause
	Count int64 `json:"count"`
}

// A Part is the result of one of the Requests.
type Part struct {
	Name             string
	Requests, Failed int64
	Latency          *latency.Distribution
}

// An Interval sums up the requests that ended within a stretch of the run. Its
// latencies are zero if none succeeded. Its times are in seconds, and its tags
// are those of tare load's JSON.
type Interval struct {
	Start    float64 `json:"start"`
	End      float64 `json:"end"`
	Requests int64   `json:"requests"`
	Failed   int64   `json:"failed"`
	P50      float64 `json:"p50,omitempty"`
	P90      float64 `json:"p90,omitempty"`
	P99      float64 `json:"p99,omitempty"`
	Max      float64 `json:"max,omitempty"`
}

// Rate returns the successes per second.
func (in Interval) Rate() float64 { return perSecond(in.Requests-in.Failed, in.End-in.Start) }

// An Exchange is one request and its reply.
type Exchange struct {
	Request       int           // an index of Options.Requests
	Start         time.Duration // when it was sent, from the start of the run
	Wait, Service time.Duration
	Stages        Stages
	Status        int // zero unless a whole reply came
	Bytes         int64
	Cause         Cause

	lag           time.Duration
	http2, resent bool
}

// Stages are the parts of the service time, over all redirects: connecting, with
// the look-up and the TLS handshake; the look-up alone; writing; the delay until
// the first byte; and reading.
type Stages [5]time.Duration

// Succeeded returns the number of requests that did not fail.
func (r *Result) Succeeded() int64 { return r.Requests - r.Failed }

// Rate returns the successes per second. At a fixed rate, the last request is
// charged its whole turn, so that ten at 10/s do not make 11/s.
func (r *Result) Rate() float64 {
	rate := perSecond(r.Succeeded(), r.Elapsed.Seconds())
	if r.Offered > 0 && r.Requests > 0 {
		return min(rate, r.Offered*(float64(r.Succeeded())/float64(r.Requests)))
	}
	return rate
}

// failedByKind returns the number of failures of each kind that occurred.
func (r *Result) failedByKind() map[Kind]int64 {
	counts := make(map[Kind]int64)
	for _, f := range r.Failures {
		counts[f.Kind] += f.Count
	}
	return counts
}

func perSecond(n int64, seconds float64) float64 {
	if seconds <= 0 {
		return 0
	}
	return float64(n) / seconds
}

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
