package cause

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tare/tare/internal/analysis/profdiff"
)

// program has a one-line helper, a thin wrapper round it, and two long functions that start on lines 4 and 12.
const program = `func hash() {}
func wrap() { hash() }
func Parse() {
	a()
	b()
	c()
	d()
	e()
	f()
}
func Render() {
	a()
	b()
	c()
	d()
	e()
	f()
}`

func describeCallers(callers []Caller) string {
	var words []string
	for _, c := range callers {
		word := fmt.Sprintf("%s:%d %.2f", lastName(c.Function), c.Line, c.Share)
		if len(c.OtherLines) > 0 {
			word += fmt.Sprint(" and ", c.OtherLines)
		}
		if len(c.Callers) > 0 {
			word += " (" + describeCallers(c.Callers) + ")"
		}
		words = append(words, word)
	}
	return strings.Join(words, ", ")
}

func TestCallers(t *testing.T) {
	for name, c := range map[string]struct {
		costs costs
		want  string
	}{
		"several":           {costs{"Bench Parse+1 hash": 15, "Bench Parse+2 hash": 10, "Bench Render+3 hash": 75}, "Render:15 0.75, Parse:5 0.25 and [6]"},
		"a wrapper":         {costs{"Parse+1 wrap hash": 60, "Render+1 wrap hash": 40}, "wrap:3 1.00 (Parse:5 0.60, Render:13 0.40)"},
		"one long caller":   {costs{"Bench Parse+1 hash": 100}, "Parse:5 1.00"},
		"recursion":         {costs{"Parse+1 hash hash hash": 70, "Render+1 hash": 30}, "Parse:5 0.70, Render:13 0.30"},
		"mutual recursion":  {costs{"Parse+1 wrap hash wrap hash": 100}, "wrap:3 1.00 (Parse:5 1.00)"},
		"through a library": {costs{"Parse+2 sort.Sort sort.insertionSort hash": 100}, "Parse:6 1.00"},
		"its own closure":   {costs{"Parse+1 hash Render+1 hash.func1": 100}, "Parse:5 1.00"},
		"a closure it left": {costs{"Render+1 hash.func1": 100}, "Render:13 1.00"},
		"at the top":        {costs{"testing.tRunner hash": 100}, ""},
	} {
		for _, m := range []profdiff.Metric{profdiff.CPU, profdiff.Bytes, profdiff.Block} {
			causes := causesOf(evidenceOf(t, [2]string{Head: program}, profiles{m: {Head: c.costs}}))
			if got := describeCallers(causes[0].Callers); got != c.want || causes[0].Function != "m.hash" {
				t.Errorf("%s, in %s: %s has the callers %q, want %q", name, m, causes[0].Function, got, c.want)
			}
		}
	}
}

func TestCallersOfAChange(t *testing.T) {
	// Render has most of the cost and none of the change, and the edit moves both callers down a line.
	versions := [2]string{program, strings.Replace(program, "func hash() {}", "func hash() {\nn++ }", 1)}
	sides := [2]costs{{"Parse+2 hash": 10, "Render+1 hash": 200}, {"Parse+2 hash": 110, "Render+1 hash": 202}}
	for _, m := range []profdiff.Metric{profdiff.CPU, profdiff.Bytes} {
		for want, all := range map[string][2]costs{"worse Parse:7 0.98": sides, "better Parse:7 0.98": swapped(sides)} {
			c := causesOf(evidenceOf(t, versions, profiles{m: all}))[0]
			if got := string(c.Direction) + " " + describeCallers(c.Callers); got != want {
				t.Errorf("in %s it is %q, want %q", m, got, want)
			}
		}
	}
}

func TestTree(t *testing.T) {
	var s Subject
	evidenceOf(t, [2]string{Head: program}, profiles{profdiff.CPU: {Head: {
		"testing.run Bench Parse wrap hash wrap hash":                                           30,
		"testing.run Bench Parse sort.Sort hash":                                                20,
		"testing.run Bench Parse Other":                                                         1,
		"testing.run Bench Render json.Marshal json.marshal json.text":                          19,
		"testing.run Bench Render json.Marshal json.marshal runtime.growslice runtime.mallocgc": 10,
		gcFunction: 20,
	}}}).Explain(&s)
	var describe func([]Branch) string
	describe = func(branches []Branch) (text string) {
		for _, b := range branches {
			text += fmt.Sprintf("[%s %v%s]", lastName(b.Function), b.Cost, describe(b.Calls))
		}
		return text
	}
	const want = "[Bench 80[Parse 51[wrap 30[hash 30]][hash 20]][Render 29[Marshal 29[text 19][growslice 10]]]][(garbage collector) 20]"
	if got := describe(s.Views[0].Tree); got != want {
		t.Errorf("the tree is\n%s, want\n%s", got, want)
	}
}
