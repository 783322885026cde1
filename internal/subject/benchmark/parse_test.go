package benchmark

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
	"github.com/tare/tare/internal/workspace/gocmd"
)

const ran = `ran name="BenchmarkA/b" state="runs" log="a=1 \"b\"" n=1000 procs=2 wall=5000000 running=4000000 queued=900000 ` +
	`cpu=4100000 processed=64 allocated=1500 allocs=30 collections=1 wrote=false metric="5000 tare-quantile-0.99" ` +
	`metric="10 tare-quantile-0.5" metric="2.5 ns/item" metric="NaN ratio" metric="3 hits/op"` + "\n"

func TestParseEvent(t *testing.T) {
	e, err := parseEvent(ran)
	want := map[string]float64{"sec/op": 5e-6, "B/s": 12.8e6, "B/op": 1.5, "allocs/op": 0.03, "sec/item": 2.5e-9, "hits/op": 3}
	close := cmp.Comparer(func(a, b float64) bool { return fmt.Sprintf("%.9g", a) == fmt.Sprintf("%.9g", b) })
	if diff := cmp.Diff(want, e.sample.Values, close); err != nil || diff != "" || e.sample.Asleep() != 100_000 {
		t.Errorf("%+v, %v\n%s", e, err, diff)
	}
	if diff := cmp.Diff([]result.Quantile{{Q: 0.5, Seconds: 10e-9}, {Q: 0.99, Seconds: 5e-6}}, e.sample.Quantiles, close); diff != "" {
		t.Error(diff)
	}
}

func TestBadEvents(t *testing.T) {
	for _, line := range []string{"", "went", "ran m=1", "ran n=x", "at name=A", `at name="A`} {
		if _, err := parseEvent(line); err == nil {
			t.Errorf("%q is accepted", line)
		}
	}
}

func FuzzParseEvent(f *testing.F) {
	f.Add(ran)
	f.Add(`at name="BenchmarkA" pid=12`)
	f.Fuzz(func(t *testing.T, line string) {
		if e, err := parseEvent(line); err == nil {
			for unit, value := range e.sample.Values {
				if value-value != 0 {
					t.Errorf("%s is %v", unit, value)
				}
			}
		}
	})
}

const printed = "goos: linux\n" +
	"\x16=== RUN   BenchmarkGet\nBenchmarkGet\n" +
	"\x16=== RUN   BenchmarkGet/size-8\nBenchmarkGet/size-8\nopening store\nready... BenchmarkGet/size-8-4 \t 100\t 21.5 ns/op\t 3 allocs/op\r\n" +
	"\x16=== RUN   BenchmarkGet/far\n    x_test.go:9: no network\n\x16--- SKIP: BenchmarkGet/far\n" +
	"\x16=== RUN   BenchmarkGet/bad\n    x_test.go:12: got 1\n\x16--- FAIL: BenchmarkGet/bad-4\n\x16--- FAIL: BenchmarkGet\n" +
	"Unit hits/op better=higher\n"

func summarise(chunks ...string) string {
	t := new(transcript)
	output := &gocmd.Output{Each: t.read}
	for _, chunk := range chunks {
		output.Write([]byte(chunk))
	}
	summary := fmt.Sprint(t.Directions)
	for _, leaf := range t.Leaves {
		summary += fmt.Sprintf("; %s %d %s %s", leaf.Name, leaf.Procs, leaf.Outcome.State, leaf.Outcome.Reason)
		if leaf.sample != nil {
			summary += fmt.Sprint(leaf.sample.Values[metric.Allocs])
		}
	}
	return summary
}

func TestTranscript(t *testing.T) {
	const want = "map[hits/op:higher]; BenchmarkGet/size-8 4 runs 3; BenchmarkGet/far 0 skipped no network; BenchmarkGet/bad 0 failed got 1"
	if got := summarise(printed); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	if got := summarise(strings.Replace(printed, "ready", strings.Repeat("long ", 100_000), 1)); got != want {
		t.Errorf("after a long line: %s", got)
	}
}

func FuzzTranscript(f *testing.F) {
	f.Add(printed, 100)
	f.Fuzz(func(t *testing.T, text string, cut int) {
		if cut < 0 || cut > len(text) || len(text) > gocmd.LongestLine {
			return
		}
		if whole, parts := summarise(text), summarise(text[:cut], text[cut:]); whole != parts {
			t.Errorf("whole: %s\nin two parts: %s", whole, parts)
		}
	})
}
