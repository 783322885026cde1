package stats

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"

	moremath "github.com/aclements/go-moremath/stats"
	"gonum.org/v1/gonum/stat/distuv"
)

func sortedDraws(random *rand.Rand, n, distinct int, shift float64) []float64 {
	xs := make([]float64, n)
	for i := range xs {
		xs[i] = float64(random.IntN(distinct)) + math.Floor(shift*float64(distinct))
	}
	slices.Sort(xs)
	return xs
}

func TestRankTestIsSymmetric(t *testing.T) {
	ones, mixed := slices.Repeat([]float64{1}, 10), []float64{1, 1, 1, 2, 2, 2}
	var ranks RankTest
	forward, _ := ranks.P(ones, mixed)
	backward, _ := ranks.P(mixed, ones)
	// All three 2s fall among the six with chance C(6,3)/C(16,3).
	if want := 2 * 20.0 / 560; math.Abs(forward-want) > 1e-12 || forward != backward {
		t.Errorf("p is %v one way and %v the other, want %v", forward, backward, want)
	}
	if _, ok := ranks.P(ones, ones); ok {
		t.Error("equal values were ranked")
	}
}

func TestRankTestAgainstEveryDeal(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var ranks RankTest
	for range 300 {
		distinct := 2 + random.IntN(20)
		a, b := sortedDraws(random, 1+random.IntN(6), distinct, 0), sortedDraws(random, 1+random.IntN(6), distinct, random.Float64()/2)
		all := slices.Concat(a, b)
		centred := func(deal uint) (sum int) { // 2U less its mean
			for i, x := range all {
				for j, y := range all {
					if deal>>i&1 == 1 && deal>>j&1 == 0 && x != y {
						sum += int(math.Copysign(1, x-y))
					}
				}
			}
			return sum
		}
		observed, tail, deals := centred(1<<len(a)-1), 0.0, 0.0
		for deal := range uint(1) << len(all) {
			if bits.OnesCount(deal) == len(a) {
				deals++
				if centred(deal)*observed >= observed*observed {
					tail++
				}
			}
		}
		if got, _ := ranks.P(a, b); math.Abs(got-min(2*tail/deals, 1)) > 1e-12 {
			t.Fatalf("P(%v, %v) = %v, want %v", a, b, got, 2*tail/deals)
		}
	}
}

// Package moremath has benchstat's test, which is right where the sizes are equal.
func TestRankTestAgainstBenchstat(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	var ranks RankTest
	for _, n := range []int{2, 5, 10, 20, 25, 26, 50, 51, 400} {
		for _, distinct := range []int{4, 40, 1 << 40} {
			a, b := sortedDraws(random, n, distinct, 0), sortedDraws(random, n, distinct, random.Float64()/4)
			want, err := moremath.MannWhitneyUTest(a, b, moremath.LocationDiffers)
			if got, ok := ranks.P(a, b); ok != (err == nil) || ok && math.Abs(got-want.P) > 1e-9 {
				t.Errorf("P(%v, %v) = %v, want %v, %v", a, b, got, want, err)
			}
		}
	}
}

func TestTTable(t *testing.T) {
	for _, alpha := range []float64{0.05, 1e-3, 1e-6} {
		table := TTable{Alpha: alpha}
		for degrees := 1.0; degrees < 1e5; degrees *= 1.37 {
			want := -distuv.StudentsT{Sigma: 1, Nu: degrees}.Quantile(alpha / 2)
			if got := table.Critical(degrees); math.Abs(got/want-1) > 2e-4 {
				t.Errorf("at alpha %v and %v degrees: %v, want %v", alpha, degrees, got, want)
			}
		}
	}
}

func TestWelch(t *testing.T) {
	a, b := []float64{19.8, 20.4, 19.6, 17.8, 18.5, 18.9}, []float64{28.2, 26.6, 20.1, 23.3, 25.2, 22.1, 17.7, 27.6}
	test, _ := moremath.TwoSampleWelchTTest(moremath.Sample{Xs: a}, moremath.Sample{Xs: b}, moremath.LocationDiffers)
	// At the test's own p-value, the interval just reaches zero.
	table, ma, mb := TTable{Alpha: test.P}, MomentsOf(a), MomentsOf(b)
	if margin := table.Margin(ma, mb); math.Abs(margin/(mb.Mean-ma.Mean)-1) > 1e-4 {
		t.Errorf("the margin is %v on a difference of %v", margin, mb.Mean-ma.Mean)
	}
	for _, margin := range []float64{10, 2, 0.1} {
		n := table.SamplesFor(ma, mb, margin)
		at := func(n int) float64 { return table.Margin(Moments{n, 0, ma.Variance}, Moments{n, 0, mb.Variance}) }
		if at(n) > margin || at(n-1) <= margin {
			t.Errorf("%d samples give %v and one fewer %v, for a margin of %v", n, at(n), at(n-1), margin)
		}
	}
}

func TestTrend(t *testing.T) {
	// By hand: the slope is 0.8, on a mean of 3, with a standard error of √0.12.
	got := TrendOf([]float64{1, 3, 2, 5, 4})
	if math.Abs(got.Rise-3.2/3) > 1e-12 || math.Abs(got.Correlation-0.8) > 1e-12 || math.Abs(got.T-0.8/math.Sqrt(0.12)) > 1e-12 {
		t.Errorf("%+v", got)
	}
}

func TestTwoClusters(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 4))
	found := func(n int, noise, gap float64) (count int) {
		for range 2000 {
			xs := make([]float64, n)
			for i := range xs {
				xs[i] = (1 + gap*float64(i%2)) * math.Exp(noise*random.NormFloat64())
			}
			slices.Sort(xs)
			if _, _, ok := TwoClusters(xs); ok {
				count++
			}
		}
		return count
	}
	for _, n := range []int{8, 10, 20, 100} {
		if one, two := found(n, 0.1, 0), found(n, 0.01, 0.2); one > 10 || two < 1980 {
			t.Errorf("of 2000 samples of %d: %d false alarms, and %d true ones", n, one, two)
		}
	}
}

func TestCorrelation(t *testing.T) {
	// The first of Anscombe's quartet.
	xs := []float64{10, 8, 13, 9, 11, 14, 6, 4, 12, 7, 5}
	ys := []float64{8.04, 6.95, 7.58, 8.81, 8.33, 9.96, 7.24, 4.26, 10.84, 4.82, 5.68}
	if got := Correlation(xs, ys); !(math.Abs(got-0.81642) < 1e-5) {
		t.Errorf("got %v", got)
	}
	if got := Correlation(xs[:3], []float64{2, 2, 2}); !math.IsNaN(got) {
		t.Errorf("got %v with a constant", got)
	}
}
