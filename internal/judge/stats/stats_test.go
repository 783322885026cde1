package stats

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func near(t *testing.T, what string, got, want float64) {
	t.Helper()
	if !(math.Abs(got-want) <= 1e-8*math.Abs(want)) {
		t.Errorf("%s = %v, want %v", what, got, want)
	}
}

// The references are from scipy.stats.t.isf.
func TestCritical(t *testing.T) {
	for _, test := range []struct {
		alpha   float64
		degrees int
		want    float64
	}{
		{0.05, 1, 12.706204736174705},
		{0.05, 9, 2.2621571627982053},
		{0.01, 5, 4.032142983555229},
		{1e-6, 5, 28.478473462984212},
		{3.75e-7, 63, 5.675597849339159},
		{0.1, 1000, 1.6463788172854648},
	} {
		near(t, "critical", critical(test.alpha, test.degrees), test.want)
	}
}

// The references are from scipy.stats.ttest_rel, and from numpy.cov by the delta method.
func TestPairedEstimates(t *testing.T) {
	base := []float64{10.2, 9.8, 10.5, 11.9, 10.1, 9.7}
	head := []float64{10.9, 10.1, 11.4, 12.2, 10.8, 10.6}
	d := Difference(base, head)
	near(t, "low", d.Value-d.Margin(0.05), 0.34657292442513377)
	near(t, "high", d.Value+d.Margin(0.05), 0.9200937422415331)

	r, back := LogRatio(base, head), LogRatio(head, base)
	near(t, "log ratio", r.Value, 0.05929974228129163)
	near(t, "its error", r.Error, 0.011080472595864421)
	near(t, "the reverse", back.Value, -r.Value)
	near(t, "the reverse's error", back.Error, r.Error)

	if one := LogRatio(base[:1], head[:1]); !math.IsInf(one.Margin(0.05), 1) {
		t.Errorf("one pair has margin %v", one.Margin(0.05))
	}
}

func TestRareCostCountsInFull(t *testing.T) {
	near(t, "ratio", math.Exp(LogRatio([]float64{1, 1, 1, 1}, []float64{1, 1, 1, 5}).Value), 2)
}

func TestMedian(t *testing.T) {
	xs := []float64{4, 1, 1000, 2}
	near(t, "median of four", Median(xs), 3)
	near(t, "median of three", Median(xs[:3]), 4)
	if !slices.Equal(xs, []float64{4, 1, 1000, 2}) {
		t.Errorf("the argument became %v", xs)
	}
	if e := MedianOf(xs); e.Error > 2 {
		t.Errorf("one wild value made the error %v", e.Error)
	}
}

func TestPairsFor(t *testing.T) {
	// (1.96 * 1 / 0.1)² is 384, and the t distribution asks for three more.
	if n := (Estimate{Error: 0.25, N: 16}).PairsFor(0.1, 0.05); n < 387 || n > 387*17/16+1 {
		t.Errorf("PairsFor = %d, want about 387", n)
	}
}

func TestLooksSpendLessThanAll(t *testing.T) {
	var looks []int
	total := FinalShare
	for n := range 100_000 {
		if share := LookShare(n); share > 0 {
			looks, total = append(looks, n), total+share
		}
	}
	if want := []int{6, 8, 12, 16, 22, 30, 40, 54, 72}; !slices.Equal(looks[:len(want)], want) || total >= 1 {
		t.Errorf("looks %v spend %v", looks, total)
	}
}

// An adversary stops at the first look whose interval misses.
func TestPeekingKeepsConfidence(t *testing.T) {
	const series, length = 4000, 100
	random := rand.New(rand.NewPCG(1, 2))
	var missed, missedNaively int
	for range series {
		var base, head []float64
		var miss, naiveMiss bool
		for n := 1; n <= length; n++ {
			speed := math.Exp(0.3 * random.NormFloat64())
			base = append(base, speed*math.Exp(0.05*random.NormFloat64()))
			head = append(head, speed*math.Exp(0.05*random.NormFloat64()))
			share := LookShare(n)
			if n == length {
				share = FinalShare
			}
			if share > 0 {
				e := LogRatio(base, head)
				miss = miss || math.Abs(e.Value) > e.Margin(0.05*share)
				naiveMiss = naiveMiss || math.Abs(e.Value) > e.Margin(0.05)
			}
		}
		if miss {
			missed++
		}
		if naiveMiss {
			missedNaively++
		}
	}
	if missed > series/20 || missedNaively < series/10 {
		t.Errorf("of %d series, %d missed, and %d would have without the shares", series, missed, missedNaively)
	}
}

func TestLine(t *testing.T) {
	if intercept, slope := Line([]float64{1, 2, 3, 4}, []float64{6, 5, 7, 10}); math.Abs(intercept-3.5) > 1e-12 || math.Abs(slope-1.4) > 1e-12 {
		t.Errorf("%v + %v x", intercept, slope)
	}
}
