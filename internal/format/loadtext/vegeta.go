package loadtext

import (
	"regexp"
	"strings"

	"github.com/tare/tare/internal/result/metric"
)

// vegetaText reads what vegeta report prints. Each row names its own columns,
// which have changed between releases.
type vegetaText struct{ open *summary }

var vegetaRow = regexp.MustCompile(`^(Requests|Latencies|Success|Status Codes)\s+\[([^]]+)\]\s*(.*)`)

func (v *vegetaText) take(f *findings, line string) {
	row := vegetaRow.FindStringSubmatch(line)
	if row != nil && row[1] == "Requests" && strings.HasPrefix(row[2], "total") {
		v.open = f.begin("vegeta")
		v.open.mixed = true
	}
	if row == nil || v.open == nil {
		return
	}
	s, cells := v.open, make(map[string]string)
	names, values := strings.Split(row[2], ","), strings.Split(row[3], ",")
	for i := range min(len(names), len(values)) {
		cells[strings.TrimSpace(names[i])] = values[i]
	}
	switch row[1] {
	case "Requests":
		s.requests, s.rate, s.throughput = number(cells["total"]), number(cells["rate"]), number(cells["throughput"])
	case "Latencies":
		s.latencies[metric.Time] = seconds(cells["mean"])
		for name, value := range cells {
			s.percentile(number(name), seconds(value))
		}
	case "Success":
		s.failed = 1 - number(strings.TrimSuffix(cells["ratio"], "%"))/100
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
	earliest, _ = report["earliest"].(string)
	return s, earliest
}
