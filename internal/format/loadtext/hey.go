package loadtext

import (
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
)

// heyKept is how many replies hey keeps. It sums the times of all the same.
const heyKept = 1_000_000

// heyText reads hey's summary, and tare load's, which adds to it.
type heyText struct {
	open    *summary
	section string

	facts             fields  // the numbers that are wanted of the section Summary
	replies, refusals float64 // with any status, and with one of 400 or more
	errors            float64 // with none
	counted           bool    // the statuses were reached
}

var (
	heyPercentile = regexp.MustCompile(`^([\d.]+)%%? in ([\d.]+) secs`)
	heyCount      = regexp.MustCompile(`^\[(\d+)\]\s+(\d+ responses$)?`)
)

func (h *heyText) take(f *findings, line string) {
	if line == "Summary:" {
		h.end(f)
		facts := fields{"Total": nil, "Average": nil, "Requests/sec": nil, "Succeeded": nil, "Failed": nil}
		*h = heyText{open: f.begin("hey"), facts: facts}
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
		if _, wanted := h.facts[name]; wanted {
			h.facts[name] = number(strings.TrimSuffix(value, "secs"))
		}
	case "Latency distribution":
		if p := heyPercentile.FindStringSubmatch(line); p != nil && slices.Contains(result.LoadPercentiles(), number(p[1])) {
			h.open.percentile(number(p[1]), number(p[2]))
		}
	case "Status code distribution", "Error distribution":
		h.count(heyCount.FindStringSubmatch(line))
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
	case math.IsNaN(s.rate):
		f.drop(s) // many things print "Summary:"
		return
	case !math.IsNaN(all): // only tare states these
		s.tool, s.requests, s.failed, s.throughput = "tare", all, failed/all, s.rate
	case h.replies == heyKept && s.rate*total > heyKept+h.errors+s.rate/1000:
		f.problem(s.line, "hey keeps only its first million replies, so its percentiles and statuses miss the rest, "+
			"and its mean is wrong and left out")
		delete(s.latencies, metric.Time)
		s.requests = math.Round(s.rate * total)
		s.failed = (h.errors + h.refusals/heyKept*(s.requests-h.errors)) / s.requests
	case h.counted:
		s.requests = h.replies + h.errors
		s.failed = (h.refusals + h.errors) / s.requests
	}
	s.mixed = s.tool == "hey" && h.refusals > 0
	if s.tool == "hey" {
		f.doubtSteps(s)
	}
}

// doubtSteps says so if hey's four decimals are over 5% of the median.
func (f *findings) doubtSteps(s *summary) {
	if median, ok := s.latencies[metric.Percentile(50)]; ok && median < 0.002 && s.failed != 1 {
		f.problem(s.line, "hey rounds to 0.1 ms, which can hide or make a change in latencies this short; "+
			"tare load prints them in full")
	}
}

// heyCSV reads the rows of hey -o csv, or of tare load's. Each heading starts a run.
type heyCSV struct {
	open        *summary
	columns     []string
	times       []float64 // of the successes
	rows        float64
	first, last float64 // seconds
	fine        bool    // it has more than hey's four decimals
}

// take reports whether the line was a heading or a row.
func (c *heyCSV) take(f *findings, line string) bool {
	if strings.HasPrefix(line, "response-time,") {
		c.end(f)
		*c = heyCSV{open: f.begin("hey"), columns: strings.Split(line, ","), first: math.Inf(1)}
		return true
	}
	if c.open == nil || line == "" || line[0] < '0' || line[0] > '9' || !strings.Contains(line, ",") {
		return false
	}
	cells := strings.Split(line, ",")
	cell := func(name string, absent float64) float64 {
		if i := slices.Index(c.columns, name); i >= 0 && i < len(cells) {
			return number(cells[i])
		}
		return absent
	}
	took, status, offset := number(cells[0]), cell("status-code", 200), cell("offset", 0)
	if len(cells) != len(c.columns) || math.IsNaN(took+status+offset) {
		f.problem(f.line, "a row of the CSV is damaged; all such rows are left out")
		return true
	}
	c.rows++
	if status < 400 {
		c.times = append(c.times, took)
	}
	c.first, c.last = min(c.first, offset), max(c.last, offset+took)
	c.fine = c.fine || len(cells[0])-strings.Index(cells[0], ".") > len(".0000")
	return true
}

func (c *heyCSV) end(f *findings) {
	s, n := c.open, float64(len(c.times))
	if s == nil {
		return
	}
	// Old releases have neither of these columns.
	s.requests = c.rows
	if slices.Contains(c.columns, "status-code") {
		s.failed = (c.rows - n) / c.rows
	}
	if slices.Contains(c.columns, "offset") {
		s.throughput = n / (c.last - c.first)
	}
	if n > 0 {
		slices.Sort(c.times)
		var sum float64
		for _, t := range c.times {
			sum += t
		}
		s.latencies[metric.Time] = sum / n
		for _, percent := range result.LoadPercentiles() {
			s.percentile(percent, c.times[int(math.Ceil(percent*n/100))-1])
		}
	}
	if c.fine {
		s.tool = "tare"
	} else {
		f.doubtSteps(s)
	}
}
