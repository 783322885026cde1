package why

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/pprof/profile"
)

// cpuProfile saves a profile with some samples of 10 ms for each stack, which is
// written from the outermost function inwards. A function named ? has no symbol.
func cpuProfile(t *testing.T, samples map[string]int64) string {
	p := &profile.Profile{SampleType: []*profile.ValueType{{Type: "samples", Unit: "count"}, {Type: "cpu", Unit: "nanoseconds"}}}
	for stack, count := range samples {
		s := &profile.Sample{Value: []int64{count, count * 1e7}}
		for _, name := range slices.Backward(strings.Fields(stack)) {
			id := uint64(len(p.Location) + 1)
			location := &profile.Location{ID: id, Address: id}
			if name != "?" {
				function := &profile.Function{ID: id, Name: name, Filename: "absent.go"}
				p.Function, location.Line = append(p.Function, function), []profile.Line{{Function: function, Line: 1}}
			}
			p.Location, s.Location = append(p.Location, location), append(s.Location, location)
		}
		p.Sample = append(p.Sample, s)
	}
	file, _ := os.Create(filepath.Join(t.TempDir(), "cpu.pprof"))
	defer file.Close()
	if err := p.Write(file); err != nil {
		t.Fatal(err)
	}
	return file.Name()
}

func TestSavedProfiles(t *testing.T) {
	type samples = map[string]int64
	for name, c := range map[string]struct {
		sides           []samples
		ops             []float64
		causes, warning string
	}{
		"per operation": {
			sides:  []samples{{"main.f": 500, "main.g": 500}, {"main.f": 250, "main.g": 750}},
			ops:    []float64{500e6, 250e6},
			causes: "cpu worse main.g 1e-08 3e-08;",
		},
		"unknown work": {
			sides:  []samples{{"main.e": 400, "main.f": 400, "main.g": 400}, {"main.e": 200, "main.f": 200, "main.g": 800}},
			causes: "cpu worse main.g 2 8;", warning: "typical function is unchanged",
		},
		"noise": {
			sides: []samples{{"main.f": 100, "main.g": 100}, {"main.f": 85, "main.g": 120}},
			ops:   []float64{1, 1},
		},
		"a renamed function": {
			sides: []samples{{"main.main main.old": 500}, {"main.main main.new": 500}},
			ops:   []float64{1, 1},
		},
		"the caller of a library": {
			sides:  []samples{{"main.f sort.Ints": 900, "main.g": 100}, {"main.f sort.Ints": 300, "main.g": 100}},
			ops:    []float64{1, 1},
			causes: "cpu better main.f 9 3;",
		},
		"stripped": {sides: []samples{{"? ?": 100}}, warning: "addresses but no names"},
		"idle":     {sides: []samples{{}}, warning: "no samples"},
	} {
		in := Reading{Ops: c.ops}
		for _, side := range c.sides {
			in.Sources = append(in.Sources, cpuProfile(t, side))
		}
		r, err := Read(t.Context(), in)
		if err != nil {
			t.Fatal(err)
		}
		var causes string
		for _, f := range r.Findings() {
			causes += fmt.Sprintf("%s %s %s %.3g %.3g;", f.Kind, f.Direction, f.Function, f.Costs[0].Base, f.Costs[0].Head)
		}
		if causes != c.causes || !strings.Contains(fmt.Sprint(r.Warnings), c.warning) || c.warning == "" && len(r.Warnings) > 0 {
			t.Errorf("%s has the causes %q and the warnings %q", name, causes, r.Warnings)
		}
	}
}

func TestFocus(t *testing.T) {
	base := cpuProfile(t, map[string]int64{"main.main main.parse main.hash": 200, "main.main main.render main.hash": 600})
	head := cpuProfile(t, map[string]int64{"main.main main.parse main.hash": 600, "main.main main.render main.hash": 200})
	for _, c := range []struct {
		focus   string
		sources []string
		want    string
	}{
		{"parse$", []string{base}, "0.00 0.25; main.hash 0 2"},
		{"parse$", []string{base, head}, "0.25 0.75; worse main.hash 2 6"},
		{"render", []string{base, head}, "0.75 0.25; better main.hash 6 2"},
		{"Rendre", []string{base}, "focus-matches-nothing: -focus Rendre matches no function in the profiles; the nearest names are main.render,"},
	} {
		in := Reading{Sources: c.sources, Ops: []float64{1, 1}[:len(c.sources)], Focus: regexp.MustCompile(c.focus)}
		r, err := Read(t.Context(), in)
		if err != nil {
			t.Fatal(err)
		}
		var got string
		for _, part := range r.Subjects[0].Focus.Parts {
			base, head := part.Shares()
			got += fmt.Sprintf("%.2f %.2f; ", base, head)
		}
		for _, f := range r.Findings() {
			got += strings.TrimSpace(fmt.Sprintf("%s %s %.3g %.3g", f.Direction, f.Function, f.Costs[0].Base, f.Costs[0].Head))
		}
		for _, w := range r.Warnings {
			got += w.Code + ": " + w.Message
		}
		if !strings.HasPrefix(got, c.want) || strings.Contains(got, "no-samples") {
			t.Errorf("-focus %s gives %q, want %q", c.focus, got, c.want)
		}
	}
}
