package stat

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tare/tare/internal/judge/compare"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
	"github.com/tare/tare/internal/store/saved"
)

func analyse(t *testing.T, text string, edit func(*Options)) *Result {
	t.Helper()
	opts := Defaults()
	opts.Inputs, opts.Stdin = []string{"-"}, strings.NewReader(text)
	if edit != nil {
		edit(&opts)
	}
	r, err := Run(t.Context(), opts, func(problem string) { t.Error(problem) })
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestDriftIsFoundAndNotImagined(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	warned := func(rise float64) (drift, other int) {
		for range 200 {
			var text strings.Builder
			for b := range 20 {
				for i := range 10 {
					fmt.Fprintf(&text, "BenchmarkB%d 1 %.1f ns/op\n", b, 500*(1+rise*float64(i)/9)*math.Exp(0.03*random.NormFloat64()))
				}
			}
			for _, w := range analyse(t, text.String(), nil).Report.Run.Warnings {
				if strings.Contains(w.Message, "drift") {
					drift++
				} else {
					other++
				}
			}
		}
		return drift, other
	}
	if drift, other := warned(0); drift > 6 || other > 2 {
		t.Errorf("of 200 steady files, %d were said to drift and %d had another warning", drift, other)
	}
	// No one benchmark shows this much clearly.
	if drift, _ := warned(0.04); drift < 195 {
		t.Errorf("a drift of 4%% was found in %d files of 200", drift)
	}
}

// savedComparison saves a run whose head is 3% slower in every pair, on a machine
// whose speed varies far more.
func savedComparison(t *testing.T) string {
	b := &result.Benchmark{Package: "ex/a", Name: "Get/size-8", Procs: 1, Method: result.Turns, End: result.OutOfTime, Outcomes: []result.Outcome{{State: result.Runs}, {State: result.Runs}}}
	for i := range 12 {
		round := result.Round{Role: result.Counted}
		for _, factor := range []float64{1, 1.03 + 0.001*float64(i%2)} {
			round.Samples = append(round.Samples, &result.Sample{N: 1, Values: map[string]float64{metric.Time: 1e-6 * factor * float64(10+i%5), metric.Allocs: 2}})
		}
		b.Rounds = append(b.Rounds, round)
	}
	path, err := saved.Save(t.TempDir(), &result.Run{
		Version: result.Version, Sides: []result.Side{{Label: "main"}, {Label: "edit"}},
		Rules: result.Rules{Tolerance: 0.02, Family: 1}, Benchmarks: []*result.Benchmark{b},
	})
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func TestSavedRunKeepsItsPairs(t *testing.T) {
	path := savedComparison(t)
	r := analyse(t, "", func(o *Options) { o.Inputs, o.Filter = []string{path}, ".unit:ns/op" })
	table := r.Tables[0]
	if len(r.Tables) != 1 || len(r.Report.Rows) != 1 || table.Columns[1].Values[0] != "edit" || r.Results != 24 {
		t.Fatalf("%d results in %+v", r.Results, r.Tables)
	}
	if row := table.Verdict(&table.Lines[0], 1); row.Verdict != compare.Worse || table.Lines[0].Cells[1].P < 0.1 {
		t.Errorf("only the pairs can show the change: %+v", row)
	}

	// Beside another input, its sides are columns like any other.
	r = analyse(t, "pkg: ex/a\nBenchmarkGet/size-8 1 5 ns/op\n", func(o *Options) { o.Inputs = []string{"run=" + path, "-"} })
	r.Describe(true)
	b := r.Report.Run.Benchmarks[0]
	if row := r.Report.Rows[0]; row.Verdict != compare.Unsure || r.Report.Run.Sides[1].Label != "run: edit" || b.Name != "Get/size-8" || b.Procs != 1 {
		t.Errorf("%+v of %+v", row, b)
	}
	if len(b.Rounds) != 12 || b.Rounds[0].Samples[2] == nil || b.Rounds[1].Samples[2] != nil {
		t.Errorf("rounds %+v", b.Rounds)
	}
}

func TestEachTableHasItsOwnBase(t *testing.T) {
	text := "pkg: a\nBenchmarkF/by=x-2 1 1 B/op\nBenchmarkF/by=y-2 1 1 B/op\npkg: b\nBenchmarkG/by=y-2 1 0 B/op\nBenchmarkG/by=z-2 1 64 B/op\n"
	r := analyse(t, text, func(o *Options) { o.Col = "/by" })
	r.Describe(false)
	var got []string
	for _, row := range r.Report.Rows {
		b := row.Benchmark
		got = append(got, fmt.Sprintf("%s %s %d %s %s %v", b.Package, b.Name, b.Procs, r.Report.Run.Sides[row.Side].Label, row.Verdict, b.Warnings))
	}
	if want := []string{"a F 2 y same []", "b G 2 z worse [{own-base the base of this row is y }]"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestInterruptEndsAWaitForInput(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	silent, writer := io.Pipe()
	defer writer.Close()
	opts := Defaults()
	opts.Inputs, opts.Stdin = []string{"-"}, silent
	if _, err := Run(ctx, opts, nil); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}
