package gotest

import (
	"regexp"
	"testing"

	"github.com/tare/tare/internal/store/cache"
)

func TestMatchedLayouts(t *testing.T) {
	exerciseMatch(t)
}

// exerciseMatch links a binary, and one that has a function more, in several layouts.
func exerciseMatch(t *testing.T, env ...string) {
	g, base := open(t, true, env...)
	g.Flags = []string{"-tags=extra"}
	head, err := g.Build(t.Context(), Package{ImportPath: ".", Dir: base.Dir})
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("TARE_CACHE", t.TempDir())
	store, err := cache.Open()
	if err != nil {
		t.Fatal(err)
	}
	var built int
	seen := make(map[string]bool)
	// The second time the linker is at hand, and may not stay between layouts.
	for _, test := range []struct {
		patience int
		memory   uint64
		seeds    []int
	}{{1, 1 << 40, []int{1, 2, 3}}, {9, 0, []int{4, 5}}} {
		m := &Match{
			Binaries: []*Binary{base, head}, Cache: store, Patience: test.patience, Memory: test.memory,
			Building: func(string) { built++ }, Failed: func(err error) { t.Fatal(err) },
		}
		defer m.Close()
		for _, seed := range test.seeds {
			var places []string
			for _, b := range m.Binaries {
				moved, err := m.Layout(t.Context(), b, seed)
				if err != nil {
					t.Fatal(err)
				}
				out, err := moved.command("-test.bench=Where", "-test.benchtime=1x").Output()
				if err != nil {
					t.Fatal(err)
				}
				places = append(places, regexp.MustCompile(`(?m)^at \w+`).FindString(string(out)))
			}
			if matched := places[0] == places[1]; matched != (seed > 1) || seen[places[0]] {
				t.Errorf("seed %d puts a function %q, after %v", seed, places, seen)
			}
			seen[places[0]] = true
		}
		if a := m.arrangers[0]; a.forks != (canFork && test.memory > 0) || a.forks != (a.tree != nil) {
			t.Errorf("with %d bytes to spare, the linker forks: %t, and stays: %t", test.memory, a.forks, a.tree != nil)
		}
	}
	if built != 1 {
		t.Errorf("the linker was built %d times", built)
	}
}
