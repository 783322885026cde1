package explanation

import (
	"regexp"
	"testing"

	"github.com/tare/tare/internal/judge/compare"
	"github.com/tare/tare/internal/report"
	"github.com/tare/tare/internal/store/saved"
	"github.com/tare/tare/internal/text/secret"
)

// Users keep their runs, so one that tare why -prove saved must always give its report.
func TestSavedExplanationAlwaysRenders(t *testing.T) {
	run, err := saved.Load("testdata/why.json.gz")
	if err != nil {
		t.Fatal(err)
	}
	rendering, err := OfRun(compare.Run(run), report.Options{}, "/src/plant", "")
	if err != nil {
		t.Fatal(err)
	}
	for format, wanted := range map[string][]string{
		"text": {
			`3\. \[cpu, worse\] p0.go:10: plant.checksum takes more time \(110ns -> 420ns of CPU\)`,
			`100% called from plant.Process \(all.go:22\)`,
			`> 410ns 10 \| +h = \(h\*31`,
			`plant.valid +p2.go:9 +\+52.3% +\+28.4% to \+80.7% +0 -> 2 +worse`,
			`8 edits together +-0.1% +-7.4% to \+7.8% +unsure\n· plant.fields`,
		},
		"html": {`class="flame`},
		"json": {`"adds_up": true`, `"bond": "pooled"`},
	} {
		got, err := rendering.Render(format, new(secret.Set), false)
		for _, want := range wanted {
			if err != nil || !regexp.MustCompile(want).Match(got) {
				t.Errorf("the %s report lacks %s (error %v)", format, want, err)
			}
		}
	}
}
