package history

import (
	"encoding/json"
	"fmt"
	"math"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/tare/tare/internal/report/document"
	"github.com/tare/tare/internal/result/metric"
	"github.com/tare/tare/internal/store/history"
	"github.com/tare/tare/internal/store/history/timeline"
)

const markup = "<img src=x>\x1b[2J"

// example has a step in time at commit 6, an allocation from commit 9, and a new Go from commit 12.
func example() *timeline.Timeline {
	commit := func(i int) history.Commit {
		return history.Commit{Hash: fmt.Sprintf("%07d", i), Subject: fmt.Sprint("change ", i), Time: time.Unix(int64(i)*86400, 0), Parents: []string{fmt.Sprintf("%07d", i-1)}}
	}
	b := &history.Benchmark{Package: "example.com/m", Name: "Encode", Procs: 2}
	h := &history.History{Notes: []*history.Note{{Commit: commit(3), Text: markup}}}
	for i := 1; i < 16; i++ {
		h.Entries = append(h.Entries, &history.Entry{Commit: commit(i), Reference: new(commit(0)), Go: fmt.Sprint("go1.", 25+i/12), Readings: []history.Reading{
			{Benchmark: b, Unit: metric.Time, Code: history.Same, N: 8, Value: 1e-6 * math.Pow(1.2, float64(min(i/6, 1))), Reference: 1e-6, Error: 1e-9},
			{Benchmark: b, Unit: metric.Bytes, Code: history.Same, N: 8},
			{Benchmark: b, Unit: metric.Allocs, Code: history.Same, N: 8, Value: float64(i / 9)},
		}})
	}
	h.Entries[5].Commit.Subject = markup
	return timeline.New(h, timeline.Options{Tolerance: 0.02})
}

func TestText(t *testing.T) {
	text := string(document.Text(newDocument(example(), new(history.History), false), false))
	for _, want := range []string{
		`Encode +sec/op +16 +▁▁▁▁▁▁██████│████ +1.200µs +worse: step of \+20.0%`,
		`0000006 +<img src=x>\\x1b\[2J +Encode +sec/op +1.000µs +1.200µs +worse`,
		`0000009 +change 9 +Encode +allocs/op +0 +1 +worse: step from 0 to 1`,
		`0000012 +all +go1.26, after go1.25`,
		`0000005 +1970-01-06 +1.000µs +█{20} +change 5`,
		`0000012 +1970-01-13 +1.200µs +█{24} +change 12 +break: go`,
	} {
		if !regexp.MustCompile("(?m)^" + want).MatchString(text) {
			t.Errorf("no line matches %s in\n%s", want, text)
		}
	}
	if strings.Contains(text, "B/op") || strings.Contains(text, "\x1b") {
		t.Errorf("a unit that never changed, or an escape, is in\n%s", text)
	}
}

func TestPageKeepsTextAsText(t *testing.T) {
	page := string(document.HTML(newDocument(example(), new(history.History), false)))
	if strings.Contains(page, "<img") || !strings.Contains(page, "<title>1.200µs 0000006 (1970-01-07): &lt;img") {
		t.Error("a subject is not the text of its point")
	}
}

func TestJSONHasNoChangeFromZero(t *testing.T) {
	data, err := json.Marshal(timelineJSON(example(), nil, nil))
	want := `{"kind":"step","after":"0000008","commit":"0000009","basis":"reference","from":0,"to":1,"change":null,"verdict":"worse"}`
	if err != nil || !strings.HasPrefix(string(data), `{"schema":1,`) || !strings.Contains(string(data), want) {
		t.Errorf("%s, %v", data, err)
	}
}
