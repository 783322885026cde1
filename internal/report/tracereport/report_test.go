package tracereport

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/tare/tare/internal/analysis/tracesum"
	"github.com/tare/tare/internal/report/document"
)

// restless returns a summary whose timeline changes at every step.
func restless(procs int) *tracesum.Summary {
	random := rand.New(rand.NewPCG(1, 2))
	const step = time.Second
	s := &tracesum.Summary{Duration: tracesum.Slices * step, Procs: procs, Demand: make([]time.Duration, procs+1)}
	s.Timeline = tracesum.Timeline{Step: step, Ready: make([]time.Duration, tracesum.Slices)}
	for range procs {
		lane := make([]tracesum.Slice, tracesum.Slices)
		for i := range lane {
			for _, l := range layers() {
				lane[i][l.activity] = time.Duration(random.Int64N(int64(step / 5)))
			}
		}
		s.Timeline.Procs = append(s.Timeline.Procs, lane)
	}
	return s
}

func TestTimelineStaysSmall(t *testing.T) {
	for _, procs := range []int{1, 16, 256} {
		markup := string(timeline(restless(procs)).Markup)
		if lanes := strings.Count(markup, `class="lane"`); lanes != procs || len(markup) > 350_000 {
			t.Errorf("%d processors have %d lanes, in %d bytes", procs, lanes, len(markup))
		}
	}
}

func TestOutline(t *testing.T) {
	if got, want := outline([]float64{0, 1, 1, 0.5, 1.2}), "M0 40H1V0H3V20H4V0H5V40z"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestPatternInEachFormat(t *testing.T) {
	s := restless(2)
	start := tracesum.Place{Function: "a.b/c.<b>", File: "/src/c.go", Line: 7}
	s.Groups = []*tracesum.Group{{Start: start, Count: 1, Peak: 1, Running: s.Duration, Alone: s.Duration}}
	r := &Report{Traces: []*Trace{{Name: "x", Summary: s}}, Top: 1}

	data, err := json.Marshal(r.JSON())
	if want := `"patterns":[{"kind":"serial","function":"a.b/c.\u003cb\u003e","file":"/src/c.go","line":7,`; err != nil || !strings.Contains(string(data), want) {
		t.Errorf("got %s, %v", data, err)
	}
	if text := string(document.Text(r.Document(), false)); !strings.Contains(text, "serial work: for 100% of the time one goroutine ran alone, mostly in c.<b> (c.go:7)") {
		t.Errorf("got:\n%s", text)
	}
	if page := string(document.HTML(r.Document())); !strings.Contains(page, "c.&lt;b&gt; (c.go:7)") {
		t.Error("the page does not show the function's name as text")
	}
}
