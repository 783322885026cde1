package report

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tare/tare/internal/judge/compare"
	"github.com/tare/tare/internal/report/document"
	"github.com/tare/tare/internal/result"
)

var update = flag.Bool("update", false, "rewrite the files in testdata")

// measured returns a benchmark whose head takes ratio times as long, give or take wobble.
func measured(name string, ratio, wobble float64) *result.Benchmark {
	b := ended(name, result.Runs, result.Runs, "")
	b.End, b.Method, b.Seconds, b.RoundSeconds = result.OutOfTime, result.Shared, 10, 0.1
	for i := range 20 {
		base, head := new(result.Sample), new(result.Sample)
		base.Set(100, "ns/op")
		head.Set(100*ratio*(1+wobble*float64(i%2*2-1)), "ns/op")
		base.Set(2048, "B/op")
		head.Set(2048, "B/op")
		b.Rounds = append(b.Rounds, result.Round{Role: result.Counted, Samples: []*result.Sample{base, head}})
	}
	return b
}

func ended(name string, base, head result.State, reason string) *result.Benchmark {
	return &result.Benchmark{
		Package: "example.com/m", Name: name, Procs: 2,
		Outcomes: []result.Outcome{{State: base, Reason: reason}, {State: head, Reason: reason}},
	}
}

func sample() *compare.Report {
	run := &result.Run{
		Title: "the working tree against HEAD (1a2b3c4)", Note: "a <b>bold</b> idea for @someone", Seconds: 42,
		Machine:  result.Machine{OS: "linux", Arch: "amd64", CPU: "Fast 9000", Cores: 2},
		Sides:    []result.Side{{Label: "HEAD", Go: "go1.26.0"}, {Label: "the working tree", Go: "go1.26.0"}},
		Rules:    result.Rules{Tolerance: 0.02, Family: 16},
		Warnings: []result.Diagnostic{{Message: "something is amiss", Remedy: "mend it"}},
	}
	for i := range 12 {
		run.Benchmarks = append(run.Benchmarks, measured(fmt.Sprint("Same/", i), 1, 0.001))
	}
	for i := range 5 {
		cut := ended(fmt.Sprint("Late/", i), result.Runs, result.Runs, "")
		cut.End = result.Cut
		run.Benchmarks = append(run.Benchmarks, cut, ended(fmt.Sprint("Remote/", i), result.Skipped, result.Skipped, "no database"))
	}
	// 100 ns to 230 ns is +130%, and 2.3x.
	slower, noisy, broken := measured("Slower", 2.3, 0.01), measured("Noisy", 1.01, 0.08), ended("Broken", result.Runs, result.Failed, "panic: \x1b[2Jboom")
	slower.Grafted = true
	broken.Outcomes[1].Output = "panic: boom\n```\n\tm.go:3"
	run.Benchmarks = append(run.Benchmarks, noisy, measured("速い/a|b*<i>_[x](y)", 0.8, 0.01), slower, broken, ended("New", result.Absent, result.Runs, ""))
	return compare.Run(run)
}

func golden(t *testing.T, name string, got []byte) {
	t.Helper()
	if *update {
		os.WriteFile("testdata/"+name, got, 0o644)
	}
	want, _ := os.ReadFile("testdata/" + name)
	if diff := cmp.Diff(strings.ReplaceAll(string(want), "\r", ""), string(got)); diff != "" {
		t.Errorf("%s differs; if it should, run go test -update:\n%s", name, diff)
	}
}

func TestRenderers(t *testing.T) {
	d := New(sample(), Options{})
	golden(t, "report.txt", document.Text(d, false))
	golden(t, "report.md", document.Markdown(d))
	if coloured := string(document.Text(d, true)); !strings.Contains(coloured, "\x1b[31mSlower") || strings.Contains(coloured, "\x1b[2J") {
		t.Errorf("in colour:\n%q", coloured)
	}
}

func TestAllFoldsNothing(t *testing.T) {
	text := string(document.Text(New(sample(), Options{All: true}), false))
	if strings.Count(text, "Same/") != 24 || strings.Count(text, "Remote/") != 5 || !strings.Contains(text, "2.000KiB") {
		t.Error(text)
	}
}

func TestJSON(t *testing.T) {
	data, err := json.Marshal(JSON(sample(), Options{}, ""))
	var out struct {
		Schema                int
		Comparisons, Geomeans []map[string]any
	}
	if err != nil || json.Unmarshal(data, &out) != nil || out.Schema != 1 || len(out.Geomeans) != 2 {
		t.Fatalf("%v\n%s", err, data)
	}
	rows := make(map[string]string)
	for _, c := range out.Comparisons {
		for _, field := range []string{"package", "benchmark", "procs", "unit", "base", "head", "change", "low", "high", "verdict"} {
			if _, ok := c[field]; !ok {
				t.Errorf("%v lacks %s", c, field)
			}
		}
		if c["unit"] == "sec/op" {
			rows[c["benchmark"].(string)] = strings.ReplaceAll(fmt.Sprintf("%.3v %.3v %v", c["base"], c["change"], c["verdict"]), "<nil>", "null")
		}
	}
	for name, want := range map[string]string{"Slower": "1e-07 1.3 worse", "New": "null null added", "Late/0": "null null unsure"} {
		if rows[name] != want {
			t.Errorf("%s is %s, want %s", name, rows[name], want)
		}
	}
}
