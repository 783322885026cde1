package cause

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tare/tare/internal/analysis/profdiff"
	"github.com/tare/tare/internal/gosource"
)

// unedited has one declaration a line, as the edits of the tests do.
const unedited = `package m
func Bench() { Parse(); Other() }
func Other() { middle(size()) }
func middle(n int) { leaf(n) }
func leaf(n int) { keep = make([]byte, n) }
func fixed() { keep = make([]byte, limit) }
func build() { keep = new(Reader) }
`

// costs gives the value of each stack, which is written from the outermost function inwards.
type costs map[string]float64

// explainEdit returns the causes of a change in some metrics, between two versions of a file.
func explainEdit(t *testing.T, versions [2]string, metrics map[profdiff.Metric][2]costs) []Cause {
	e := NewEvidence(new(Build))
	for side, version := range versions {
		c, dir := NewCode(filepath.Base), t.TempDir()
		positions := make(map[string]gosource.Position)
		for name, text := range map[string]string{"lib.go": unedited, "edit.go": "package m\n" + version} {
			path := filepath.ToSlash(filepath.Join(dir, name))
			if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
				t.Fatal(err)
			}
			c.Add("m", path)
			for _, decl := range c.file(path).Decls {
				positions[decl.Name] = gosource.Position{File: path, Line: decl.First}
			}
		}
		e.Code[side] = c
		for m, values := range metrics {
			p := new(profdiff.Profile)
			for stack, value := range values[side] {
				var frames []profdiff.Frame
				for name := range strings.FieldsSeq(stack) {
					frames = append([]profdiff.Frame{{Function: name, Symbol: name, Position: positions[name]}}, frames...)
				}
				p.Stacks = append(p.Stacks, profdiff.Stack{Frames: frames, Value: value})
			}
			e.AddProfile(m, side, p)
		}
	}
	e.edits = findEdits(e.Code)
	var s Subject
	e.Explain(&s)
	return s.Causes
}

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
			for _, cause := range explainEdit(t, c.versions, map[profdiff.Metric][2]costs{m: c.costs}) {
				functions = append(functions, cause.Function)
			}
			if got := strings.Join(functions, " "); got != c.want {
				t.Errorf("%s, in %s: the causes are %q, want %q", name, m, got, c.want)
			}
		}
	}
}

func TestLargerTypeIsNotBlamedOnAnotherEdit(t *testing.T) {
	causes := explainEdit(t,
		[2]string{"type Reader [1]int\nfunc Parse() { build() }", "type Reader [9]int\nfunc Parse() { n++; build() }"},
		map[profdiff.Metric][2]costs{
			profdiff.Bytes:   {{"Parse build": 8}, {"Parse build": 72}},
			profdiff.Objects: {{"Parse build": 1}, {"Parse build": 1}},
		})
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
	causes = explainEdit(t, [2]string{"func Parse() { leaf(1) }", "func Parse() { leaf(9) }"},
		map[profdiff.Metric][2]costs{profdiff.CPU: both, profdiff.Bytes: both})
	if len(causes) != 2 || causes[0].Share+causes[1].Share != 1 {
		t.Errorf("the causes are %+v", causes)
	}
}
