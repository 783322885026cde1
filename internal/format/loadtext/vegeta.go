package loadtext

import (
	"regexp"
	"strings"
	"time"

	"github.com/tare/tare/internal/result/metric"
)

// vegetaText reads what vegeta report prints. Each row names its own columns,
// which have changed between releases.
type vegetaText struct {
	open         *summary
	now, earlier totals // of that summary, and of the one before
}

// totals are the figures of a report that move only one way during an attack.
type totals struct {
	*summary
	seconds, fastest float64
	running          bool // they took the place of earlier ones
}

// continues reports whether t is a later report on the same attack, as vegeta report -every prints.
func (t totals) continues(earlier totals) bool {
	const (
		// A repeat of the attack would last as long, to within a request and some delay.
		longer, later = 1.25, 0.4 // times, or else seconds

		alike = 1.5 // the most that the rate of one attack changes between those
	)
	switch {
	case earlier.summary == nil, t.requests < earlier.requests, t.fastest > earlier.fastest, t.slowest < earlier.slowest:
		return false
	case earlier.running:
		return t.seconds >= earlier.seconds
	}
	grew := t.seconds > min(longer*earlier.seconds, earlier.seconds+later) && t.requests > earlier.requests+1
	return grew && max(t.rate/earlier.rate, earlier.rate/t.rate) < alike
}

var vegetaRow = regexp.MustCompile(`^(Requests|Duration|Latencies|Success|Status Codes)\s+\[([^]]{1,200})\]\s*(.*)`)

func (v *vegetaText) take(f *findings, line string) {
	if !strings.Contains(line, "[") {
		return
	}
	row := vegetaRow.FindStringSubmatch(line)
	if row != nil && row[1] == "Requests" && strings.HasPrefix(row[2], "total") {
		v.open = f.begin("vegeta")
		v.open.mixed = true
		v.earlier, v.now = v.now, totals{summary: v.open}
	}
	if row == nil || v.open == nil {
		return
	}
	s, cells := v.open, make(map[string]string)
	names := strings.Split(row[2], ",")
	values := strings.SplitN(row[3], ",", len(names)+1)
	for i, name := range names {
		names[i] = strings.TrimSpace(name)
		if i < len(values) {
			cells[names[i]] = strings.TrimSpace(values[i])
		}
	}
	switch row[1] {
	case "Requests":
		s.requests, s.rate, s.throughput = number(cells["total"]), number(cells["rate"]), number(cells["throughput"])
		s.Offered = offeredRate(s.requests, s.rate)
	case "Duration":
		attack, _ := time.ParseDuration(cells["attack"]) // without it, no report continues another
		v.now.seconds = attack.Seconds()
	case "Latencies":
		v.latencies(f, names, cells)
	case "Success":
		s.failed = 1 - percentage(cells["ratio"])
	case "Status Codes":
		// These are exact, where the ratio rounds one failure in 100,000 to none.
		var all, failed float64
		for field := range strings.FieldsSeq(row[3]) {
			status, count, _ := strings.Cut(field, ":")
			all += number(count)
			if number(status) < 200 || number(status) >= 400 {
				failed += number(count)
			}
		}
		if all == s.requests {
			s.failed = failed / all
		}
	}
}

func (v *vegetaText) latencies(f *findings, names []string, cells map[string]string) {
	s := v.open
	for _, name := range names {
		seconds := f.seconds("the latency "+name, cells[name])
		switch name {
		case "mean":
			s.latencies[metric.Time] = seconds
		case "min":
			v.now.fastest = seconds
		case "max":
			s.slowest = seconds
		default:
			s.percentile(number(name), seconds)
		}
	}
	if v.earlier.seconds > 0 && v.now.continues(v.earlier) {
		f.doubt(v.earlier.Line, "these are running totals of one attack, as vegeta report -every prints; only the last are used")
		v.earlier.withdrawn, v.now.running = true, true
	}
}

// vegetaJSON reads what vegeta report -type json prints, and says when the attack
// began. It returns nil for other JSON.
func vegetaJSON(f *findings, report fields) (s *summary, earliest string) {
	latencies := report.object("latencies")
	if latencies["50th"] == nil {
		return nil, ""
	}
	s = f.begin("vegeta")
	s.mixed = true
	s.latencies[metric.Time] = latencies.number("mean") / 1e9
	for _, name := range latencies.names() {
		s.percentile(number(strings.TrimSuffix(name, "th")), latencies.number(name)/1e9)
	}
	s.requests, s.failed = report.number("requests"), 1-report.number("success")
	s.rate, s.throughput = report.number("rate"), report.number("throughput")
	s.Offered = offeredRate(s.requests, s.rate)
	earliest, _ = report["earliest"].(string)
	return s, earliest
}
