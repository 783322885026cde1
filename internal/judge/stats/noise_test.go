package stats

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestExplained(t *testing.T) {
	x := []float64{-2, -1, 0, 1, 2, 3, 4}
	line := func(slope float64) (y []float64) {
		for _, v := range x {
			y = append(y, 7+slope*v)
		}
		return y
	}
	for slope, want := range map[float64]float64{0.5: 0.5, 3: 1, -0.5: -0.5, 0: 0} {
		for i, got := range Explained(line(slope), x, 1) {
			if math.Abs(got-want*x[i]) > 1e-9 {
				t.Errorf("on a slope of %g, %g explains %g", slope, x[i], got)
			}
		}
	}
	// The only point that shows a slope cannot vouch for it.
	if got := Explained([]float64{0.1, -0.1, 0.1, -0.1, 0, 0, 5}, []float64{0, 0, 1, 1, 0, 1, 9}, 1)[6]; got != 0 {
		t.Errorf("a lone point explains %g of itself", got)
	}
}

// The reference values are those of R's binom.test.
func TestProportion(t *testing.T) {
	for _, test := range []struct {
		k, n      int
		low, high float64
	}{{0, 10, 0, 0.3085}, {5, 10, 0.1871, 0.8129}, {10, 10, 0.6915, 1}, {682, 925, 0.7077, 0.7654}} {
		if low, high := Proportion(test.k, test.n, 0.05); math.Abs(low-test.low) > 1e-4 || math.Abs(high-test.high) > 1e-4 {
			t.Errorf("%d of %d: %.4f to %.4f", test.k, test.n, low, high)
		}
	}
}

// What moves both members of a pair is nearly as large as the gap.
func TestTwoModes(t *testing.T) {
	for _, shares := range [][2]float64{{0.2, 0.2}, {0.7, 0}, {0, 0.15}, {0.8, 0.9}} {
		random := rand.New(rand.NewPCG(1, 2))
		var base, head []float64
		var want [][2]bool
		for range 200 {
			moment, high := 0.15*random.NormFloat64(), [2]bool{random.Float64() < shares[0], random.Float64() < shares[1]}
			base = append(base, moment+0.8*one(high[0])+0.04*random.NormFloat64())
			head = append(head, moment+0.8*one(high[1])+0.04*random.NormFloat64()+0.1)
			want = append(want, high)
		}
		modes, ok := TwoModes(base, head)
		if !ok || !modes.Distinct || math.Abs(modes.Gap-0.8) > 0.05 {
			t.Fatalf("shares %v: found %t, distinct %t, a gap of %.2f", shares, ok, modes.Distinct, modes.Gap)
		}
		var wrong float64
		for i := range want {
			wrong += one(modes.High[i] != want[i])
		}
		if wrong > 4 {
			t.Errorf("shares %v: %g pairs are in the wrong state", shares, wrong)
		}
	}
}

func TestFewPairsSeldomHaveDistinctModesByChance(t *testing.T) {
	const tries = 400
	random := rand.New(rand.NewPCG(1, 2))
	distinct := func(pairs int, gap float64) (found float64) {
		for range tries {
			var base, head []float64
			for range pairs {
				base = append(base, gap*one(random.IntN(4) == 0)+0.05*random.NormFloat64())
				head = append(head, gap*one(random.IntN(4) == 0)+0.05*random.NormFloat64())
			}
			modes, _ := TwoModes(base, head)
			found += one(modes.Distinct)
		}
		return found / tries
	}
	for _, pairs := range []int{8, 12, 16, 22, 30} {
		if share := distinct(pairs, 0); share > 0.04 {
			t.Errorf("%d pairs with one mode have two in %.0f%% of tries", pairs, 100*share)
		}
	}
	if share := distinct(22, 0.8); share < 0.9 {
		t.Errorf("true modes are found in %.0f%% of tries", 100*share)
	}
}
