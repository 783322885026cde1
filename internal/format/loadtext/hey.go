package loadtext

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
	"github.com/tare/tare/internal/text/phrase"
)

// heyKept is how many replies hey keeps. It sums the times of all the same.
const heyKept = 1_000_000

// heyRounding is the step of its times and of its rate.
const heyRounding = 0.0001

// heyText reads hey's summary, and tare load's, which adds to it.
type heyText struct {
	open    *summary
	section string

	facts             fields  // the numbers that are wanted of the section Summary
	replies, refusals float64 // with any status, and with one of 400 or more
	errors            float64 // with none
	counted           bool    // the statuses were reached
	foreign           string  // a line of the section Summary that hey would not print
}

var (
	heyPercentile = regexp.MustCompile(`^([\d.]+)%%? in ([\d.]+) secs`)
	heySeconds    = regexp.MustCompile(`^\s*(\S+) secs\.?$`)
	heyCount      = regexp.MustCompile(`^\[(\d+)\]\s+(\d+ responses$)?`)
)

func (h *heyText) take(f *findings, line string) {
	if line == "Summary:" {
		h.end(f)
		*h = heyText{open: f.begin("hey"), facts: make(fields)}
	}
	if h.open == nil || line == "" {
		return
	}
	name, value, _ := strings.Cut(line, ":")
	if strings.HasSuffix(line, ":") && !strings.HasPrefix(line, "[") {
		h.section = name
		h.counted = h.counted || name == "Status code distribution"
		return
	}
	switch h.section {
	case "Summary":
		h.fact(f, line, name, value)
	case "Fixed rate":
		h.fixedRate(name, value)
	case "Latency distribution":
		h.percentile(f, line)
	case "Status code distribution", "Error distribution":
		h.count(heyCount.FindStringSubmatch(line))
	}
}

// fact takes a line of the section Summary.
func (h *heyText) fact(f *findings, line, name, value string) {
	switch name {
	case "Total", "Average", "Slowest":
		seconds := heySeconds.FindStringSubmatch(value)
		if seconds == nil {
			h.foreign = cmp.Or(h.foreign, line)
			return
		}
		h.facts[name] = number(seconds[1])
		if math.IsNaN(number(seconds[1])) && seconds[1] != "NaN" {
			f.problem(f.line, "%s is left out: %q is not a number", name, phrase.Clip(seconds[1], 20))
		}
	case "Requests/sec", "Succeeded", "Failed":
		h.facts[name] = number(value)
	case "Success rate", "Count": // of oha and of ghz
		h.foreign = cmp.Or(h.foreign, line)
	}
}

// fixedRate takes a line of the section that tare load adds for -rate.
func (h *heyText) fixedRate(name, value string) {
	n := number(strings.TrimSuffix(value, "/sec"))
	switch {
	case name == "Offered rate" && n > 0:
		h.open.Offered = n
	case name == "Never sent":
		h.open.unsent = n
	}
}

func (h *heyText) percentile(f *findings, line string) {
	p := heyPercentile.FindStringSubmatch(line)
	switch {
	case p == nil && strings.Contains(line, "% in") && h.foreign == "":
		f.problem(f.line, "%q is left out: it is not a percentile in secs; the line may be clipped", phrase.Clip(line, 30))
	case p != nil && slices.Contains(result.LoadPercentiles(), number(p[1])):
		h.open.percentile(number(p[1]), number(p[2]))
	}
}

func (h *heyText) count(row []string) {
	switch {
	case row == nil:
		h.section = "" // the report is over
	case h.section == "Error distribution":
		h.errors += number(row[1])
	case row[2] != "":
		n := number(strings.TrimSuffix(row[2], "responses"))
		h.replies += n
		if number(row[1]) >= 400 {
			h.refusals += n
		}
	}
}

func (h *heyText) end(f *findings) {
	s := h.open
	if s == nil {
		return
	}
	s.rate, s.latencies[metric.Time] = h.facts.number("Requests/sec"), h.facts.number("Average")
	total, failed := h.facts.number("Total"), h.facts.number("Failed")
	switch all := h.facts.number("Succeeded") + failed; {
	case h.facts["Requests/sec"] == nil && h.facts["Slowest"] == nil:
		s.withdrawn = true // many things print "Summary:"
		return
	case h.foreign != "":
		f.problem(s.Line, "this summary is left out: hey prints no line like %q; tare does not read the summaries of oha or ghz",
			phrase.Clip(strings.Join(strings.Fields(h.foreign), " "), 40))
		s.withdrawn = true
		return
	case !math.IsNaN(all): // only tare states these
		s.Tool, s.requests, s.failed, s.throughput = "tare", all, failed/all, s.rate
	case h.replies == heyKept && s.rate*total > heyKept+h.errors+s.rate/1000:
		f.doubt(s.Line, "hey keeps only its first million replies, so its percentiles and statuses miss the rest, "+
			"and its mean is wrong and left out")
		delete(s.latencies, metric.Time)
		s.requests = math.Round(s.rate * total)
		s.failed = (h.errors + h.refusals/heyKept*(s.requests-h.errors)) / s.requests
	case h.counted && h.replies+h.errors > 0:
		s.requests = h.replies + h.errors
		s.failed = (h.refusals + h.errors) / s.requests
	}
	if math.Abs(s.rate*total-s.requests) > 1+(s.rate+total)*heyRounding && s.Tool == "hey" {
		f.lose(s.Line, "the statuses and errors of this summary count %.0f requests, and its rate %.0f; it may be cut short",
			s.requests, s.rate*total)
	}
	s.mixed = s.Tool == "hey" && h.refusals > 0
	if s.Tool == "hey" {
		f.doubtSteps(s)
	}
}

// doubtSteps says so if hey's four decimals are over 5% of the median.
func (f *findings) doubtSteps(s *summary) {
	if median, ok := s.latencies[metric.Percentile(50)]; ok && median < 0.002 && s.failed != 1 {
		f.doubt(s.Line, "hey rounds to 0.1 ms, which can hide or make a change in latencies this short; "+
			"tare load prints them in full")
	}
}
