package latency_test

import (
	"math"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"time"

	hdr "github.com/HdrHistogram/hdrhistogram-go"
	"github.com/loov/hrtime"
	"github.com/loov/hrtime/hrtesting"
	"pgregory.net/rapid"

	"github.com/tare/tare/latency"
	"github.com/tare/tare/latency/latencytest"
)

// drawLaps returns at least 20 durations under an hour, with a long tail.
func drawLaps(t *rapid.T) []time.Duration {
	rng := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
	median, spread := math.Exp(rapid.Float64Range(5, 20).Draw(t, "scale")), rapid.Float64Range(0.1, 2).Draw(t, "spread")
	laps := make([]time.Duration, rapid.IntRange(20, 5000).Draw(t, "count"))
	for i := range laps {
		laps[i] = min(time.Duration(median*math.Exp(spread*rng.NormFloat64())), time.Hour)
	}
	return laps
}

func TestHistogramPrintsAsHrtimeDoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		laps := drawLaps(t)
		opts := latency.HistogramOptions{
			BinCount:        rapid.IntRange(2, 30).Draw(t, "bins"),
			NiceRange:       rapid.Bool().Draw(t, "nice"),
			ClampMaximum:    rapid.SampledFrom([]float64{0, 0, float64(max(laps[0], laps[1])) + 1}).Draw(t, "maximum"),
			ClampPercentile: rapid.SampledFrom([]float64{0, 0.9, 0.999}).Draw(t, "percentile"),
		}
		ours, theirs := latency.NewDurationHistogram(laps, &opts), hrtime.NewDurationHistogram(laps, (*hrtime.HistogramOptions)(&opts))
		batch := rapid.SampledFrom([]int{1, 7, 100}).Draw(t, "batch")
		ours.Divide(batch)
		theirs.Divide(batch)
		if ours.String() != theirs.String() {
			t.Errorf("got\n%v\nwant\n%v", ours, theirs)
		}
	})
}

func TestDistributionAgreesWithHdrHistogram(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		laps := drawLaps(t)
		var ours latency.Distribution
		theirs := hdr.New(1, int64(time.Hour), 3)
		for _, lap := range laps {
			ours.Record(lap)
			if err := theirs.RecordValue(int64(lap)); err != nil {
				t.Fatal(err)
			}
		}
		// At whole ranks the two agree on which lap a quantile means.
		for range 20 {
			q := float64(rapid.IntRange(1, len(laps)).Draw(t, "rank")) / float64(len(laps))
			if got, want := float64(ours.Quantile(q)), float64(theirs.ValueAtPercentile(100*q)); math.Abs(got-want) > 0.005*want {
				t.Errorf("quantile %v is %v, want %v", q, got, want)
			}
		}
		if got, want := float64(ours.Mean()), theirs.Mean(); ours.Count() != theirs.TotalCount() || math.Abs(got-want) > 1+0.001*want {
			t.Errorf("%d laps with mean %v, want %d and %v", ours.Count(), got, theirs.TotalCount(), want)
		}
	})
}

// TestAPI finds every function, method and field of hrtime, with its signature.
func TestAPI(t *testing.T) {
	rename := strings.NewReplacer("hrtime.", "latency.", "hrtesting.", "latencytest.").Replace
	seen := make(map[reflect.Type]bool)
	var match func(theirs, ours reflect.Type)
	match = func(theirs, ours reflect.Type) {
		if rename(theirs.String()) != ours.String() {
			t.Errorf("%v stands for %v", ours, theirs)
			return
		}
		if seen[theirs] || rename(theirs.String()) == theirs.String() {
			return
		}
		seen[theirs] = true
		for m := range theirs.Methods() {
			if our, ok := ours.MethodByName(m.Name); ok {
				match(m.Type, our.Type)
			} else {
				t.Errorf("%v has no method %s", ours, m.Name)
			}
		}
		switch theirs.Kind() {
		case reflect.Func:
			for i := range theirs.NumIn() {
				match(theirs.In(i), ours.In(i))
			}
			for i := range theirs.NumOut() {
				match(theirs.Out(i), ours.Out(i))
			}
		case reflect.Pointer, reflect.Slice:
			match(theirs.Elem(), ours.Elem())
		case reflect.Struct:
			match(reflect.PointerTo(theirs), reflect.PointerTo(ours))
			for f := range theirs.Fields() {
				if our, ok := ours.FieldByName(f.Name); ok && f.IsExported() {
					match(f.Type, our.Type)
				} else if f.IsExported() {
					t.Errorf("%v has no field %s", ours, f.Name)
				}
			}
		}
	}
	for _, pair := range [][2]any{
		{hrtime.Now, latency.Now}, {hrtime.Since, latency.Since}, {hrtime.Overhead, latency.Overhead}, {hrtime.NowPrecision, latency.NowPrecision},
		{hrtime.TSC, latency.TSC}, {hrtime.TSCSince, latency.TSCSince}, {hrtime.TSCSupported, latency.TSCSupported},
		{hrtime.TSCOverhead, latency.TSCOverhead}, {hrtime.RDTSC, latency.RDTSC}, {hrtime.RDTSCP, latency.RDTSCP},
		{hrtime.NewBenchmark, latency.NewBenchmark}, {hrtime.NewBenchmarkTSC, latency.NewBenchmarkTSC},
		{hrtime.NewStopwatch, latency.NewStopwatch}, {hrtime.NewStopwatchTSC, latency.NewStopwatchTSC},
		{hrtime.NewHistogram, latency.NewHistogram}, {hrtime.NewDurationHistogram, latency.NewDurationHistogram},
		{hrtesting.NewBenchmark, latencytest.NewBenchmark}, {hrtesting.NewBenchmarkTSC, latencytest.NewBenchmarkTSC},
	} {
		match(reflect.TypeOf(pair[0]), reflect.TypeOf(pair[1]))
	}
}
