package loadtext

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tare/tare/internal/result/metric"
)

// findings are a File while it is being read.
type findings struct {
	File
	line int
}

// problem notes a message at the first line that has it.
func (f *findings) problem(line int, format string, args ...any) {
	message := fmt.Sprintf(format, args...)
	if !slices.ContainsFunc(f.Problems, func(p Problem) bool { return p.Message == message }) {
		f.Problems = append(f.Problems, Problem{line, message})
	}
}

// A summary is a run as its tool tells it. A number that it does not give is NaN.
type summary struct {
	tool      string
	line      int
	latencies map[string]float64 // by unit
	mixed     bool               // they include failed requests

	requests   float64
	failed     float64 // a fraction of them
	throughput float64 // successes a second
	rate       float64 // requests a second, failed or not

	failedChecks float64 // a fraction of k6's checks, which it counts apart from requests
}

func (f *findings) begin(tool string) *summary {
	none := math.NaN()
	return &summary{
		tool: tool, line: f.line, latencies: make(map[string]float64),
		requests: none, failed: none, throughput: none, rate: none,
	}
}

// percentile records one, if it is one.
func (s *summary) percentile(percent, seconds float64) {
	if percent > 0 && percent < 100 {
		s.latencies[metric.Percentile(percent)] = seconds
	}
}

// add turns a summary, which may be nil, into a Run. Failures are taken out of its
// rate, or a server that failed quickly would seem to have improved.
func (f *findings) add(s *summary) {
	if s == nil {
		return
	}
	// A wrong reply is a failure too. k6 does not say which requests its checks were on.
	if s.failedChecks > 0 && !(s.failed > s.failedChecks) {
		s.failed = s.failedChecks
	}
	run := Run{Tool: s.tool, Line: s.line, Values: make(map[string]float64)}
	set := func(unit string, value float64) {
		if value >= 0 && value <= math.MaxFloat64 {
			run.Values[unit] = math.Abs(value)
		}
	}
	if s.requests > 0 && s.requests < 1e18 {
		run.Requests = int64(s.requests)
	}
	set(metric.RequestRate, s.rate)
	if s.failed >= 0 && s.failed <= 1 {
		set(metric.FailureRate, s.failed)
		set(metric.RequestRate, s.rate*(1-s.failed))
	}
	set(metric.RequestRate, s.throughput)
	for unit, seconds := range s.latencies {
		// A zero is a time too short for the tool to print, or one that it did not take.
		if seconds > 0 && s.failed != 1 {
			set(unit, seconds)
		}
	}
	if s.requests == 0 || len(run.Values) == 0 {
		f.problem(s.line, "a summary of %s has no requests, or was cut short, and is left out", s.tool)
		return
	}
	if s.mixed && s.failed > 0 && s.failed < 1 {
		f.problem(s.line, "some requests failed, and %s counts their times among the latencies", s.tool)
	}
	f.Runs = append(f.Runs, run)
}

// number returns NaN for what is not one.
func number(text string) float64 {
	n, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil {
		return math.NaN()
	}
	return n
}

// seconds reads a Go duration, and returns NaN for what is not one.
func seconds(text string) float64 {
	// The sign for micro does not survive every console.
	if i := strings.IndexFunc(text, func(r rune) bool { return r > '~' }); i > 0 && strings.HasSuffix(text, "s") {
		text = text[:i] + "us"
	}
	d, err := time.ParseDuration(strings.TrimSpace(text))
	if err != nil {
		return math.NaN()
	}
	return d.Seconds()
}
