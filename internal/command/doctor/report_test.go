package doctor

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/tare/tare/internal/report/document"
	"github.com/tare/tare/internal/result"
)

func TestReport(t *testing.T) {
	shared := Noise{Method: result.Shared, Pairs: 30, Spread: 0.012, Smallest: 0.011, Forecasts: []Forecast{{Change: 0.02, Seconds: 2.5}}}
	turns := Noise{Method: result.Turns, Pairs: 30, Spread: 0.3, Smallest: 0.12, Forecasts: []Forecast{{Change: 0.02, Seconds: 280}}}
	for name, test := range map[string]struct {
		noise []Noise
		want  []string
	}{
		"both":      {[]Noise{shared, turns}, []string{"2% needs", "5m", "1.1% in a benchmark that is one busy thread", "12% in one that blocks", "best case", `"smallest":0.12`}},
		"fell back": {[]Noise{{Method: result.Shared, Abandoned: "it slept"}, turns}, []string{"to turns (it slept)", "12% in any benchmark"}},
		"too few":   {[]Noise{{Method: result.Turns, Pairs: 2}}, []string{"unknown for turns, with only 2 pairs", `"smallest":null`}},
		"none":      {nil, []string{"[1] plug it in", "1 warning, 0 unknown, 0 fine", `"noise":[]`, `"remedy":"plug it in"`}},
	} {
		r := &Report{
			Checks: []Check{warning("on battery", "plug it in").named("power", "power")},
			Goal:   Goal{Budget: 10 * time.Second}, Noise: test.noise,
		}
		data, _ := json.Marshal(r.json())
		got := string(document.Text(r.document(), false)) + string(data)
		for _, want := range test.want {
			if !strings.Contains(got, want) {
				t.Errorf("%s: no %q in\n%s", name, want, got)
			}
		}
	}
}
