package doctorreport

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/tare/tare/internal/command/doctor"
	"github.com/tare/tare/internal/report/document"
	"github.com/tare/tare/internal/result"
)

func TestReport(t *testing.T) {
	shared := doctor.Noise{Method: result.Shared, Pairs: 30, Spread: 0.012, Smallest: 0.011, Forecasts: []doctor.Forecast{{Change: 0.02, Seconds: 2.5}}}
	turns := doctor.Noise{Method: result.Turns, Pairs: 30, Spread: 0.3, Smallest: 0.12, Forecasts: []doctor.Forecast{{Change: 0.02, Seconds: 280}}}
	for name, test := range map[string]struct {
		noise []doctor.Noise
		want  []string
	}{
		"both":      {[]doctor.Noise{shared, turns}, []string{"2% needs", "5m", "1.1% in a benchmark that is one busy thread", "12% in one that blocks", "best case", `"smallest":0.12`}},
		"fell back": {[]doctor.Noise{{Method: result.Shared, Abandoned: "it slept"}, turns}, []string{"to turns (it slept)", "12% in any benchmark"}},
		"too few":   {[]doctor.Noise{{Method: result.Turns, Pairs: 2}}, []string{"unknown for turns, with only 2 pairs", `"smallest":null`}},
		"none":      {nil, []string{"[1] plug it in", "1 warning, 0 unknown, 0 fine", `"noise":[]`, `"remedy":"plug it in"`}},
	} {
		r := &doctor.Report{
			Checks: []doctor.Check{{Name: "power", Status: doctor.Warning, Finding: "on battery", Remedy: "plug it in"}},
			Goal:   doctor.Goal{Budget: 10 * time.Second}, Noise: test.noise,
		}
		data, _ := json.Marshal(JSON(r))
		got := string(document.Text(Document(r), false)) + string(data)
		for _, want := range test.want {
			if !strings.Contains(got, want) {
				t.Errorf("%s: no %q in\n%s", name, want, got)
			}
		}
	}
}
