package saved

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tare/tare/internal/result"
)

func TestFind(t *testing.T) {
	dir, start := t.TempDir(), time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	// The last two started in one second, and their names sort the wrong way.
	for i, seed := range []uint64{0x12345678, 0xffee0000, 0xff000000} {
		path, err := Save(dir, &result.Run{Started: start.Add(time.Duration(min(i, 1)) * time.Hour), Seed: seed})
		if err != nil {
			t.Fatal(err)
		}
		os.Chtimes(path, start, start.Add(time.Duration(i)*time.Minute))
	}
	renamed := filepath.Join(dir, "baseline.json.gz")
	os.WriteFile(renamed, nil, 0o644)
	os.Chtimes(renamed, start, start.Add(-time.Hour))
	os.WriteFile(filepath.Join(dir, "notes.txt"), nil, 0o644)

	for which, want := range map[string]string{
		"1": "ff000000.json.gz", "2": "ffee0000.json.gz", "4": "baseline.json.gz", renamed: "baseline.json.gz",
		"20260301T12": "12345678.json.gz", "123456": "12345678.json.gz", "ffe": "ffee0000.json.gz", "base": "baseline.json.gz",
		"20260301T130000Z-ffee0000.json.gz": "ffee0000.json.gz",

		"0": "no run number 0", "5": "the oldest 4", "ff": "any of 2 runs", "zz": "neither a file nor", dir: "is a folder",
		filepath.Join(dir, "gone.json.gz"): "gone.json.gz: ",
	} {
		got, err := Find(dir, which)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) || (err == nil) != strings.HasSuffix(want, ".gz") {
			t.Errorf("%q gives %s, want %s", which, got, want)
		}
	}
}

func TestGlancesNameWhatDoesNotOpen(t *testing.T) {
	dir, one := t.TempDir(), []result.Side{{}}
	runs := []*result.Run{
		{Version: result.Version, Title: "sound", Sides: one},
		{Version: result.Version + 1},
		{Version: result.Version},
		{Version: result.Version, Sides: one, Benchmarks: []*result.Benchmark{nil}},
		{Version: result.Version, Sides: one, Benchmarks: []*result.Benchmark{{Name: "A", Outcomes: []result.Outcome{{}}, Rounds: []result.Round{{}}}}},
		{Version: result.Version, Sides: make([]result.Side, 2), Benchmarks: []*result.Benchmark{{
			Outcomes: []result.Outcome{{State: result.Runs}, {State: result.Runs}},
			Rounds:   []result.Round{{Role: result.Counted, Samples: []*result.Sample{nil, {}}}},
		}}},
		{Version: result.Version, Sides: one, Rules: result.Rules{Family: -1}},
		{Version: result.Version, Title: "to be spoilt", Sides: one},
	}
	for i, run := range runs {
		run.Started = time.Unix(int64(100-i), 0)
		Save(dir, run)
	}
	files, _ := List(dir)
	last := files[len(files)-1].Path
	data, _ := os.ReadFile(last)
	data[len(data)-8]++ // the checksum
	os.WriteFile(last, data, 0o644)

	glances, err := Glances(t.Context(), files)
	if err != nil || len(glances) != len(runs) || glances[0].Title != "sound" {
		t.Fatal(glances, err)
	}
	for i, want := range []string{"upgrade tare", "no sides", "is null", "A does not have", "lacks the base", "comparisons", "checksum"} {
		if g := glances[i+1]; !strings.Contains(g.Error, want) || !strings.Contains(g.Error, g.Path) {
			t.Errorf("%s: %v, want %s", g.Name, g.Error, want)
		}
	}
}

func TestLoadHidesOnlySureSecrets(t *testing.T) {
	run := &result.Run{Version: 1, Sides: []result.Side{{Env: []string{"VARIANT=b7-wide_2", "API_TOKEN=dummy-value-1"}}}}
	path, err := Save(t.TempDir(), run)
	if err == nil {
		run, err = Load(path)
	}
	if err != nil {
		t.Fatal(err)
	}
	if env := run.Sides[0].Env; !slices.Equal(env, []string{"VARIANT=b7-wide_2", "API_TOKEN=REDACTED"}) {
		t.Errorf("the variables are %q", env)
	}
}

func TestVersion1WarningsGainTheCodesThatReportsUse(t *testing.T) {
	b := &result.Benchmark{Outcomes: []result.Outcome{{}}}
	for _, message := range []string{"suspect: in head it takes no longer", "const-folded, at a_test.go:9: folded", "it leaves goroutines"} {
		b.Warnings = append(b.Warnings, result.Diagnostic{Message: message})
	}
	path, err := Save(t.TempDir(), &result.Run{Version: 1, Sides: []result.Side{{}}, Benchmarks: []*result.Benchmark{b}})
	if err != nil {
		t.Fatal(err)
	}
	run, err := Load(path)
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range []string{"empty-loop", "const-folded", ""} {
		if got := run.Benchmarks[0].Warnings[i].Code; got != want {
			t.Errorf("warning %d has the code %q, want %q", i, got, want)
		}
	}
}
