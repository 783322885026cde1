package report

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/tare/tare/internal/judge/compare"
	"github.com/tare/tare/internal/judge/growth"
	"github.com/tare/tare/internal/report/document"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
)

// growthReport has one family, whose nanoseconds each side gives as a function of size.
func growthReport(sides ...func(n float64) float64) *compare.Report {
	run := new(result.Run)
	for i := range sides {
		run.Sides = append(run.Sides, result.Side{Label: fmt.Sprint("side", i)})
	}
	for n := 10.0; n <= 1e5; n *= 10 {
		round := result.Round{Role: result.Counted}
		for _, cost := range sides {
			round.Samples = append(round.Samples, &result.Sample{Values: map[string]float64{metric.Time: cost(n) / 1e9, metric.Bytes: 0}})
		}
		run.Benchmarks = append(run.Benchmarks, &result.Benchmark{Package: "p", Name: fmt.Sprint("Insert/n=", n), Procs: 2, Rounds: []result.Round{round}})
	}
	return &compare.Report{Run: run}
}

func growthText(r *compare.Report, opts GrowthOptions) string {
	text := document.Text(&document.Document{Blocks: GrowthBlocks(r, opts)}, false)
	return strings.Join(strings.Fields(string(text)), " ")
}

func TestGrowthOfOneSide(t *testing.T) {
	r := growthReport(func(n float64) float64 { return 50 * n })
	opts := GrowthOptions{Expect: new(growth.Logarithmic), At: []float64{1e7, 1 << 14, 1e15}}
	text := growthText(r, opts)
	for _, want := range []string{
		"Insert/n={n} sec/op 10 to 100k n faster",
		"from size 10 to 100k its sec/op rose 10000x, where log n gives at most 5.0x",
		"one item, and not all n",
		"sec/op 10M 500.", "100x beyond the data", "sec/op 16Ki 819.", "within the data", "579 days",
	} {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in:\n%s", want, text)
		}
	}
	if strings.Contains(text, metric.Bytes) {
		t.Errorf("a line for no memory:\n%s", text)
	}

	data, err := json.Marshal(growthJSON(r, opts))
	for _, want := range []string{
		`{"package":"p","family":"Insert/n={n}","procs":2,"unit":"sec/op","class":"n","plausible":["n"],"points":[{"size":10,"value":5e-7,"n":1},`,
		`"expected":"log n","verdict":"faster"`, `"outside":100}`, `"unit":"B/op","class":"1"`,
	} {
		if err != nil || !strings.Contains(string(data), want) {
			t.Errorf("no %s in %s (%v)", want, data, err)
		}
	}
}

func TestGrowthPlots(t *testing.T) {
	r := growthReport(func(n float64) float64 { return n * n }, func(n float64) float64 { return 7 + n })
	curves := growth.Fit(r.Run)
	for _, c := range slices.DeleteFunc(slices.Clone(curves), (*growth.Curve).Zero) {
		series := growthSeries(r.Run, c)
		if fit, points := series[0].Y, series[1].Y; math.Abs(fit[0]/points[0]-1) > 0.02 || math.Abs(fit[len(fit)-1]/points[4]-1) > 0.02 {
			t.Errorf("the line %v misses the points %v", fit, points)
		}
	}
	page := string(document.HTML(&document.Document{Blocks: GrowthBlocks(r, GrowthOptions{At: []float64{1}})}))
	if strings.Count(page, "<figure") != 1 || !strings.Contains(page, "side0, best fit: n²") || !strings.Contains(page, "size 100k: 100.0µs") {
		t.Errorf("got\n%s", page)
	}
}

func TestGrowthOfTwoSides(t *testing.T) {
	r := growthReport(func(n float64) float64 { return n * n }, func(n float64) float64 { return n })
	if blocks, value := GrowthBlocks(r, GrowthOptions{}), growthJSON(r, GrowthOptions{}); blocks != nil || value != nil {
		t.Errorf("unasked: %v, %v", blocks, value)
	}
	text := growthText(r, GrowthOptions{Expect: new(growth.Linear)})
	if !strings.Contains(text, "side0 sec/op 10 to 100k n² Insert/n={n} side1 sec/op 10 to 100k n within") {
		t.Errorf("the base should have no verdict:\n%s", text)
	}
}
