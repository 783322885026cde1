package layout

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestPlanMatchesWithoutOverlap(t *testing.T) {
	functions := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) function {
		return function{
			name: rapid.StringMatching("[a-h]").Draw(t, "name"), kind: rapid.Uint64Range(1, 2).Draw(t, "kind"),
			size: rapid.Uint64Range(0, 300).Draw(t, "size"), align: rapid.SampledFrom([]uint64{0, 32, 256}).Draw(t, "align"),
		}
	}), 1, 30)
	rapid.Check(t, func(t *rapid.T) {
		binaries := rapid.SliceOfN(functions, 2, 3).Draw(t, "binaries")
		p, seed := newPlan(binaries...), rapid.IntRange(1, 64).Draw(t, "seed")
		places := make(map[string]uint64)
		for b, functions := range binaries {
			offsets, twins := p.offsets(b, seed), make(map[string]int)
			for i, f := range functions {
				id := fmt.Sprint(f.name, f.kind, twins[f.name])
				twins[f.name]++
				if at, seen := places[id]; seen && at != offsets[i] || offsets[i]%max(f.align, 1) != 0 {
					t.Fatalf("%+v is at %d, and elsewhere at %d", f, offsets[i], at)
				}
				places[id] = offsets[i]
				for k, other := range functions {
					if before := offsets[i] <= offsets[k]; k != i && before && (offsets[i]+max(f.size, 1) > offsets[k] || f.kind > other.kind) {
						t.Fatalf("%+v is at %d, and %+v at %d", f, offsets[i], other, offsets[k])
					}
				}
			}
		}
	})
}

// An edit may gain at one place in a cache line and not at another.
func TestBlocksOfLayoutsCoverEveryAlignment(t *testing.T) {
	for _, align := range []uint64{16, 32} {
		var functions []function
		for i := range 50 {
			functions = append(functions, function{name: fmt.Sprint(i), kind: 1, size: uint64(7 * i), align: align})
		}
		p := newPlan(functions)
		for first := 1; first < 20; first += layoutBlock {
			times := make(map[[2]uint64]uint64) // by function and place
			for seed := first; seed < first+layoutBlock; seed++ {
				for i, offset := range p.offsets(0, seed) {
					times[[2]uint64{uint64(i), offset % cacheLine}]++
				}
			}
			for at, n := range times {
				if want := layoutBlock * align / cacheLine; n != want {
					t.Fatalf("aligned to %d, from seed %d, function %d is %d bytes into a line %d times, want %d", align, first, at[0], at[1], n, want)
				}
			}
		}
	}
}

func FuzzParseSurvey(f *testing.F) {
	f.Add("1 96 0 \"main.f[go.shape.struct { a int }]\"\n4 0 32 \"\"\n")
	f.Fuzz(func(t *testing.T, text string) {
		functions, err := parseSurvey(text)
		if err != nil {
			return
		}
		var again strings.Builder
		for _, f := range functions {
			fmt.Fprintf(&again, "%d %d %d %q\n", f.kind, f.size, f.align, f.name)
		}
		if second, err := parseSurvey(again.String()); err != nil || !slices.Equal(second, functions) {
			t.Errorf("%v came back as %v, %v", functions, second, err)
		}
	})
}
