package bisect

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/tare/tare/internal/git"
	"github.com/tare/tare/internal/judge/compare"
)

// simulate searches commits 0 to n, where commit i adds steps[i] of the change,
// and each reading errs with the given spread. It returns the finding and the commits named.
func simulate(t *testing.T, seed uint64, n int, steps map[int]float64, noise float64, unfit ...int) (string, int) {
	random := rand.New(rand.NewPCG(seed, 0))
	var line []git.Link
	for i := range n + 1 {
		line = append(line, git.Link{Commit: git.Commit{Hash: strconv.Itoa(i)}})
	}
	// The whole change is itself measured with an error.
	whole := 1 + noise*random.NormFloat64()
	share := func(row compare.Row) reading { return reading{share: row.Change, margin: 3 * noise, row: row} }
	var made []Comparison
	s := &search{unfit: make(map[string]bool), left: 42}
	s.branches = func(context.Context, git.Link, git.Commit) ([][]git.Link, error) { return nil, nil }
	s.read = func(_ context.Context, from, to git.Commit, _ bool) (reading, error) {
		first, _ := strconv.Atoi(from.Hash)
		last, _ := strconv.Atoi(to.Hash)
		if slices.Contains(unfit, last) {
			return reading{}, errUnfit
		}
		row := compare.Row{Change: noise * random.NormFloat64(), Verdict: compare.Unsure}
		for i := first + 1; i <= last; i++ {
			row.Change += steps[i]
		}
		if math.Abs(row.Change) > max(3*noise, 0.125) {
			row.Verdict = compare.Worse
		}
		row.Change /= whole
		made = append(made, Comparison{Row: row})
		return share(row), nil
	}
	found, err := s.find(t.Context(), line, 1)
	if err != nil {
		t.Fatal(err)
	}
	answer := string(conclude(found, made, share))
	for _, step := range found {
		answer += fmt.Sprint(" ", step.Commits)
	}
	return answer, len(made)
}

func TestFindings(t *testing.T) {
	drift := make(map[int]float64)
	for i := range 16 {
		drift[i+1] = 1.0 / 16
	}
	for _, c := range []struct {
		steps map[int]float64
		unfit []int
		want  string
	}{
		{map[int]float64{1: 1}, nil, "one [{1 }]"},
		{map[int]float64{16: 1}, nil, "one [{16 }]"},
		{map[int]float64{11: 1}, []int{8}, "one [{11 }]"},
		{map[int]float64{14: 1}, []int{3, 4, 5, 6, 7, 8, 9, 10, 11, 12}, "one [{14 }]"},
		{map[int]float64{9: 1}, []int{8}, "among [{8 } {9 }]"},
		{map[int]float64{3: 0.5, 12: 0.5}, nil, "several [{3 }] [{12 }]"},
		{map[int]float64{2: 0.35, 3: 0.3, 15: 0.35}, nil, "several [{2 }] [{3 }] [{15 }]"},
		{drift, nil, "several"},
		{nil, nil, "unsure"},
	} {
		if got, _ := simulate(t, 1, 16, c.steps, 0.01, c.unfit...); got != c.want {
			t.Errorf("steps %v, unfit %v: %s, want %s", c.steps, c.unfit, got, c.want)
		}
	}
}

func TestNoiseNamesNoWrongCommit(t *testing.T) {
	const searches = 2000
	for noise, least := range map[float64]int{0.08: 1950, 0.2: 1500} {
		var right, wrong, readings int
		for seed := range searches {
			culprit := 1 + seed%16
			got, n := simulate(t, uint64(seed), 16, map[int]float64{culprit: 1}, noise)
			readings += n
			switch {
			case got == fmt.Sprintf("one [{%d }]", culprit):
				right++
			case got[:3] == "one":
				wrong++
			}
		}
		t.Logf("noise %v: %d right and %d wrong of %d, in %.1f readings each", noise, right, wrong, searches, float64(readings)/searches)
		if right < least || wrong > searches/500 {
			t.Error("too few are right, or too many wrong")
		}
	}
}
