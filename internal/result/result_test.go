package result

import (
	"compress/gzip"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tare/tare/internal/result/metric"
)

func TestDirection(t *testing.T) {
	rules := Rules{Directions: map[string]metric.Direction{"B/frame": metric.Higher}}
	for unit, want := range map[string]metric.Direction{
		"ns/op": metric.Lower, "ns/item": metric.Lower, "p99-ns": metric.Lower, "ms/query": metric.Lower, "B/op": metric.Lower, "allocs/item": metric.Lower, "peak-RSS-bytes": metric.Lower,
		"MB/s": metric.Higher, "req/sec": metric.Higher, "B/frame": metric.Higher,
		"hits/op": "", "ratio": "", "%": "",
	} {
		if got := rules.Metric(metric.Tidy(unit)).Better; got != want {
			t.Errorf("Direction(%s) = %q, want %q", unit, got, want)
		}
	}
}

func TestSaveAndLoad(t *testing.T) {
	sample := &Sample{N: 3, Wall: time.Millisecond}
	sample.Set(12.5, "MB/s")
	sample.Set(math.Inf(1), "ratio")
	run := &Run{
		Version: Version, Started: time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC), Seed: math.MaxUint64, Note: "ü\n<b>",
		Sides:      make([]Side, 2),
		Benchmarks: []*Benchmark{{Name: "A/b", Outcomes: []Outcome{{State: Absent}, {State: Runs}}, Rounds: []Round{{Role: Counted, Order: []int{1, 0}, Samples: []*Sample{nil, sample}}}}},
	}
	path, err := Save(filepath.Join(t.TempDir(), "new"), run)
	if err != nil {
		t.Fatal(err)
	}
	if name := filepath.Base(path); name != "20260102T030405Z-ffffffff.json.gz" {
		t.Errorf("saved as %s", name)
	}
	loaded, err := Load(path)
	if diff := cmp.Diff(run, loaded); err != nil || diff != "" || sample.Values["B/s"] != 12.5e6 {
		t.Errorf("Load: %v\n%s", err, diff)
	}

	whole, _ := os.ReadFile(path)
	os.WriteFile(path, whole[:len(whole)/2], 0o644)
	if _, err := Load(path); err == nil || !strings.Contains(err.Error(), "damaged") {
		t.Errorf("half a file: %v", err)
	}
	run.Version++
	path, _ = Save(t.TempDir(), run)
	if _, err := Load(path); err == nil || !strings.Contains(err.Error(), "upgrade tare") {
		t.Errorf("a newer version: %v", err)
	}
}

// Users keep their runs, so a file of every version must load for good, and
// nothing in it may be lost.
func TestEveryVersionLoadsWhole(t *testing.T) {
	for version := 1; version <= Version; version++ {
		path := fmt.Sprintf("testdata/v%d.json.gz", version)
		run, err := Load(path)
		if err != nil {
			t.Fatal(err)
		}
		file, _ := os.Open(path)
		defer file.Close()
		zip, _ := gzip.NewReader(file)
		var stored, loaded any
		json.NewDecoder(zip).Decode(&stored)
		again, _ := json.Marshal(run)
		json.Unmarshal(again, &loaded)
		if diff := cmp.Diff(stored, loaded); diff != "" || len(run.Benchmarks[0].With(Counted)) == 0 {
			t.Errorf("%s:\n%s", path, diff)
		}
	}
}
