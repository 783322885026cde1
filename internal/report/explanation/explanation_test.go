package explanation

import (
	"encoding/json"
	"math"
	"strings"
	"testing"

	"github.com/tare/tare/internal/analysis/cause"
	"github.com/tare/tare/internal/analysis/profdiff"
	"github.com/tare/tare/internal/report/document"
)

func TestDigitsFollowSamples(t *testing.T) {
	exact := math.Inf(1)
	for _, c := range []struct {
		metric         profdiff.Metric
		value, samples float64
		want           string
	}{
		{profdiff.CPU, 0.3794, 3, "400ms"},
		{profdiff.CPU, 0.3794, 95, "380ms"},
		{profdiff.CPU, 0.003794, 1000, "3.79ms"},
		{profdiff.CPU, 0.00997, 95, "10ms"},
		{profdiff.Bytes, 316_000, 50, "310KiB"},
		{profdiff.Bytes, 316_000, exact, "308.6KiB"},
		{profdiff.Objects, 2739, 50, "2700"},
		{profdiff.Objects, 2739, exact, "2739"},
		{profdiff.Objects, 4.833, exact, "4.8"},
		{profdiff.Block, 0.149, 1, "150ms"},
	} {
		if got := estimate(c.value, c.value/math.Sqrt(c.samples), c.metric); got != c.want {
			t.Errorf("%v from %v samples is %s, want %s", c.value, c.samples, got, c.want)
		}
	}
	if base, head := pair(cause.Cost{Metric: profdiff.CPU, Base: 0.116, Head: 0.124, Errors: [2]float64{0.01, 0.01}}, true); base == head {
		t.Errorf("a change is shown as %s -> %s", base, head)
	}
}

func TestCallersAndTreeInEveryFormat(t *testing.T) {
	callers := []cause.Caller{{Function: "m.wrap", File: "a.go", Line: 3, Share: 1, Callers: []cause.Caller{
		{Function: "m.parse", File: "a.go", Line: 7, OtherLines: []int{9}, Share: 0.75},
	}}}
	view := cause.View{
		Cost: cause.Cost{Metric: profdiff.CPU, Head: 2}, Flame: new(profdiff.Node),
		Tree: []cause.Branch{{Function: "m.main", Cost: 2, Calls: []cause.Branch{{Function: "m.render", Cost: 0.5}}}},
	}
	r := &cause.Report{Subjects: []*cause.Subject{{
		Causes: []cause.Cause{{Function: "m.hash", Callers: callers}, {Function: "m.main"}}, Views: []cause.View{view},
	}}}
	d := New(r, Options{})
	for _, out := range [][]byte{document.Text(d, false), document.Markdown(d), document.HTML(d)} {
		for _, want := range []string{"100% called from m.wrap (a.go:3)", "  75% called from m.parse (a.go:7, 9)", "· m.render", "25%"} {
			if !strings.Contains(string(out), want) {
				t.Errorf("%q is not in\n%s", want, out)
			}
		}
	}
	if page := string(document.HTML(d)); !strings.Contains(page, `<th scope="col">function, with all that it calls</th>`) {
		t.Errorf("the tree can be sorted out of its order:\n%s", page)
	}
	out, _ := json.Marshal(JSON(r, Options{}))
	for _, want := range []string{
		`"callers":[{"function":"m.wrap","file":"a.go","line":3,"share":1,`, `"callers":[]`,
		`"calls":[{"metric":"cpu","function":"m.render","cost":0.5,"share":0.25,`,
	} {
		if !strings.Contains(string(out), want) {
			t.Errorf("%s is not in %s", want, out)
		}
	}
}

func TestManyBenchmarksOfOneRevisionAreSurveyed(t *testing.T) {
	s := &cause.Subject{Causes: []cause.Cause{{Function: "m.first"}, {Function: "m.second"}, {Function: "m.third"}, {Function: "m.fourth"}}}
	few, many := &cause.Report{Subjects: []*cause.Subject{s, s}}, &cause.Report{Subjects: []*cause.Subject{s, s, s}}
	for name, c := range map[string]struct {
		out   []byte
		whole bool
	}{
		"few":    {document.Text(New(few, Options{}), false), true},
		"many":   {document.Text(New(many, Options{}), false), false},
		"-v":     {document.Text(New(many, Options{All: true}), false), true},
		"a page": {document.HTML(New(many, Options{})), true},
	} {
		has := func(text string) bool { return strings.Contains(string(c.out), text) }
		if !has("m.third") || has("m.fourth") != c.whole || has("tare report -v") == c.whole {
			t.Errorf("%s:\n%s", name, c.out)
		}
	}
}
