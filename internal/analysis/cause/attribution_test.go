package cause

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tare/tare/internal/analysis/profdiff"
)

func TestCauseIsAtTheEdit(t *testing.T) {
	const deep = "Bench Parse middle leaf"
	for name, c := range map[string]struct {
		versions [2]string
		costs    [2]costs
		want     string
	}{
		"a new call": {
			[2]string{"func Parse() {}", "func Parse() { middle(1) }"},
			[2]costs{{"Bench Other middle leaf": 100}, {"Bench Other middle leaf": 100, deep: 100}},
			"m.Parse",
		},
		"a larger argument": {
			[2]string{"func Parse() { middle(1) }", "func Parse() { middle(9) }"},
			[2]costs{{deep + " strings.Repeat": 100}, {deep + " strings.Repeat": 900}},
			"m.Parse",
		},
		"an edit that has returned": {
			[2]string{"func size() int { return 1 }", "func size() int { return 9 }"},
			[2]costs{{"Bench Other middle leaf": 100}, {"Bench Other middle leaf": 900}},
			"m.size m.leaf",
		},
		"a constant": {
			[2]string{"const limit = 1", "const limit = 9"},
			[2]costs{{"Bench fixed": 100}, {"Bench fixed": 900}},
			"m.fixed m.limit",
		},
	} {
		for _, m := range []profdiff.Metric{profdiff.CPU, profdiff.Bytes} {
			var functions []string
			for _, cause := range causesOf(evidenceOf(t, c.versions, profiles{m: c.costs})) {
				functions = append(functions, cause.Function)
			}
			if got := strings.Join(functions, " "); got != c.want {
				t.Errorf("%s, in %s: the causes are %q, want %q", name, m, got, c.want)
			}
		}
	}
}

func TestLargerTypeIsNotBlamedOnAnotherEdit(t *testing.T) {
	causes := causesOf(evidenceOf(t,
		[2]string{"type Reader [1]int\nfunc Parse() { build() }", "type Reader [9]int\nfunc Parse() { n++; build() }"},
		profiles{
			profdiff.Bytes:   {{"Parse build": 8}, {"Parse build": 72}},
			profdiff.Objects: {{"Parse build": 1}, {"Parse build": 1}},
		}))
	if len(causes) != 2 || causes[0].Function != "m.build" || causes[1].Function != "m.Reader" {
		t.Errorf("the causes are %+v", causes)
	}
}

func TestSharesAreOfOneWhole(t *testing.T) {
	cause := func(kind Kind, m profdiff.Metric, d Direction, function string, share float64) Cause {
		return Cause{Kind: kind, Direction: d, Function: function, Costs: []Cost{{Metric: m}}, Share: share}
	}
	causes := []Cause{
		cause(Bounds, profdiff.CPU, Worse, "f", 1),
		cause(CPU, profdiff.CPU, Worse, "f", 1),
		cause(Alloc, profdiff.Bytes, Worse, "g", 1),
		cause(GC, profdiff.CPU, Worse, "f", 0.25),
		cause(CPU, profdiff.CPU, Better, "h", 1),
	}
	apportion(causes)
	var shares []float64
	for _, c := range causes {
		shares = append(shares, c.Share)
	}
	if got := fmt.Sprint(shares); got != "[0.8 0 0 0.2 0]" {
		t.Errorf("the shares are %s", got)
	}

	both := [2]costs{{"Parse leaf": 100}, {"Parse leaf": 900}}
	causes = causesOf(evidenceOf(t, [2]string{"func Parse() { leaf(1) }", "func Parse() { leaf(9) }"},
		profiles{profdiff.CPU: both, profdiff.Bytes: both}))
	if len(causes) != 2 || causes[0].Share+causes[1].Share != 1 {
		t.Errorf("the causes are %+v", causes)
	}
}
