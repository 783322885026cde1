package latency

import (
	"encoding/json"
	"math"
	"math/big"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func distributionOf(durations ...time.Duration) *Distribution {
	d := new(Distribution)
	for _, duration := range durations {
		d.Record(duration)
	}
	return d
}

// durations draws from every power of two.
func durations(fewest int) *rapid.Generator[[]time.Duration] {
	return rapid.SliceOfN(rapid.Custom(func(t *rapid.T) time.Duration {
		return time.Duration(rapid.Int64Min(0).Draw(t, "bits") >> rapid.IntRange(0, 62).Draw(t, "shift"))
	}), fewest, 300)
}

func TestBucketsCoverEveryDurationOnce(t *testing.T) {
	var next time.Duration
	for i := range bucketCount {
		low, high := bucketRange(i)
		if low != next || bucketOf(low) != i || bucketOf(high) != i || high-low > low/128 {
			t.Fatalf("bucket %d runs from %d to %d, after %d", i, low, high, next-1)
		}
		next = high + 1
	}
	if next-1 != math.MaxInt64 {
		t.Errorf("the buckets end at %d", next-1)
	}
}

func TestDistributionAgreesWithSortedData(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		laps := durations(1).Draw(t, "laps")
		d := distributionOf(laps...)
		slices.Sort(laps)
		n, sum := len(laps), new(big.Int)
		for i, want := range laps {
			sum.Add(sum, big.NewInt(int64(want)))
			for _, rank := range []float64{float64(i) + 0.01, float64(i + 1)} {
				if got := d.Quantile(rank / float64(n)); (got - want).Abs() > want/256 {
					t.Errorf("at rank %v of %d: got %d, want %d", rank, n, got, want)
				}
			}
		}
		mean := time.Duration(sum.Div(sum, big.NewInt(int64(n))).Int64())
		got := []time.Duration{time.Duration(d.Count()), d.Mean(), d.Min(), d.Quantile(0), d.Quantile(math.NaN()), d.Max(), d.Quantile(1), d.Quantile(99)}
		if want := []time.Duration{time.Duration(n), mean, laps[0], laps[0], laps[0], laps[n-1], laps[n-1], laps[n-1]}; !slices.Equal(got, want) {
			t.Errorf("got %d, want %d", got, want)
		}

		binned, exact := d.Histogram(nil), NewDurationHistogram(laps, nil)
		for _, p := range [][2]float64{{binned.P50, exact.P50}, {binned.P90, exact.P90}, {binned.P9999, exact.P9999}, {binned.Average, exact.Average}} {
			if math.Abs(p[0]-p[1]) > p[1]/255 {
				t.Errorf("got\n%v\nwant\n%v", binned, exact)
			}
		}
	})
}

func TestMergeAndSave(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		first, second := durations(0).Draw(t, "first"), durations(0).Draw(t, "second")
		merged, want := distributionOf(first...), distributionOf(slices.Concat(first, second, first, second)...)
		merged.Merge(distributionOf(second...))
		merged.Merge(merged)
		if *merged != *want {
			t.Fatal("merging differs from recording")
		}

		saved, err := json.Marshal(merged)
		loaded := distributionOf(5)
		if err != nil || json.Unmarshal(saved, loaded) != nil || *loaded != *want {
			t.Fatalf("%s does not load as it was saved (%v)", saved, err)
		}
		if text, _ := merged.MarshalText(); want.Count() > 0 {
			cut := text[:rapid.IntRange(0, len(text)-1).Draw(t, "cut")]
			if loaded.UnmarshalText(cut) == nil || *loaded != *want {
				t.Fatalf("%s loads, or spoils what was there", cut)
			}
		}
	})
}

// version1 must always load.
const version1 = "latency/1 count=4 min=0 max=1000000 sum=000000000000000000000000000f4498 0:1 300:2 999424:1"

func TestValueIsSavedAsJSON(t *testing.T) {
	type stored struct{ Laps Distribution }
	want, got := stored{*distributionOf(time.Millisecond, time.Second)}, stored{}
	saved, err := json.Marshal(want)
	if err != nil || json.Unmarshal(saved, &got) != nil || got != want {
		t.Errorf("%s (%v) loaded with %d laps, want 2", saved, err, got.Laps.Count())
	}
}

func TestSavedForm(t *testing.T) {
	var d Distribution
	if err := d.UnmarshalText([]byte(version1 + "\r\n")); err != nil || d != *distributionOf(-1, 300, 300, time.Millisecond) {
		t.Errorf("version 1 does not load: %v", err)
	}
	for text, want := range map[string]string{
		"{}":                                     "not a saved distribution",
		strings.Replace(version1, "/1", "/2", 1): "version 2",
		strings.Replace(version1, "300:2", "300:3", 1):  "damaged",
		strings.Replace(version1, "min=0", "min=-1", 1): "damaged",
		strings.Replace(version1, "sum=0", "sum=f", 1):  "damaged",
	} {
		if err := d.UnmarshalText([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func FuzzUnmarshalText(f *testing.F) {
	f.Add([]byte(version1))
	f.Fuzz(func(t *testing.T, text []byte) {
		var d Distribution
		if d.UnmarshalText(text) != nil {
			return
		}
		if median := d.Quantile(0.5); median < d.Min() || median > d.Max() || d.Histogram(nil).Maximum != float64(d.Max()) {
			t.Errorf("median %v, from %v to %v", median, d.Min(), d.Max())
		}
	})
}

func TestHistogramOfOddData(t *testing.T) {
	for _, nanos := range [][]float64{nil, {0}, {500}, {7, 7, 7}, {1e9, 1e9}, {math.NaN(), 1, math.Inf(1), 2}, {-50, 50}} {
		for _, opts := range []*HistogramOptions{nil, {BinCount: 1, NiceRange: true}, {BinCount: 3}, {BinCount: 3, ClampMaximum: 1}} {
			h := NewHistogram(nanos, opts)
			count := 0
			for i, bin := range h.Bins {
				count += bin.Count
				if math.IsNaN(bin.Start+bin.Width) || i > 0 && len(nanos) > 0 && bin.Start <= h.Bins[i-1].Start {
					t.Errorf("%v with %+v:\n%v", nanos, opts, h)
				}
			}
			var text strings.Builder
			n, err := h.WriteTo(&text)
			if want := len(slices.DeleteFunc(slices.Clone(nanos), func(x float64) bool { return x-x != 0 })); count != want ||
				err != nil || int(n) != text.Len() || strings.Count(text.String(), "\n") != 2+len(h.Bins) {
				t.Errorf("%v with %+v:\n%v", nanos, opts, h)
			}
		}
	}
}

func TestClamp(t *testing.T) {
	laps := []time.Duration{10, 20, 100, 150, 250, 5000}
	want := NewDurationHistogram([]time.Duration{100, 100, 100, 150, 250, 5000}, &HistogramOptions{BinCount: 4, NiceRange: true, ClampMaximum: 300})
	for _, tally := range []tally{tallyOf(floats(laps)), distributionOf(laps...).tally()} {
		if got := tally.clamped(4, 100, 300); !slices.Equal(got.Bins, want.Bins) || got.Minimum != 100 || math.Abs(got.Average-want.Average) > 1e-9 {
			t.Errorf("got\n%v\nwant\n%v", got, want)
		}
	}
}
