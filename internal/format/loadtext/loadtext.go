// Package loadtext reads the summaries that load tools print or save: those of k6,
// vegeta, hey and tare load. Each run becomes one sample, in the units of package
// metric. An input may hold any number of runs, of any tools, amid other text.
package loadtext

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
	"github.com/tare/tare/internal/text/decode"
)

// A File is what one input holds. If it is empty, no load tool wrote the input.
type File struct {
	Runs     []Run     // in the order of their lines
	Problems []Problem // likewise
}

// A Run is one summary.
type Run struct {
	Tool     string // k6, vegeta, hey or tare
	Requests int64  // zero if the summary does not say

	// Values holds whichever it gives of metric.Time, each metric.Percentile,
	// metric.RequestRate and metric.FailureRate. All are finite, and none is negative.
	Values map[string]float64
}

// A Problem is a summary that was left out, or a doubt about one that was not.
type Problem struct {
	Line    int
	Message string
}

// Parse reads a whole input.
func Parse(data []byte) *File {
	var reader Reader
	for i, line := range slices.Collect(bytes.Lines(decode.Bytes(data))) {
		reader.Line(i+1, string(line))
	}
	return reader.Finish()
}

// A Reader takes an input a line at a time, so that the reader of another format
// can pass on the lines that it has no use for. The zero value is ready.
type Reader struct {
	found   findings
	k6      k6Text
	vegeta  vegetaText
	hey     heyText
	csv     heyCSV
	objects objects
}

// decoration matches colours, and the time that a CI service puts before a line.
var decoration = regexp.MustCompile(`\x1b\[[0-9;?]*[A-Za-z]|^\x{FEFF}|^\d{4}-\d\d-\d\dT[\d:.]+Z `)

// Line takes the next line, with or without its end.
func (r *Reader) Line(number int, line string) {
	if strings.ContainsAny(line, "\x1b\uFEFFZ") {
		line = decoration.ReplaceAllString(line, "")
	}
	r.found.line = number
	r.objects.take(&r.found, line)
	line = strings.TrimSpace(line)
	if r.csv.take(&r.found, line) {
		return
	}
	r.k6.take(&r.found, line)
	r.vegeta.take(&r.found, line)
	r.hey.take(&r.found, line)
}

// Finish returns what the lines held.
func (r *Reader) Finish() *File {
	f := &r.found
	r.objects.end(f)
	r.csv.end(f)
	r.hey.end(f)
	slices.SortStableFunc(f.summaries, func(a, b *summary) int { return cmp.Compare(a.line, b.line) })
	for _, s := range f.summaries {
		f.add(s)
	}
	slices.SortStableFunc(f.Problems, func(a, b Problem) int { return cmp.Compare(a.Line, b.Line) })
	return &f.File
}

// Bench returns the runs in the standard benchmark format, as results of
// result.LoadBenchmark, after the direction of each unit that needs one.
func (f *File) Bench() []byte {
	var text bytes.Buffer
	directions := result.LoadDirections()
	for _, unit := range slices.Sorted(maps.Keys(directions)) {
		fmt.Fprintf(&text, "Unit %s better=%s\n", unit, directions[unit])
	}
	for _, run := range f.Runs {
		fmt.Fprintf(&text, "Benchmark%s %d", result.LoadBenchmark, max(run.Requests, 1))
		for _, unit := range slices.SortedFunc(maps.Keys(run.Values), metric.Compare) {
			fmt.Fprintf(&text, " %s %s", strconv.FormatFloat(run.Values[unit], 'g', -1, 64), unit)
		}
		text.WriteByte('\n')
	}
	return text.Bytes()
}

// findings are a File while it is being read.
type findings struct {
	File
	summaries []*summary // each becomes a Run at the end, when no more can be said of it
	line      int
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

// begin starts a summary at the current line.
func (f *findings) begin(tool string) *summary {
	none := math.NaN()
	s := &summary{
		tool: tool, line: f.line, latencies: make(map[string]float64),
		requests: none, failed: none, throughput: none, rate: none,
	}
	f.summaries = append(f.summaries, s)
	return s
}

func (f *findings) drop(s *summary) {
	f.summaries = slices.DeleteFunc(f.summaries, func(other *summary) bool { return other == s })
}

// percentile records one, if it is one.
func (s *summary) percentile(percent, seconds float64) {
	if percent > 0 && percent < 100 {
		s.latencies[metric.Percentile(percent)] = seconds
	}
}

// add turns a summary into a Run. Failures are taken out of its
// rate, or a server that failed quickly would seem to have improved.
func (f *findings) add(s *summary) {
	// A wrong reply is a failure too. k6 does not say which requests its checks were on.
	if s.failedChecks > 0 && !(s.failed > s.failedChecks) {
		s.failed = s.failedChecks
	}
	run := Run{Tool: s.tool, Values: make(map[string]float64)}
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
