package experiment

import (
	"cmp"
	"slices"
	"strings"
	"testing"

	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/benchname"
	"github.com/tare/tare/internal/subject/benchmark"
	"github.com/tare/tare/internal/workspace"
)

// leaves reads names with spaces between them. One that ends in ! failed.
func leaves(sides ...string) (lists [][]benchmark.Leaf) {
	for _, side := range sides {
		var list []benchmark.Leaf
		for _, name := range strings.Fields(side) {
			leaf := benchmark.Leaf{Name: "Benchmark" + strings.TrimSuffix(name, "!"), Outcome: result.Outcome{State: result.Runs}}
			if strings.HasSuffix(name, "!") {
				leaf.Outcome.State = result.Failed
			}
			list = append(list, leaf)
		}
		lists = append(lists, list)
	}
	return lists
}

func show(matches []match) string {
	var rows []string
	for _, m := range matches {
		var names []string
		for _, leaf := range m {
			name := cmp.Or(benchname.Short(leaf.Name), "-")
			if leaf.Outcome.State == result.Failed {
				name += "!"
			}
			names = append(names, name)
		}
		rows = append(rows, strings.Join(names, ":"))
	}
	return strings.Join(rows, " ")
}

func TestMatchNames(t *testing.T) {
	for _, test := range []struct{ base, head, want string }{
		{"A B", "C B", "A:- B:B -:C"},
		{"A/x A/x#01", "A/x A/x#01", "A/x:A/x A/x#01:A/x#01"},
		{"A/x A/x#01 A/y", "A/x A/x#01 A/x#02 A/y", "A/x:- A/x#01:- A/y:A/y -:A/x -:A/x#01 -:A/x#02"},
		{"A/#00/n", "A/#00/n A/#01/n", "A/#00/n:- -:A/#00/n -:A/#01/n"},
		{"A/x A/x#01", "A!", "A/x:A/x! A/x#01:A/x#01!"},
		{"A", "A/x", "A:- -:A/x"},
		{"A!", "A!", "A!:A!"},
	} {
		if got := show(matchNames(leaves(test.base, test.head))); got != test.want {
			t.Errorf("%s against %s: %s, want %s", test.head, test.base, got, test.want)
		}
	}
}

func TestMatchRivals(t *testing.T) {
	for _, test := range []struct {
		patterns, sides []string
		want            string
	}{
		{[]string{"Old", "New"}, []string{"Old/1 Old/2", "New/2 New/3"}, "Old/1:- Old/2:New/2 -:New/3"},
		{[]string{"Old", "New"}, []string{"Old/1 Old/2", "New!"}, "Old/1:New/1! Old/2:New/2!"},
		{[]string{"Sort", "SortFast"}, []string{"Sort SortFast", "SortFast"}, "Sort:SortFast"},
		{[]string{"/std", "/fast"}, []string{"A/std/1 B/std", "A/fast/1 B/fast"}, "A/std/1:A/fast/1 B/std:B/fast"},
		{[]string{"A/.*/x", "A/.*/y"}, []string{"A/1/x A/2/x", "A/1/y A/2/y"}, "A/1/x:A/1/y A/2/x:A/2/y"},
		{[]string{"Sor", "Fast"}, []string{"Sort Sorted", "Fast"}, `"Sor" matches both BenchmarkSort and BenchmarkSorted`},
	} {
		var rivals []benchname.Pattern
		for _, text := range test.patterns {
			pattern, _ := benchname.ParsePattern(text)
			rivals = append(rivals, pattern)
		}
		matches, err := matchRivals(leaves(test.sides...), rivals)
		got := show(matches)
		if err != nil {
			got, _, _ = strings.Cut(err.Error(), ",")
		}
		if got != test.want {
			t.Errorf("%v: %s, want %s", test.patterns, got, test.want)
		}
	}
}

func TestUnlistedFunctionsAreNamed(t *testing.T) {
	s := &suite{
		parts:      make([]*part, 2),
		Suite:      &workspace.Suite{Functions: []string{"BenchmarkA", "BenchmarkB", "BenchmarkC"}},
		benchmarks: []*result.Benchmark{{Name: "A/1"}, {Name: "B/1"}},
	}
	s.addUnlisted(2)
	var names []string
	for _, b := range s.benchmarks {
		names = append(names, b.Name)
	}
	if want := []string{"A/1", "B/1", "B", "C"}; !slices.Equal(names, want) {
		t.Errorf("benchmarks are %v, want %v", names, want)
	}
}
