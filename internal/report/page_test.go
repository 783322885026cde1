package report

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/tare/tare/internal/judge/compare"
	"github.com/tare/tare/internal/report/document"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
)

func TestPageFoldsNothing(t *testing.T) {
	page := string(document.HTML(New(sample(), Options{})))
	if strings.Count(page, ">Same/") != 12 || strings.Count(page, ">Remote/") != 5 || strings.Contains(page, "not shown") || !strings.Contains(page, "Unmeasured in") {
		t.Error(page)
	}
}

// large returns a comparison of so many benchmarks, each worse than the last.
func large(benchmarks int) *compare.Report {
	run := &result.Run{Sides: make([]result.Side, 2), Rules: result.Rules{Tolerance: 0.02, Family: benchmarks}}
	for i := range benchmarks {
		run.Benchmarks = append(run.Benchmarks, measured(fmt.Sprint("Case/", i), 1+float64(i)/1000, 0.001))
	}
	return compare.Run(run)
}

func TestCommentKeepsTheGreatestChanges(t *testing.T) {
	r := large(1500)
	r.Run.Benchmarks = append(r.Run.Benchmarks, ended("Broken", result.Runs, result.Failed, "boom"))
	comment := string(document.Markdown(New(compare.Run(r.Run), Options{})))
	for text, want := range map[string]bool{"| Broken |": true, "boom": true, "| Case/1499 |": true, "| Case/100 |": false, "geomean": true, "Cut to fit": true} {
		if strings.Contains(comment, text) != want || len(comment) > 65_536 {
			t.Errorf("a comment of %d bytes has %q: %t", len(comment), text, !want)
		}
	}
}

func TestDetailOfManySamplesIsSmall(t *testing.T) {
	run := &result.Run{Sides: make([]result.Side, 2)}
	b := ended("Long", result.Runs, result.Absent, "")
	for i := range 100_000 {
		s := &result.Sample{Values: map[string]float64{metric.Time: 2 + math.Sin(float64(i))}}
		b.Rounds = append(b.Rounds, result.Round{Role: result.Counted, Samples: []*result.Sample{s, nil}})
	}
	page := string(document.HTML(&document.Document{Blocks: sampleBlocks(run, b, metric.Time)}))
	if len(page) > 60_000 || strings.Count(page, "<svg") != 2 || !strings.Contains(page, "100000 samples of base, 0 of head") {
		t.Errorf("%d bytes:\n%.30000s", len(page), page)
	}
}

func TestTailIsTheMedianOfTheSamples(t *testing.T) {
	sample := func(pairs ...float64) (quantiles []result.Quantile) {
		for pair := range slices.Chunk(pairs, 2) {
			quantiles = append(quantiles, result.Quantile{Q: pair[0], Seconds: pair[1]})
		}
		return quantiles
	}
	// Only one sample reaches p99, and one has no p50 of its own.
	s := tailOf("", [][]result.Quantile{sample(0.5, 1, 0.75, 2, 0.99, 3, 1, 900), sample(0.25, 2, 0.75, 4, 1, 5), sample(0.5, 7, 0.75, 8, 1, 9)})
	if got := fmt.Sprint(s.X, s.Y, s.Low, s.High); got != "[0.5 0.75 1] [3 4 9] [1 2 5] [7 8 900]" {
		t.Error(got)
	}
}

func BenchmarkPage(b *testing.B) {
	r := large(2000)
	var page []byte
	for b.Loop() {
		page = document.HTML(New(r, Options{}))
	}
	b.ReportMetric(float64(len(page)), "page-B")
}

func TestTailNeverFalls(t *testing.T) {
	var samples [][]result.Quantile
	for _, median := range []float64{1, 5, 9} {
		// Only the faster three have enough laps for a p90.
		samples = append(samples,
			[]result.Quantile{{Q: 0.5, Seconds: median}, {Q: 0.9, Seconds: median + 1}, {Q: 1, Seconds: median + 2}},
			[]result.Quantile{{Q: 0.5, Seconds: median + 20}, {Q: 1, Seconds: median + 22}})
	}
	if s := tailOf("head", samples); len(s.Y) != 2 || !slices.IsSorted(s.Y) {
		t.Errorf("at %v it is %v", s.X, s.Y)
	}
}
