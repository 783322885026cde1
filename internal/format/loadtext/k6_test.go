package loadtext

import (
	"strings"
	"testing"
)

func TestFailedChecksAreFailures(t *testing.T) {
	const old = "checks.........................: 100.00% ✓ 400      ✗ 0"
	for _, c := range []struct{ file, before, after string }{
		{"k6-old.txt", old, "checks....: 75.00% ✓ 300 ✗ 100"},
		{"k6-old.txt", old, "✗ checks....: 75.00% 300 out of 400"},
		{"k6-new.txt", "CUSTOM", "checks_total...: 400 20/s\nchecks_succeeded...: 75.00% 300 out of 400\nchecks_failed...: 25.00% 100 out of 400\nCUSTOM"},
		{"k6-export.json", `"metrics": {`, `"metrics": {"checks": {"passes": 300, "fails": 100, "value": 0.75},`},
		{"k6-handled.json", `"metrics":{`, `"metrics": {"checks": {"values": {"passes": 300, "fails": 100, "rate": 0.75}},`},
		{"k6-versioned.json", `"results": {`, `"results": {"checks": {"metrics": [{"name": "checks_failed", "values": {"rate": 0.25}}]},`},
	} {
		// The run that follows has none of them.
		text := example(t, c.file)
		runs := read(strings.Replace(text, c.before, c.after, 1) + "\n" + text).Runs
		if len(runs) != 2 || runs[0].Values["failed/req"] != 0.25 || runs[0].Values["req/s"] != 15 || runs[1].Values["failed/req"] != 0.0025 {
			t.Errorf("%s with %s: %v", c.file, c.after, runs)
		}
	}
}
