package benchtext

import (
	"bytes"
	"math"
	"slices"
	"testing"

	"golang.org/x/perf/benchfmt"

	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
)

func sampleRun() *result.Run {
	sample := &result.Sample{N: 1000, Values: map[string]float64{
		metric.Time: 1.23456e-6, metric.Throughput: 2.5e8, metric.Bytes: 16.25, metric.Allocs: 0.0001,
		metric.CPUTime: 1.5e-6, "sections/op": 3, "hits/sec": 7,
	}}
	rounds := []result.Round{
		{Role: result.Pilot, Samples: []*result.Sample{sample}},
		{Role: result.Counted, Samples: []*result.Sample{sample}},
	}
	runs := []result.Outcome{{State: result.Runs}}
	return &result.Run{
		Note:    "two\nlines",
		Machine: result.Machine{OS: "linux", Arch: "amd64", CPU: "Some CPU"},
		Sides:   []result.Side{{Commit: "abc123", Dirty: true, Go: "go1.26.0"}},
		Rules:   result.Rules{Directions: map[string]metric.Direction{"sections/op": metric.Higher}},
		Benchmarks: []*result.Benchmark{
			{Package: "ex/a", Name: "Encode/size=8", Procs: 4, Outcomes: runs, Rounds: rounds},
			{Package: "ex/b", Name: "Broken", Procs: 1, Outcomes: []result.Outcome{{State: result.Failed}}},
		},
	}
}

func TestFormat(t *testing.T) {
	const want = `# commit: abc123, edited
# go: go1.26.0
# note: two lines
Unit sections/op better=higher
goos: linux
goarch: amd64
pkg: ex/a
cpu: Some CPU
BenchmarkEncode/size=8-4	    1000	   1234.56 ns/op	       250 MB/s	         7 hits/sec	         3 sections/op	     16.25 B/op	         0 allocs/op	      1500 cpu-ns/op
goos: linux
goarch: amd64
pkg: ex/b
cpu: Some CPU
--- FAIL: BenchmarkBroken
`
	if got := string(Format(sampleRun())); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

// Package benchfmt is benchstat's reader.
func TestBenchstatReadsFormat(t *testing.T) {
	run := sampleRun()
	want := run.Benchmarks[0].Rounds[1].Samples[0].Values
	values := 0
	for r := benchfmt.NewReader(bytes.NewReader(Format(run)), "run"); r.Scan(); {
		switch record := r.Result().(type) {
		case *benchfmt.SyntaxError:
			t.Error(record)
		case *benchfmt.Result:
			if len(record.Config) != 4 {
				t.Errorf("the configuration is %v, which go test's own output would not match", record.Config)
			}
			for _, v := range record.Values {
				values++
				units, counted := valuesOf(result.Round{Samples: []*result.Sample{{Values: want}}}, 0, nil)
				if math.Abs(v.Value-counted[slices.Index(units, v.Unit)]) > 1e-9*v.Value {
					t.Errorf("%v %s, want %v", v.Value, v.Unit, want[v.Unit])
				}
			}
		}
	}
	if values != len(want) {
		t.Errorf("read %d values, want %d", values, len(want))
	}
}
