package gc

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/tare/tare/internal/experiment/gctune"
	"github.com/tare/tare/internal/report/document"
)

func TestAdvice(t *testing.T) {
	trial := func(gogc int, state gctune.State, change float64) *gctune.Trial {
		return &gctune.Trial{
			Setting: gctune.Setting{GOGC: gogc}, State: state, Times: []float64{1 + change}, Peak: uint64(gogc/10) << 20,
			Change: gctune.Interval{Value: change, Low: change - 0.01, High: change + 0.01},
		}
	}
	base, more, most, rare := trial(100, gctune.Measured, 0), trial(200, gctune.Measured, -0.1), trial(400, gctune.Measured, -0.2), trial(800, gctune.Rare, -0.3)
	trials := []*gctune.Trial{base, more, most, rare, {Setting: gctune.Setting{GOGC: gctune.Off}, State: gctune.Skipped, Reason: "unsafe"}}
	for want, r := range map[string]gctune.Result{
		"use GOGC=400: time -20.0% (-21.0% to -19.0%) against the default, with a peak of 40.00MiB in place of 10.00MiB": {Verdict: gctune.Recommended, Best: most},
		"keep the default: no setting within the cap gains 5%":                                                           {Verdict: gctune.KeepDefault, Best: base, Cap: 11 << 20},
		"nothing fits in 2.000MiB: the lowest peak was 10.00MiB":                                                         {Verdict: gctune.NothingFits, Best: base, Cap: 2 << 20},
		"keep the default for now: no setting was shown to beat it, though GOGC=200 may":                                 {Verdict: gctune.Unsure, Best: more},
		"the runs had too few collections":                                                                               {Verdict: gctune.Unsure, Best: rare},
	} {
		r.Trials = trials
		tuning := &Tuning{Results: []*gctune.Result{&r}}
		text := string(document.Text(tuning.Document(), false))
		data, err := json.Marshal(tuning.JSON())
		if err != nil || !strings.Contains(text, want) || !strings.Contains(string(data), want) {
			t.Errorf("want %q in:\n%s\n%s, %v", want, text, data, err)
		}
		recommends := r.Verdict == gctune.Recommended
		if strings.Contains(text, "recommended") != recommends || strings.Contains(string(data), `"recommended":{"gogc":"400"`) != recommends {
			t.Errorf("the verdict is %s, but got:\n%s\n%s", r.Verdict, text, data)
		}
	}
}
