package main

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tare/tare/internal/cli"
	"github.com/tare/tare/internal/format/section"
	"github.com/tare/tare/internal/httpload"
	"github.com/tare/tare/internal/store/history"
	"github.com/tare/tare/internal/store/saved"
)

// Users keep what tare stores, so every later tare must read the files in testdata/stored.
// Its README says where they came from.

// inStored moves the test to a copy of the files, away from tare's own repository and tare.toml.
func inStored(t *testing.T) string {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("testdata/stored")); err != nil {
		t.Fatal(err)
	}
	t.Chdir(dir)
	t.Setenv("TARE_RUNS", t.TempDir())
	return dir
}

func readStored(t *testing.T, path string) []byte {
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func parseJSON(t *testing.T, data []byte) (value any) {
	if err := json.Unmarshal(data, &value); err != nil {
		t.Fatalf("%v in\n%s", err, data)
	}
	return value
}

// losses returns each place where the JSON value got does not hold what want does. It may
// have more fields, and the text of those in reworded may differ.
func losses(place string, want, got any, reworded []string) (lost []string) {
	switch want := want.(type) {
	case map[string]any:
		fields, _ := got.(map[string]any)
		for key, value := range want {
			own, present := fields[key]
			switch {
			case !present:
				lost = append(lost, place+"."+key+" is missing")
			case !slices.Contains(reworded, key):
				lost = append(lost, losses(place+"."+key, value, own, reworded)...)
			}
		}
		return lost
	case []any:
		items, ok := got.([]any)
		if ok && len(items) == len(want) {
			for i := range want {
				lost = append(lost, losses(fmt.Sprintf("%s[%d]", place, i), want[i], items[i], reworded)...)
			}
			return lost
		}
	case float64:
		// Processors that fuse a multiplication with an addition round otherwise.
		number, ok := got.(float64)
		if ok && math.Abs(number-want) <= 1e-9*math.Abs(want) {
			return nil
		}
	default:
		if want == got {
			return nil
		}
	}
	return []string{fmt.Sprintf("%s is %v, want %v", place, got, want)}
}

func TestStoredRunsOpenWhole(t *testing.T) {
	inStored(t)
	for _, name := range []string{"ab", "run", "check", "macro", "load", "shards/1", "shards/2"} {
		path := name + saved.Extension
		run, err := saved.Load(path)
		if err != nil {
			t.Fatal(err)
		}
		zip, err := gzip.NewReader(bytes.NewReader(readStored(t, path)))
		if err != nil {
			t.Fatal(err)
		}
		stored, _ := io.ReadAll(zip) // Load has checked it
		again, _ := json.Marshal(run)
		for _, loss := range losses(name, parseJSON(t, stored), parseJSON(t, again), nil) {
			t.Error(loss)
		}
	}
}

func TestStoredVerdicts(t *testing.T) {
	top := inStored(t)
	for _, test := range []struct {
		name, dir, command string
		status             int
	}{
		{"ab", ".", "report ab.json.gz", 0},
		{"run", ".", "report run.json.gz", 0},
		{"check", ".", "report check.json.gz", 1},
		{"macro", ".", "report macro.json.gz", 0},
		{"load", ".", "report load.json.gz", 0},
		{"shards", ".", "report shards", 0},
		{"history", ".", "history -store history", 0},
		{"section", ".", "stat BENCHMARK.md run.json.gz", 0},
		{"configured", "configured", "stat ../ab.json.gz", 1},
	} {
		t.Chdir(filepath.Join(top, test.dir))
		var stdout, stderr bytes.Buffer
		status, _ := cli.Run(t.Context(), strings.Fields(test.command+" -format json"), &stdout, &stderr)
		if status != test.status {
			t.Errorf("tare %s: exit status %d, want %d\n%s", test.command, status, test.status, &stderr)
			continue
		}
		want := parseJSON(t, readStored(t, filepath.Join(top, "verdicts", test.name+".json")))
		for _, loss := range losses(test.name, want, parseJSON(t, stdout.Bytes()), []string{"message", "remedy", "remarks"}) {
			t.Error(loss)
		}
	}
}

// A run must add to a history the readings that it did then, or every series would have a step.
func TestStoredHistoryAgreesWithItsRuns(t *testing.T) {
	inStored(t)
	var output bytes.Buffer
	add := strings.Fields("history add -store again ab.json.gz run.json.gz check.json.gz")
	for _, path := range add[4:] {
		if status, _ := cli.Run(t.Context(), append(add[:4:4], path), &output, &output); status != 0 {
			t.Fatal(&output)
		}
	}
	readings := func(dir string) map[string]string {
		h, err := history.Open(t.Context(), dir, func(*history.Benchmark) bool { return true })
		if err != nil || len(h.Damaged) > 0 {
			t.Fatal(err, h)
		}
		byRun := make(map[string]string)
		for _, e := range h.Entries {
			for _, r := range e.Readings {
				byRun[e.Run] += fmt.Sprintf("%s %s %d %.6g %.6g %g\n", r.Name, r.Unit, r.N, r.Value, r.Reference, r.Error)
			}
		}
		return byRun
	}
	then, now := readings("history"), readings("again")
	if len(now) != 5 {
		t.Errorf("%d runs were added, want one of ab, one of run, and three passes of check", len(now))
	}
	for run := range now {
		if diff := cmp.Diff(then[run], now[run]); diff != "" {
			t.Errorf("run %s:\n%s", run, diff)
		}
	}
}

func TestStoredSectionIsReplaced(t *testing.T) {
	inStored(t)
	err := section.Write("BENCHMARK.md", []byte("new\n"))
	got := strings.ReplaceAll(string(readStored(t, "BENCHMARK.md")), "\r", "")
	want := "# Benchmarks\n\nOur own words.\n\n" + section.Begin + "\nnew\n" + section.End + "\n"
	if err != nil || got != want {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func TestStoredRequests(t *testing.T) {
	inStored(t)
	want := []httpload.Request{
		{
			Name: "read", Method: "GET", URL: "/item?id=7", Headers: map[string]string{"Accept": "text/plain"},
			Weight: new(3), Status: []int{200, 204}, Contains: "ok", Matches: "^o",
		},
		{Method: "POST", URL: "/item", Body: "size=1"},
		{Method: "PUT", URL: "/item", BodyFile: "BENCHMARK.md", Status: []int{201}},
	}
	got, err := httpload.ReadRequests("requests.toml")
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Error(err, diff)
	}
}
