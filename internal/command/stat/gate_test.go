package stat

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/tare/tare/internal/judge/gate"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
	"github.com/tare/tare/internal/store/saved"
)

func results(name, more string) (text string) {
	for i := range 6 {
		text += fmt.Sprintf("Benchmark%s-2 \t1000\t%d ns/op%s\n", name, 1000+i*5%6, more)
	}
	return text
}

// gated returns the answer of -fail-over 10% on some files.
func gated(t *testing.T, edit func(*Options), paths ...string) gate.Answer {
	t.Helper()
	opts := Defaults()
	opts.Inputs = paths
	if edit != nil {
		edit(&opts)
	}
	r, err := Run(t.Context(), opts, func(string) {})
	if _, failed := errors.AsType[FailedError](err); failed {
		return gate.Answer{Status: gate.Fail}
	}
	if err != nil {
		t.Fatal(err)
	}
	return r.Gate(gate.Options{Limit: new(0.1)})
}

func written(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "results")
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestGateOnGoTestOutput(t *testing.T) {
	const (
		header = "goos: linux\ngoarch: amd64\npkg: ex/a\n"
		passed = "PASS\nok  \tex/a\t1.5s\n"
		failed = "exit status 2\nFAIL\tex/a\t1.5s\nFAIL\n"
		panics = "panic: index 7 is corrupt\n\ngoroutine 1 [running]:\n"
	)
	a, b := results("A", ""), results("B", "")
	whole, named := header+a+b+passed, "--- FAIL: BenchmarkB\n    a_test.go:9: no fixture\nFAIL\n"+failed
	forms := map[string]func(string) string{
		"plain": func(text string) string { return text },
		"in a log": func(text string) (log string) {
			for line := range strings.Lines(text) {
				log += "2025-03-04T05:06:07.0000000Z " + line
			}
			return log
		},
		"-json": func(text string) (events string) {
			for line := range strings.Lines(text) {
				event, _ := json.Marshal(map[string]string{"Action": "output", "Package": "ex/a", "Output": line})
				events += string(event) + "\n"
			}
			return events
		},
	}
	for _, c := range []struct {
		name, base, head string
		want             gate.Status
	}{
		{"unchanged", whole, whole, gate.Pass},
		{"removed", whole, header + a + passed, gate.Pass},
		{"added", header + a, whole, gate.Pass},
		{"removed, and only results kept", a + b, a, gate.Pass},
		{"a panic that was only logged", whole, header + a + "panic: recovered\n" + b + passed, gate.Pass},
		{"failed on both sides", header + a + named, header + a + named, gate.Pass},
		{"died on both sides", header + a + panics + failed, header + a + strings.Replace(panics, "7", "8", 1) + failed, gate.Pass},
		{"mended", header + a + named, whole, gate.Pass},

		{"panic", whole, header + a + panics + failed, gate.Fail},
		{"panic, without go test", whole, header + a + panics, gate.Fail},
		{"panic after every result", whole, header + a + b + panics + failed, gate.Fail},
		{"panic in an earlier run", whole, header + a + panics + whole, gate.Fail},
		{"timeout", whole, header + a + "*** Test killed with quit: ran too long (11m0s).\n" + failed, gate.Fail},
		{"killed", whole, header + a + "signal: killed\nFAIL\tex/a\t9.1s\n", gate.Fail},
		{"os.Exit", whole, header + a + failed, gate.Fail},
		{"TestMain", whole, header + a + b + "PASS\nfound unexpected goroutines\n" + failed, gate.Fail},
		{"failed in its last sample", whole, header + a + b + named, gate.Fail},
		{"a new benchmark fails", header + a + passed, header + a + named, gate.Fail},
		{"another package does not build", whole, whole + "FAIL\tex/b [build failed]\nFAIL\n", gate.Fail},
		{"nothing builds", whole, "FAIL\tex/a [build failed]\nFAIL\n", gate.Fail},
		{"a test fails", whole, "--- FAIL: TestA (0.00s)\nFAIL\n" + failed, gate.Fail},
		{"died where the base only failed", header + a + named, header + a + "--- FAIL: BenchmarkB\n" + panics + failed, gate.Fail},

		{"cut between lines", whole, header + a, gate.NoAnswer},
		{"cut after a name", a + b, a + "BenchmarkB-2 \t", gate.NoAnswer},
		{"cut within a unit", a + b, a + "BenchmarkB-2 \t1000\t1000 ns/o", gate.NoAnswer},
		{"the slowest are spoilt", whole, header + a + b + "BenchmarkB-2 \t1000\t2,493 ns/op\n" + passed, gate.NoAnswer},
		{"a sentence about a result", whole, whole + "BenchmarkB gained 5 ns/op since May\n", gate.Pass},
		{"the base died", header + a + panics + failed, whole, gate.NoAnswer},
		{"head skips", whole, header + a + "--- SKIP: BenchmarkB\n" + passed, gate.NoAnswer},
		{"all renamed", header + a + passed, header + b + passed, gate.NoAnswer},
		{"one sample", "BenchmarkA 1 10 ns/op\n", "BenchmarkA 1 1000 ns/op\n", gate.NoAnswer},
		{"without -benchmem", results("A", "\t8 B/op"), a, gate.NoAnswer},
		{"against what tare measured unasked", results("A", "\t8 B/op\t900 cpu-ns/op"), a, gate.Pass},
	} {
		for name, form := range forms {
			if got := gated(t, nil, written(t, form(c.base)), written(t, form(c.head))); got.Status != c.want {
				t.Errorf("%s, %s: %+v, want %d", c.name, name, got, c.want)
			}
		}
	}

	both := written(t, "side: old\n"+whole+"side: new\n"+header+a+panics+failed)
	if got := gated(t, func(o *Options) { o.Col = "side" }, both); got.Status != gate.NoAnswer {
		t.Errorf("both sides in one file: %+v", got)
	}
}

// One shell wrote the file, and another added to it.
func TestGateOnMixedEncodings(t *testing.T) {
	text := results("A", "")
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	for _, head := range []string{wide + text, wide + " " + text, text + wide} {
		if got := gated(t, nil, written(t, text), written(t, head)); got.Status != gate.NoAnswer {
			t.Errorf("%.20q: %+v", head, got)
		}
	}
}

func TestGateOnLoads(t *testing.T) {
	hey := func(statuses string) string {
		var text string
		for i := range 6 {
			text += fmt.Sprintf("Summary:\n  Total:\t1.0 secs\n  Average:\t0.020%d secs\n  Requests/sec:\t100.%d\n\n%s\n", i, i, statuses)
		}
		return written(t, text)
	}
	good := hey("Status code distribution:\n  [200]\t100 responses\n")
	refused := hey("Status code distribution:\n\nError distribution:\n  [100]\tconnection refused\n")
	some := hey("Status code distribution:\n  [200]\t99 responses\n  [503]\t1 responses\n")
	all := hey("Status code distribution:\n  [500]\t100 responses\n")
	cut := hey("Status code distribution:\n  [200]\t50 responses\n")
	k6 := func(mark string) string {
		return written(t, strings.Repeat(mark+" 'count==0'\nhttp_req_duration...: avg=2ms\nhttp_req_failed...: 0.00%\nhttp_reqs...: 400 20/s\n", 6))
	}
	kept, crossed := k6("✓"), k6("✗")
	for i, c := range []struct {
		base, head string
		want       gate.Status
	}{
		{kept, kept, gate.Pass}, {crossed, crossed, gate.Pass}, {kept, crossed, gate.Fail}, {good, cut, gate.NoAnswer},
		{good, good, gate.Pass}, {some, some, gate.Pass}, {some, good, gate.Pass},
		{good, refused, gate.Fail}, {good, some, gate.Fail}, {some, all, gate.Fail},
		{all, all, gate.NoAnswer}, {refused, good, gate.NoAnswer},
	} {
		if got := gated(t, nil, c.base, c.head); got.Status != c.want {
			t.Errorf("pair %d: %+v, want %d", i, got, c.want)
		}
	}
	if got := gated(t, func(o *Options) { o.Filter = ".unit:sec/op" }, good, some); got.Status != gate.Fail {
		t.Errorf("a filter hides failed requests: %+v", got)
	}
}

// A saved benchmark without samples has no line in any table.
func TestGateOnSavedRuns(t *testing.T) {
	for state, want := range map[result.State]gate.Status{result.Runs: gate.NoAnswer, result.Failed: gate.Fail, result.Absent: gate.Pass} {
		runs := result.Outcome{State: result.Runs}
		good := &result.Benchmark{Name: "A", Outcomes: []result.Outcome{runs, runs}, End: result.OutOfTime}
		for range 6 {
			s := &result.Sample{N: 1, Values: map[string]float64{metric.Time: 1}}
			good.Rounds = append(good.Rounds, result.Round{Role: result.Counted, Samples: []*result.Sample{s, s}})
		}
		bare := &result.Benchmark{Name: "B", Outcomes: []result.Outcome{runs, {State: state}}, End: result.OutOfTime}
		path, err := saved.Save(t.TempDir(), &result.Run{
			Version: result.Version, Sides: []result.Side{{Label: "old"}, {Label: "new"}}, Benchmarks: []*result.Benchmark{good, bare},
		})
		if err != nil {
			t.Fatal(err)
		}
		if got := gated(t, nil, path); got.Status != want {
			t.Errorf("where head %s: %+v, want %d", state, got, want)
		}
	}
}
