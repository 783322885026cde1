package loadtext

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestSavedAgain(t *testing.T) {
	text := example(t, "hey.csv")
	eachRow := func(separator string, change func(cells []string) []string) (out string) {
		for line := range strings.Lines(text) {
			out += strings.Join(change(strings.Split(strings.TrimSpace(line), ",")), separator) + "\n"
		}
		return out
	}
	for form, text := range map[string]string{
		"tabs":             strings.ReplaceAll(text, ",", "\t"),
		"spaces":           strings.ReplaceAll(text, ",", ", "),
		"decimal commas":   "sep=;\n" + strings.NewReplacer(",", ";", ".", ",").Replace(text),
		"quoted commas":    `"` + strings.NewReplacer(",", `","`, ".", ",", "\n", "\"\n\"").Replace(strings.TrimSpace(text)) + `"`,
		"capitals":         strings.ToUpper(strings.ReplaceAll(text, "-", " ")),
		"no zeros":         strings.ReplaceAll(text, ",0.0000", ",0"),
		"a title and gaps": "My run,,,\n" + strings.ReplaceAll(text, "\n", "\n,,,,,,,\n"),
		"empty columns":    eachRow("\t", func(cells []string) []string { return slices.Concat([]string{""}, cells, []string{""}) }),
		"reversed":         eachRow(",", func(cells []string) []string { slices.Reverse(cells); return cells }),
	} {
		f := read(text)
		if d := diff([]Run{examples()["hey.csv"]}, f); d != "" || f.Problems != nil {
			t.Errorf("%s: %v %s", form, f.Problems, d)
		}
	}
}

// An edit to an example must be told of, and must leave no wrong value.
func TestNothingIsLostInSilence(t *testing.T) {
	for _, c := range []struct{ file, before, after, problem, lost string }{
		{"k6-new.txt", "1.25s p(95)=1m2s", "1.25s p(95)=1m", "not a whole duration", "sec/p95"},
		{"k6-old.txt", "med=980µs", "med=980s", "above the maximum", "sec/p50"},
		{"k6-old.txt", "20/s", "2", "gives no req/s", "req/s"},
		{"k6-old.txt", "✗ 399", "✗ 3", "", ""},
		{"k6-old.txt", "med=980µs", "med=0.00s", "k6 rounds", "sec/p50"},
		{"k6-old.txt", "http_req_blocked", "dropped_iterations...: 7 1/s\n", "dropped 7 iterations", ""},
		{"k6-new.txt", "20/s", "20/s\ndropped_iterations...: 7 1/s", "dropped 7 iterations", ""},
		{"k6-export.json", `"metrics": {`, `"metrics": {"dropped_iterations": {"count": 7},`, "dropped 7 iterations", ""},
		{"vegeta.txt", "15.34ms, 16.404ms", "15.34m", "not a whole duration", "sec/p99"},
		{"hey.txt", "0.0271 secs\n", "0.02\n", "not a percentile", "sec/p99"},
		{"hey.txt", "  Slowest", "  Success rate:\t100.00%\n  Slowest", "oha", "all"},
		{"hey.txt", "0.0118 secs", "11.80 ms", "ghz", "all"},
		{"hey.csv", "0.0113,", "n/a,0,0,0,0,0,200,0\n0.0113,", "damaged", ""},
		{"hey.csv", "response-time,DNS+dialup,DNS,Request-write,Response-delay", "response_time,a,b,c,d", "", "all"},
	} {
		want := []Run{examples()[c.file]}
		want[0].Values = maps.Clone(want[0].Values)
		delete(want[0].Values, c.lost)
		switch c.lost {
		case "all":
			want = nil
		case "req/s":
			want[0].Requests = 0
		}
		f := read(strings.Replace(example(t, c.file), c.before, c.after, 1))
		if d := diff(want, f); d != "" || !strings.Contains(fmt.Sprint(f.Problems), c.problem) {
			t.Errorf("%s with %q: %v %s", c.file, c.after, f.Problems, d)
		}
	}
}

func TestRunsThatAreNotRepeats(t *testing.T) {
	attack := func(requests int, seconds float64, slowest string) string {
		return fmt.Sprintf("Requests [total, rate] %d, %.2f\nDuration [total, attack] 0s, %gs\n"+
			"Latencies [min, mean, max] 1ms, 2ms, %s\nSuccess [ratio] 100.00%%\n", requests, float64(requests)/seconds, seconds, slowest)
	}
	every := attack(50, 0.98, "5ms") + attack(100, 1.98, "5ms") + attack(110, 2.18, "6ms")
	for name, c := range map[string]struct {
		text, problem string
		want          []string
	}{
		"repeats":        {attack(1000, 9.99, "5ms") + attack(1001, 10, "6ms"), "", []string{"Load 1000", "Load 1001"}},
		"running totals": {every + every, "running totals", []string{"Load 110", "Load 110"}},
		"their tail":     {attack(5000, 50, "5ms") + attack(5100, 51, "5ms") + attack(5200, 52, "5ms"), "running totals", []string{"Load 5200"}},
		"slow repeats":   {attack(10, 10, "5ms") + attack(11, 11, "5ms"), "", []string{"Load 10", "Load 11"}},
		"a longer run":   {attack(50, 0.98, "5ms") + attack(100, 1.98, "4ms"), "", []string{"Load 50", "Load 100"}},
		"a ladder": {attack(25, 4.8, "5ms") + attack(625, 4.99, "6ms") + attack(3217, 5, "7ms"), "different rates",
			[]string{"Load/rate=5 25", "Load/rate=125 625", "Load/rate=640 3217"}},
		"no fixed rate": {attack(31234, 10, "5ms") + attack(52345, 10, "6ms"), "rates go from", []string{"Load 31234", "Load 52345"}},
	} {
		f := read(c.text)
		var got []string
		for _, m := range regexp.MustCompile(`Benchmark(\S+ \d+)`).FindAllSubmatch(f.Bench(), -1) {
			got = append(got, string(m[1]))
		}
		if !cmp.Equal(got, c.want) || !strings.Contains(fmt.Sprint(f.Problems), c.problem) || c.problem == "" && f.Problems != nil {
			t.Errorf("%s: %q, with %v", name, got, f.Problems)
		}
	}
}

func TestInALog(t *testing.T) {
	for _, margin := range []string{"load-1  | ", "load-1  | 2026-01-01T00:00:00.1Z ", "bench\tRun hey\t2026-01-01T00:00:00.1234567Z "} {
		for _, name := range []string{"hey.txt", "vegeta.txt", "k6-new.txt", "k6-export.json"} {
			f := read(margin + strings.ReplaceAll(example(t, name), "\n", "\n"+margin))
			if d := diff([]Run{examples()[name]}, f); d != "" {
				t.Errorf("%s after %q: %s", name, margin, d)
			}
		}
	}
}

func TestCrossedThresholds(t *testing.T) {
	const object = `{"metrics": {"http_req_duration": {"avg": 1, "thresholds": {"avg<1": %s}}}}`
	for text, want := range map[string]bool{
		"✗ 'count==0' count=400":                               true,
		"✗ http_req_duration......: avg=2ms":                   true,
		"ERRO thresholds on metrics 'wrong' have been crossed": true,
		"✓ 'count==0' count=0":                                 false,
		"✗ status is 200":                                      false,
		fmt.Sprintf(object, "true"):                            true,
		fmt.Sprintf(object, "false"):                           false,
		fmt.Sprintf(object, `{"ok": false}`):                   true,
		fmt.Sprintf(object, `{"ok": true}`):                    false,
	} {
		if got := read(text).Crossed > 0; got != want {
			t.Errorf("%s: %v", text, got)
		}
	}
}
