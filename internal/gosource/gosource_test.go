package gosource

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

const sample = `package p

var a, b = 1, 2

type Set[K comparable] map[K]bool

//line elsewhere.y:100
func (s *Set[K]) Add(k K) {
	func() { (*s)[k] = true }()
}

func (s Set[K]) Count(words [][]byte) (text string) {
	for _, w := range words {
		key := string(w)
		seen[key]++
		text = text + key + ","
		defer release(w)
		if w == nil {
			panic("no word")
		}
	}
	return text
}
`

func TestAt(t *testing.T) {
	f := Parse("p.go", []byte(sample))
	for line, want := range map[int]string{1: "", 3: "a", 5: "Set", 7: "", 9: "(*Set).Add", 23: "Set.Count", 99: ""} {
		var got string
		if d := f.At(line); d != nil {
			got = d.Name
		}
		if got != want {
			t.Errorf("line %d is in %q, want %q", line, got, want)
		}
	}
}

func TestStatement(t *testing.T) {
	f := Parse("p.go", []byte(sample))
	for line, want := range map[int]Statement{
		14: {InLoop: true, Keys: true, Calls: []string{"string"}},
		15: {InLoop: true, Stores: true},
		16: {InLoop: true, Accumulates: true},
		17: {InLoop: true, Defers: true, Calls: []string{"release"}},
		19: {InLoop: true, Leaves: true, Calls: []string{"panic"}},
		22: {},
	} {
		if diff := cmp.Diff(want, f.Statement(line)); diff != "" {
			t.Errorf("line %d:\n%s", line, diff)
		}
	}
}

func function(above int, body ...string) *Decl {
	return Parse("p.go", []byte("package p\n"+strings.Repeat("\n", above)+"func f() {\n"+strings.Join(body, "\n")+"\n}\n")).Decls[0]
}

func TestSame(t *testing.T) {
	base := function(0, `x := g(1, "a")`)
	for body, want := range map[string][2]bool{
		"// note\nx := g(\n1,\n\"a\",\n)": {true, true},
		`y := g(1, "a")`:                  {false, true},
		`x := g(1); "a"`:                  {false, true},
		`x := g(1, "b")`:                  {false, false},
	} {
		other := function(3, body)
		if got := [2]bool{Same(base, other), SameLiterals(base, other)}; got != want {
			t.Errorf("%q is the same, and has the same literals: %v", body, got)
		}
	}
}

func TestAlign(t *testing.T) {
	base := function(0, "a()", "b()", "c()", "d()", "e()")
	head := function(10, "e()", "a() // why", "added()", "b()", "changed()", "d()")
	al := Align(head, base)
	for i, want := range []string{"7 0", "3 0", "4 2", "4 0", "5 1", "6 0"} {
		if line, fate := al.Line(13 + i); fmt.Sprint(line, fate) != want {
			t.Errorf("line %d of the body has the line and fate %d %d, want %s", i, line, fate, want)
		}
	}
	if got := al.Edited(); !slices.Equal(got, []int{15, 17}) {
		t.Errorf("the edited lines are %v", got)
	}
}

func TestKeptLinesReadTheSame(t *testing.T) {
	body := rapid.SliceOf(rapid.SampledFrom([]string{"a()", "b()", "c()", "d++", ""}))
	rapid.Check(t, func(t *rapid.T) {
		from, to := function(0, body.Draw(t, "from")...), function(5, body.Draw(t, "to")...)
		al := Align(from, to)
		for line := from.First; line <= from.Last; line++ {
			other, fate := al.Line(line)
			a := from.File.Line(line)
			b := to.File.Line(other)
			if other < to.First || other > to.Last || fate == Kept && a != b {
				t.Fatalf("line %d, %q, has fate %d and goes to %d, %q", line, a, fate, other, b)
			}
		}
	})
}

func FuzzParse(f *testing.F) {
	f.Add(sample)
	f.Add("package p\nfunc (")
	f.Add("TEXT ·add(SB),$0")
	f.Fuzz(func(t *testing.T, source string) {
		file := Parse("p.go", []byte(source))
		for _, d := range file.Decls {
			file.Statement(d.Last)
			if !Same(d, d) || len(Align(d, d).Edited()) > 0 {
				t.Errorf("%s differs from itself", d.Name)
			}
		}
	})
}
