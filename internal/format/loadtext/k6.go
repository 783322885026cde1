package loadtext

import (
	"cmp"
	"encoding/json"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/tare/tare/internal/result/metric"
)

// k6Text reads the summary at the end of a test, in the layouts from before and
// after k6 1.0. In both, the checks come first, and then the duration. Dropped iterations
// come before that in the old, and after it in the new.
type k6Text struct {
	open    *summary
	partial bool // within a group or scenario, which repeats the metrics for its share

	ended bool // its last metrics have been reached, so what follows is of the next

	// These are for the summary that is about to open.
	failedChecks float64 // the share of them
	dropped      float64 // iterations
}

var (
	k6Metric  = regexp.MustCompile(`(?:^|\s)(http_req_duration|http_req_failed|http_reqs|checks|checks_failed|dropped_iterations|iterations|data_received)\.*: (.*)`)
	k6Section = regexp.MustCompile(`^\S{1,9} (GROUP|SCENARIO): `)
	k6Counts  = regexp.MustCompile(`% +(?:(\d+) out of (\d+)|\S+ (\d+) +\S+ (\d+))`)
	k6Coarse  = regexp.MustCompile(`^0\.[01]\d\D+$`) // its last digit is over 5% of it
	k6Crossed = regexp.MustCompile(`^✗ (?:'|.*\.\.\.: )|thresholds on metrics .* have been crossed|some thresholds have failed`)
	k6Rate    = regexp.MustCompile(`^ *(\d+) +([\d.]+)/s`)
)

func (k *k6Text) take(f *findings, line string) {
	if (strings.HasPrefix(line, "✗") || strings.Contains(line, "thresholds")) && k6Crossed.MatchString(line) {
		f.Crossed = cmp.Or(f.Crossed, f.line)
	}
	switch {
	case strings.HasSuffix(line, "TOTAL RESULTS"), strings.HasPrefix(line, "execution: "):
		*k = k6Text{}
	case k.open != nil && k6Section.MatchString(line):
		k.partial = true
	}
	if k.partial || !strings.Contains(line, ": ") || !slices.ContainsFunc([]string{"http_req", "checks", "iterations", "data_received"},
		func(word string) bool { return strings.Contains(line, word) }) {
		return
	}
	metric := k6Metric.FindStringSubmatch(line)
	switch {
	case metric == nil:
	case metric[1] == "iterations", metric[1] == "data_received":
		k.ended = true
	case metric[1] == "dropped_iterations":
		count, _, _ := strings.Cut(strings.TrimSpace(metric[2]), " ")
		if k.open == nil || k.ended {
			k.dropped = number(count)
		} else {
			k.open.unsent = number(count)
		}
	case metric[1] == "checks":
		k.failedChecks = 1 - k6Share(metric[2])
	case metric[1] == "checks_failed":
		k.failedChecks = k6Share(metric[2])
	case metric[1] == "http_req_duration" && strings.Contains(metric[2], "="):
		k.open = f.begin("k6")
		k.open.mixed, k.open.failedChecks, k.open.unsent = true, k.failedChecks, k.dropped
		*k = k6Text{open: k.open}
	}
	if metric == nil || k.open == nil {
		return
	}
	switch s, values := k.open, metric[2]; metric[1] {
	case "http_req_duration":
		f.k6Trend(s, values)
	case "http_req_failed":
		s.failed = k6Share(values)
	case "http_reqs":
		if n := k6Rate.FindStringSubmatch(values); n != nil {
			s.requests, s.rate = number(n[1]), number(n[2])
		}
	}
}

// k6Trend reads the statistics of the duration, such as avg=2ms p(95)=5ms.
func (f *findings) k6Trend(s *summary, values string) {
	for field := range strings.FieldsSeq(values) {
		name, value, _ := strings.Cut(field, "=")
		if !slices.Contains([]string{"avg", "med", "max"}, name) && !strings.HasPrefix(name, "p(") {
			continue
		}
		if k6Coarse.MatchString(value) {
			f.doubt(s.Line, "k6 rounds to two decimals, which in this unit can hide or make a change; "+
				"leave out --summary-time-unit, or save the summary with --summary-export")
		}
		s.k6Statistic(name, f.seconds(name, value))
	}
}

// k6Share reads a metric of k6's type Rate: how often something was true.
func k6Share(values string) float64 {
	const step = 0.0001 // of the percentage
	rounded, exact := percentage(values), math.NaN()
	switch n := k6Counts.FindStringSubmatch(values); {
	case n == nil:
	case n[1] != "":
		exact = number(n[1]) / number(n[2])
	default:
		exact = number(n[3]) / (number(n[3]) + number(n[4])) // the tick and the cross
	}
	if math.Abs(exact-rounded) <= 2*step {
		return exact
	}
	return rounded // the counts are missing or clipped
}

// k6Statistic records one of a trend, by k6's name for it: avg, med, max or p(95).
func (s *summary) k6Statistic(name string, seconds float64) {
	switch percent, ok := strings.CutPrefix(name, "p"); {
	case name == "avg":
		s.latencies[metric.Time] = seconds
	case name == "max":
		s.slowest = seconds
	case name == "med":
		s.percentile(50, seconds)
	case ok:
		s.percentile(number(strings.Trim(percent, "()")), seconds)
	}
}

// k6JSON reads any of three forms: that of --summary-export, the object that
// handleSummary gets, and the versioned one. It returns nil for other JSON.
func k6JSON(f *findings, data []byte) *summary {
	var file struct {
		Metrics map[string]fields
		Config  struct{ Duration float64 }
		Results struct {
			Metrics []fields
			Checks  struct{ Metrics []fields }
		}
	}
	json.Unmarshal(data, &file) // what has the wrong type stays empty
	metrics := make(map[string]fields)
	maps.Copy(metrics, file.Metrics)
	for _, metric := range append(file.Results.Metrics, file.Results.Checks.Metrics...) {
		name, _ := metric["name"].(string)
		metrics[name] = metric
	}
	var crossed bool
	for name, metric := range metrics {
		crossed = crossed || crossesThreshold(metric)
		if values, ok := metric["values"].(map[string]any); ok {
			metrics[name] = values
		}
	}
	duration, failed, requests := metrics["http_req_duration"], metrics["http_req_failed"], metrics["http_reqs"]
	if duration == nil {
		return nil
	}
	if crossed {
		f.Crossed = cmp.Or(f.Crossed, f.line)
	}
	s := f.begin("k6")
	s.mixed = true
	for _, name := range duration.names() {
		s.k6Statistic(name, duration.number(name)/1000)
	}
	s.failed, s.requests, s.rate = failed.number("rate", "value"), requests.number("count"), requests.number("rate")
	s.unsent = metrics["dropped_iterations"].number("count")
	s.failedChecks = metrics["checks_failed"].number("rate", "value")
	if checks := metrics["checks"]; checks != nil {
		s.failedChecks = checks.number("fails") / (checks.number("passes") + checks.number("fails"))
	}
	if math.IsNaN(s.rate) {
		s.rate = s.requests / file.Config.Duration
	}
	return s
}

// crossesThreshold reports whether a metric has a threshold that failed. An export has true for that, and handleSummary {"ok": false}.
func crossesThreshold(metric fields) bool {
	thresholds := metric.object("thresholds")
	return slices.ContainsFunc(thresholds.names(), func(name string) bool {
		return thresholds[name] == true || thresholds.object(name)["ok"] == false
	})
}
