package passes

import (
	"fmt"
	"slices"
	"testing"

	"github.com/tare/tare/internal/experiment"
	"github.com/tare/tare/internal/result"
)

func TestPlan(t *testing.T) {
	limit := new(0.05)
	var got []string
	passes := plan([]result.Budget{
		{Line: 1, Bench: "A", Max: limit},
		{Line: 2, Bench: "B", MaxChange: limit},
		{Line: 3, Bench: "C", MaxChange: limit, Base: "v1"},
		{Line: 4, Bench: "D", Max: limit, Packages: []string{"./d"}},
		{Line: 5, Scenario: "search", Max: limit},
	})
	for _, p := range passes {
		text := fmt.Sprintf("single=%t %s%v%s:", p.single, p.base, p.packages, p.scenario)
		for _, b := range p.budgets {
			text += fmt.Sprint(" ", b.Line)
		}
		got = append(got, text)
	}
	want := []string{
		"single=false []: 1 2", "single=false v1[]: 3", "single=false [./d]: 4",
		"single=true []: 1", "single=true [./d]: 4", "single=true []search: 5",
	}
	if !slices.Equal(got, want) {
		t.Errorf("planned %q", got)
	}
	// The third only lists, to tell a benchmark that was removed from a slip.
	if n := sampling(passes); n != 5 {
		t.Errorf("%d passes take samples, want 5", n)
	}
}

func TestPassKeepsWhatItMeasuresOrHeadRemoved(t *testing.T) {
	limit := new(0.05)
	p := &pass{budgets: []result.Budget{
		{Line: 1, Bench: "Timed", MaxChange: limit}, {Line: 2, Bench: "Capped", Max: limit}, {Line: 3, Bench: "Gone", Max: limit},
	}}
	found := findings{matched: map[int]bool{2: true}, inHead: make(map[int]bool)}
	var plan experiment.Plan
	if err := p.configure(&plan, found); err != nil {
		t.Fatal(err)
	}
	if s := plan.Selection; s.Bench.Text != "Timed|Capped|Gone" || len(s.Required) != 2 {
		t.Errorf("selects %q, and requires %d patterns", s.Bench.Text, len(s.Required))
	}
	for name, want := range map[string]bool{"Timed": true, "Capped": false, "Gone": true, "Other": false} {
		b := &result.Benchmark{Name: name, Outcomes: []result.Outcome{{State: result.Runs}, {State: result.Runs}}}
		if name == "Gone" {
			b.Outcomes[1].State = result.Absent
		}
		if plan.Selection.Keep(b) != want {
			t.Errorf("keeping %s is not %t", name, want)
		}
	}
	if !found.inHead[1] || !found.inHead[2] || found.inHead[3] {
		t.Errorf("head has the budgets of lines %v", found.inHead)
	}
}

func TestPackagesStartAtTheFile(t *testing.T) {
	p := &pass{packages: []string{"./codec/...", "example.com/m/x"}, budgets: []result.Budget{{File: "../tare.toml"}}}
	if got := p.targets(); !slices.Equal(got, []string{"./../codec/...", "example.com/m/x"}) {
		t.Errorf("got %q", got)
	}
}
