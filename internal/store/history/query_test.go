package history_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/tare/tare/internal/result/metric"
	"github.com/tare/tare/internal/store/history"
	"github.com/tare/tare/internal/store/history/timeline"
)

// BenchmarkQuery opens and judges a folder of 10,000 runs of 200 benchmarks.
func BenchmarkQuery(b *testing.B) {
	const runs, benchmarks = 10_000, 200
	dir, random := b.TempDir(), rand.New(rand.NewPCG(1, 1))
	commit := func(i int) history.Commit {
		return history.Commit{
			Hash: fmt.Sprintf("%040x", i), Subject: "Make the parser accept one more thing",
			Time: time.Unix(int64(i)*3600, 0), Parents: []string{fmt.Sprintf("%040x", i-1)}, Depth: i,
		}
	}
	var size int
	for i := range runs {
		e := &history.Entry{Run: fmt.Sprintf("%08x", i), Commit: commit(i + 2), Reference: new(commit(1)), Machine: "Some CPU (linux/amd64, 2 cores)", Go: "go1.26.0"}
		for k := range benchmarks {
			r := history.Reading{Benchmark: &history.Benchmark{Package: fmt.Sprint("example.com/m/p", k/20), Name: fmt.Sprint("Encode/size=", k), Procs: 2}, Code: history.Same, Source: 0xfeedface, N: 8}
			for _, unit := range []string{metric.Time, metric.Bytes, metric.Allocs} {
				r.Unit, r.Value, r.Reference, r.Error = unit, 128, 128, 0
				if unit == metric.Time {
					r.Value, r.Reference, r.Error = 1.23456e-6*(1+random.NormFloat64()/100), 1.23456e-6, 1.2e-8
				}
				e.Readings = append(e.Readings, r)
			}
		}
		data, err := history.Encode(e)
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, e.Run+".tare"), data, 0o644)
		}
		size = len(data)
		if err != nil {
			b.Fatal(err)
		}
	}
	query := func(series int, want func(*history.Benchmark) bool) func(*testing.B) {
		return func(b *testing.B) {
			for b.Loop() {
				h, err := history.Open(b.Context(), dir, want)
				if err != nil {
					b.Fatal(err)
				}
				if t := timeline.New(h, timeline.Options{Tolerance: 0.02}); len(t.Series) != series || len(t.Series[0].Points) != runs+1 {
					b.Fatalf("%d series, want %d", len(t.Series), series)
				}
			}
			b.ReportMetric(float64(size), "B/run")
		}
	}
	b.Run("one", query(3, func(b *history.Benchmark) bool { return b.Name == "Encode/size=117" }))
	b.Run("all", query(3*benchmarks, func(*history.Benchmark) bool { return true }))
}
