package loadtext

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tare/tare/internal/result/metric"
	"github.com/tare/tare/internal/text/phrase"
)

// findings are a File while it is being read.
type findings struct {
	File
	summaries []*summary // each becomes a Run at the end, when no more can be said of it
	line      int
	doubts    map[string]bool
}

// problem notes something that is left out.
func (f *findings) problem(line int, format string, args ...any) {
	f.Problems = append(f.Problems, Problem{Line: line, Message: fmt.Sprintf(format, args...)})
}

// lose notes a problem that takes away a run, or some of its requests.
func (f *findings) lose(line int, format string, args ...any) {
	f.Problems = append(f.Problems, Problem{Line: line, Message: fmt.Sprintf(format, args...), Lost: true})
}

// doubt notes a message only at the first line that has it.
func (f *findings) doubt(line int, format string, args ...any) {
	message := fmt.Sprintf(format, args...)
	if f.doubts == nil {
		f.doubts = make(map[string]bool)
	}
	if !f.doubts[message] {
		f.problem(line, "%s", message)
	}
	f.doubts[message] = true
}

// A summary is a run as its tool tells it. A number that it does not give is NaN.
type summary struct {
	Run
	withdrawn bool // it turned out not to be a run

	latencies map[string]float64 // by unit
	slowest   float64
	mixed     bool // they include failed requests

	requests   float64
	failed     float64 // a fraction of them
	throughput float64 // successes a second
	rate       float64 // requests a second, failed or not

	failedChecks float64 // a fraction of k6's checks, which it counts apart from requests
	unsent       float64 // requests, or k6's iterations, that were due and never began
}

// begin starts a summary at the current line.
func (f *findings) begin(tool string) *summary {
	none := math.NaN()
	s := &summary{
		Run: Run{Tool: tool, Line: f.line}, latencies: make(map[string]float64),
		slowest: none, requests: none, failed: none, throughput: none, rate: none,
	}
	f.summaries = append(f.summaries, s)
	return s
}

// percentile records one, if it is one.
func (s *summary) percentile(percent, seconds float64) {
	if percent > 0 && percent < 100 {
		s.latencies[metric.Percentile(percent)] = seconds
	}
}

// complete fills in a summary's Run, and reports whether there is one. Failures are
// taken out of its rate, or a server that failed quickly would seem to have improved.
func (f *findings) complete(s *summary) bool {
	// A wrong reply is a failure too. k6 does not say which requests its checks were on.
	if s.failedChecks > 0 && !(s.failed > s.failedChecks) {
		s.failed = s.failedChecks
	}
	s.Values = make(map[string]float64)
	if s.requests > 0 && s.requests < 1e18 {
		s.Requests = int64(s.requests)
	}
	s.set(metric.RequestRate, s.rate)
	if s.failed >= 0 && s.failed <= 1 {
		s.set(metric.FailureRate, s.failed)
		s.set(metric.RequestRate, s.rate*(1-s.failed))
	}
	s.set(metric.RequestRate, s.throughput)
	timed := s.failed == 1 || f.setLatencies(s)
	if s.requests == 0 || len(s.Values) == 0 {
		f.lose(s.Line, "a summary of %s has no requests, or was cut short, and is left out", s.Tool)
		return false
	}

	var lacks []string
	if !timed {
		lacks = append(lacks, "latencies")
	}
	for _, unit := range []string{metric.RequestRate, metric.FailureRate} {
		if _, ok := s.Values[unit]; !ok {
			lacks = append(lacks, unit)
		}
	}
	if lacks != nil {
		f.lose(s.Line, "this summary of %s gives no %s; it may be cut short", s.Tool, strings.Join(lacks, " or "))
	}
	if s.mixed && s.failed > 0 && s.failed < 1 {
		f.doubt(s.Line, "some requests failed, and %s counts their times among the latencies", s.Tool)
	}
	if s.unsent > 0 {
		what := "requests"
		if s.Tool == "k6" {
			what = "iterations"
		}
		f.problem(s.Line, "%s dropped %.0f %s that were due, so the server had less load than was asked, "+
			"and the latencies leave those out; lower the rate, or allow more at once", s.Tool, s.unsent, what)
	}
	return true
}

func (s *summary) set(unit string, value float64) {
	if value >= 0 && value <= math.MaxFloat64 {
		s.Values[unit] = math.Abs(value)
	}
}

// setLatencies gives the Run those that are possible, and reports whether there are any.
func (f *findings) setLatencies(s *summary) (some bool) {
	const slack = 1.05 // for percentiles that are estimates
	for _, unit := range slices.SortedFunc(maps.Keys(s.latencies), metric.Compare) {
		switch seconds := s.latencies[unit]; {
		case seconds > slack*s.slowest && s.slowest > 0:
			f.problem(s.Line, "%s is left out: %g s is above the maximum of %g s, so a unit is damaged", unit, seconds, s.slowest)
		case seconds > 0: // a zero is a time too short for the tool to print, or one that it did not take
			s.set(unit, seconds)
			some = true
		}
	}
	return some
}

// number returns NaN for what is not one.
func number(text string) float64 {
	n, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil {
		return math.NaN()
	}
	return n
}

// percentage reads the one that starts a text as a fraction, and returns NaN if there is none.
func percentage(text string) float64 {
	percent, _, ok := strings.Cut(text, "%")
	if !ok {
		return math.NaN()
	}
	return number(percent) / 100
}

// seconds reads a duration as Go prints it. For anything else it notes a problem, and returns NaN.
func (f *findings) seconds(name, text string) float64 {
	text = strings.TrimSpace(text)
	// Even minutes are followed by seconds, so 33m is what is left of 33ms.
	number, whole := strings.CutSuffix(text, "s")
	// The sign for micro does not survive every console.
	micro := strings.IndexFunc(number, func(r rune) bool { return r > '~' || r == '?' })
	if micro > 0 {
		number = number[:micro] + "u"
	}
	d, err := time.ParseDuration(number + "s")
	if err != nil || !whole || d < 0 {
		f.problem(f.line, "%s is left out: %q is not a whole duration; the line may be clipped", phrase.Clip(name, 20), phrase.Clip(text, 20))
		return math.NaN()
	}
	return d.Seconds()
}
