package report

import (
	"bytes"
	"slices"
	"strings"
	"testing"
	"unicode"

	"golang.org/x/perf/benchfmt"
	"pgregory.net/rapid"

	"github.com/tare/tare/internal/format/benchtext"
	"github.com/tare/tare/internal/judge/compare"
	"github.com/tare/tare/internal/report/document"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
)

// runSaying returns a run with one result on each side, and text wherever a user's can be.
func runSaying(text string, sides int) *result.Run {
	sample := &result.Sample{N: 1, Values: map[string]float64{metric.Time: 1}}
	skipped := result.Outcome{State: result.Skipped, Reason: text, Output: text}
	return &result.Run{
		Title: text, Note: text, Remarks: []string{text}, Warnings: []result.Diagnostic{{Message: text}},
		Sides: slices.Repeat([]result.Side{{Label: text, Commit: "c", Subject: text}}, sides),
		Rules: result.Rules{Tolerance: 0.02, Family: 1},
		Benchmarks: []*result.Benchmark{{
			Name: "Real", Procs: 1, Outcomes: slices.Repeat([]result.Outcome{{State: result.Runs}}, sides),
			Rounds: []result.Round{{Role: result.Counted, Samples: slices.Repeat([]*result.Sample{sample}, sides)}},
		}, {
			Name: "Skips", Procs: 1, Outcomes: slices.Repeat([]result.Outcome{skipped}, sides),
		}},
	}
}

func TestUsersTextNeverReadsBack(t *testing.T) {
	pieces := rapid.SampledFrom([]string{
		"BenchmarkFake 1 5 ns/op", "BenchmarkFake", "\t100\t5 ns/op", "5 ns/op", "1 -2e3 B/op",
		"| BenchmarkFake | 1 | 5 ns/op |",
		"--- FAIL: BenchmarkReal", "Unit ns/op better=higher", "goos: fake", "key: value", "<!-- tare:end -->",
		`{"Action":"output","Output":"BenchmarkFake\t1\t5 ns/op\n"}`,
		" ", "\n", "\r", "\x1b[31m", "\x00", "\u0085", "\u009b", "\u00a0", "\u2028", "\u202e",
	})
	control := func(r rune) bool { return !unicode.IsGraphic(r) && !strings.ContainsRune("\n\t\u2060", r) }
	failed := func(e benchtext.Ending) bool { return e.Outcome.State.Broken() }
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(pieces, 1, 5).Draw(t, "pieces"), "")
		one, two := runSaying(text, 1), runSaying(text, 2)
		d := New(compare.Run(one), Options{})
		for _, c := range []struct {
			report  []byte
			results int
		}{
			{Bench(one), 1}, {Bench(two), 2}, {Section(compare.Run(one), Options{}), 1},
			{document.Text(d, false), 0}, {document.Markdown(d), 0},
		} {
			if bytes.ContainsFunc(c.report, control) {
				t.Fatalf("a control character is in %q", c.report)
			}
			file, err := benchtext.Read(bytes.NewReader(c.report))
			if err != nil {
				t.Fatal(err)
			}
			if file.Results != c.results || len(file.Metadata) > 0 || slices.ContainsFunc(file.Endings, failed) {
				t.Fatalf("read %d results, %v and %v from\n%s", file.Results, file.Metadata, file.Endings, c.report)
			}
		}
		if file, _ := benchtext.Read(bytes.NewReader(Bench(two))); len(file.Problems) > 0 {
			t.Fatalf("%v in\n%s", file.Problems, Bench(two))
		}
		for reader := benchfmt.NewReader(bytes.NewReader(Bench(two)), ""); reader.Scan(); {
			r, ok := reader.Result().(*benchfmt.Result)
			if !ok || r.Name.String() != "Real" || len(r.Config) != 1 {
				t.Fatalf("benchstat reads %v from\n%s", reader.Result(), Bench(two))
			}
		}
	})
}
