package loadtext

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
	"github.com/tare/tare/internal/text/limit"
)

// objects finds the JSON objects that start a line, or follow another, however
// many lines each takes.
type objects struct {
	data            []byte // of the one that is open
	line, depth     int
	quoted, escaped bool

	last    *summary // of the object before
	attack  string   // when its attack began, if it was vegeta's
	running bool     // it took the place of earlier totals of that attack
}

var objectStart = regexp.MustCompile(`^[\s,\[]*\{\s*("|$)`)

func (o *objects) take(f *findings, line string) {
	if strings.HasPrefix(line, "{") {
		o.end(f) // within an object, it would be indented
	}
	for line != "" && (o.depth > 0 || objectStart.MatchString(line)) {
		if o.depth == 0 {
			line = line[strings.IndexByte(line, '{'):]
			o.data, o.line, o.quoted, o.escaped = o.data[:0], f.line, false, false
		}
		n := o.scan(line)
		o.data, line = append(o.data, line[:n]...), line[n:]
		if o.depth == 0 {
			o.read(f)
		}
		if len(o.data) > int(limit.Line) {
			o.end(f)
		}
	}
}

// scan returns how much of text belongs to the open object.
func (o *objects) scan(text string) int {
	for i := range len(text) {
		switch c := text[i]; {
		case o.escaped:
			o.escaped = false
		case o.quoted:
			o.quoted, o.escaped = c != '"', c == '\\'
		case c == '"':
			o.quoted = true
		case c == '{':
			o.depth++
		case c == '}':
			o.depth--
			if o.depth == 0 {
				return i + 1
			}
		}
	}
	return len(text)
}

func (o *objects) end(f *findings) {
	if o.depth > 0 {
		o.depth = 0
		o.read(f)
	}
}

func (o *objects) read(f *findings) {
	has := func(key string) bool { return bytes.Contains(o.data, []byte(`"`+key+`":`)) }
	names := func(word string) bool { return bytes.Contains(o.data, []byte(`"`+word+`"`)) }
	switch {
	case !names("http_req_duration") && !names("latencies") && !names("latency"):
		return
	case len(o.data) > int(limit.Line):
		f.lose(o.line, "a JSON summary is left out: %v", limit.Line.Check(int64(len(o.data))))
		return
	case !json.Valid(o.data):
		f.lose(o.line, "a JSON summary is damaged or cut short, and is left out: %v", json.Unmarshal(o.data, new(struct{})))
		return
	case has("metric") && !has("metrics"):
		f.doubt(o.line, "these are k6's single measurements, not its summary; save that with --summary-export")
		return
	case has("attack") && has("seq"):
		f.doubt(o.line, "these are vegeta's single results, not its report; pass them through vegeta report")
		return
	}
	var report fields
	json.Unmarshal(o.data, &report) // it is known to be an object
	s, attack := vegetaJSON(f, report)
	if attack != "" && attack == o.attack && (s.requests > o.last.requests || o.running && s.requests == o.last.requests) {
		o.last.withdrawn = true // vegeta report -every reports on one attack as it goes
	}
	o.running = o.last != nil && o.last.withdrawn
	o.last, o.attack = s, attack
	if s == nil {
		s = k6JSON(f, o.data)
	}
	if s == nil {
		s = tareJSON(f, report)
	}
	if s != nil {
		s.Line = o.line
	}
}

// tareJSON reads what tare load -format json prints. It returns nil for other JSON.
func tareJSON(f *findings, report fields) *summary {
	latency := report.object("latency")
	if report["schema"] == nil || latency == nil {
		return nil
	}
	s := f.begin("tare")
	s.latencies[metric.Time] = latency.number("mean")
	for _, percent := range result.LoadPercentiles() {
		s.percentile(percent, latency.number(fmt.Sprint("p", percent)))
	}
	s.requests, s.throughput = report.number("requests"), report.number("rate")
	s.failed = report.number("failed") / s.requests
	s.unsent = report.number("unsent")
	if report.number("offered_rate") > 0 {
		s.Offered = report.number("offered_rate")
	}
	return s
}

// fields are a JSON object.
type fields map[string]any

func (f fields) names() []string { return slices.Sorted(maps.Keys(f)) }

func (f fields) object(name string) fields {
	object, _ := f[name].(map[string]any)
	return object
}

// number returns the first of the named fields that is one, or else NaN.
func (f fields) number(names ...string) float64 {
	for _, name := range names {
		if n, ok := f[name].(float64); ok {
			return n
		}
	}
	return math.NaN()
}
