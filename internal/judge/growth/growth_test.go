package growth

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
)

func benchmark(name, unit string, values ...float64) *result.Benchmark {
	b := &result.Benchmark{Name: name}
	for _, v := range values {
		sample := &result.Sample{Values: map[string]float64{unit: v}}
		b.Rounds = append(b.Rounds, result.Round{Role: result.Counted, Samples: []*result.Sample{sample}})
	}
	return b
}

// fit returns the curve through one value at each size, or nil. Times are in nanoseconds.
func fit(unit string, sizes []float64, values ...float64) *Curve {
	run := &result.Run{Sides: make([]result.Side, 1)}
	for i, v := range values {
		if unit == metric.Time {
			v /= 1e9
		}
		run.Benchmarks = append(run.Benchmarks, benchmark(fmt.Sprintf("B/size=%.0f", sizes[i]), unit, v))
	}
	if curves := Fit(run); len(curves) > 0 {
		return curves[0]
	}
	return nil
}

// TestRealCode holds the fit to measurements from a busy virtual machine.
func TestRealCode(t *testing.T) {
	decades := series(10, 10, 7)
	for _, test := range []struct {
		name   string
		curve  *Curve
		class  Class
		faster Class // the fastest class that it clearly exceeds, or -1
	}{
		{"map lookup", fit(metric.Time, decades, 10.6, 11.2, 15.1, 25.4, 24.8, 97.7), Constant, -1},
		{"binary search", fit(metric.Time, decades, 20.1, 37.5, 57.7, 82, 115, 276, 1040), Logarithmic, -1},
		{"tree, one key", fit(metric.Time, decades, 25, 24.6, 42, 148, 391, 803), Logarithmic, -1},
		{"tree, n keys", fit(metric.Time, decades, 546, 6090, 66100, 1.14e6, 2.2e7), Linearithmic, Logarithmic},
		{"sort", fit(metric.Time, decades, 241, 2470, 38600, 1.33e6, 1.66e7, 1.44e8), Linearithmic, Logarithmic},
		{"sum", fit(metric.Time, decades, 18, 144, 1410, 7340, 74600, 1.26e6, 7.7e6), Linear, Logarithmic},
		{"copy", fit(metric.Time, series(16, 16, 6), 3.51, 8.93, 47.5, 1540, 46900, 875000), Linear, Logarithmic},
		{"linear search", fit(metric.Time, series(4, 4, 5), 5.47, 5.99, 37, 113, 422), Linear, Logarithmic},
		{"insertion sort", fit(metric.Time, series(8, 4, 5), 40.1, 401, 7250, 116000, 1.65e6), Quadratic, Linearithmic},
		{"concatenation", fit(metric.Time, series(1, 10, 5), 10.5, 924, 20500, 1.41e6, 6.48e7), Quadratic, Linearithmic},
		{"matrix product", fit(metric.Time, series(4, 2, 7), 226, 1740, 13800, 132000, 1.17e6, 8.77e6, 7.14e7), Cubic, Quadratic},
		{"concatenation, bytes", fit(metric.Bytes, series(1, 10, 5), 0, 456, 42200, 4.27e6, 4.29e8), Quadratic, Linearithmic},
		{"builder, bytes", fit(metric.Bytes, series(1, 10, 7), 8, 248, 1910, 34300, 384000, 4.13e6, 4.17e7), Linear, Logarithmic},
		{"builder, allocations", fit(metric.Allocs, series(1, 10, 7), 1, 5, 8, 15, 23, 32, 42), Logarithmic, -1},
		{"filling a map, allocations", fit(metric.Allocs, decades, 3, 9, 20, 79, 530, 8190), Linear, Logarithmic},
	} {
		if !slices.Contains(test.curve.Plausible, test.class) {
			t.Errorf("%s: %v is not among %v", test.name, test.class, test.curve.Plausible)
		}
		for class := Constant; class <= Cubic; class++ {
			if verdict, _ := test.curve.Judge(class); (verdict == Faster) != (class <= test.faster) {
				t.Errorf("%s: against %v the verdict is %s", test.name, class, verdict)
			}
		}
	}
}

func TestJudge(t *testing.T) {
	for _, test := range []struct {
		name     string
		curve    *Curve
		expected Class
		faster   bool
	}{
		{"linear, but each step misses every cache", fit(metric.Time, series(100, 10, 5), 188, 2190, 48800, 1.98e6, 1.07e8), Linear, false},
		{"a cliff at the last size", fit(metric.Time, series(1024, 2, 5), 1e3, 2e3, 4e3, 8e3, 1.6e5), Linear, false},
		{"a threshold, then flat", fit(metric.Bytes, series(1, 10, 5), 16, 16, 65536, 65536, 65536), Constant, false},
		{"an early return at size 0", fit(metric.Time, []float64{0, 10, 100, 1000}, 1, 900, 910, 905), Constant, false},
		{"faster with size", fit(metric.Time, series(1, 10, 4), 1e6, 1e5, 1e4, 1e3), Constant, false},
		{"linear behind much overhead", fit(metric.Time, series(1, 10, 6), 1001, 1010, 1100, 2000, 11000, 101000), Logarithmic, true},
		{"linear, with a size of 0 among three", fit(metric.Time, []float64{0, 10, 1000}, 2, 102, 10002), Logarithmic, true},
		{"quadratic in even steps", fit(metric.Time, []float64{1000, 2000, 3000, 4000, 5000}, 1e6, 4e6, 9e6, 16e6, 25e6), Linear, true},
		{"exponential", fit(metric.Time, []float64{10, 20, 30}, 177, 21891, 2692537), Cubic, true},
	} {
		verdict, e := test.curve.Judge(test.expected)
		if (verdict == Faster) != test.faster {
			t.Errorf("%s: against %v the verdict is %s", test.name, test.expected, verdict)
		}
		if test.faster && e.To.Value/e.From.Value < 3*e.Allowed {
			t.Errorf("%s: the evidence is %+v", test.name, e)
		}
	}
}

func TestCloseSizesLeaveDoubt(t *testing.T) {
	c := fit(metric.Time, series(1000, 2, 3), 1000, 2090, 4400)
	if !slices.Contains(c.Plausible, Linear) || !slices.Contains(c.Plausible, Linearithmic) {
		t.Errorf("plausible: %v", c.Plausible)
	}
	e := c.At(4e6)
	if linear, linearithmic := 4400e-6, 4400e-6*math.Log(4e6)/math.Log(4000); e.Low > linear || e.High < linearithmic || e.Outside != 1000 {
		t.Errorf("%+v", e)
	}
}

func TestMemorySettlesTime(t *testing.T) {
	run := &result.Run{Sides: make([]result.Side, 1)}
	for i, n := range series(10, 10, 3) {
		run.Benchmarks = append(run.Benchmarks, benchmark(fmt.Sprint("B/", n), metric.Time, []float64{5e-7, 12e-6, 6e-4}[i]))
	}
	if c := Fit(run)[0]; len(c.Plausible) < 2 {
		t.Fatalf("time alone gives %v", c.Plausible)
	}
	for i, n := range series(10, 10, 3) {
		run.Benchmarks[i].Rounds[0].Samples[0].Set(4*n*n, metric.Bytes)
	}
	if c := Fit(run)[0]; !slices.Equal(c.Plausible, []Class{Quadratic}) {
		t.Errorf("with memory, time gives %v", c.Plausible)
	}
}

func TestAt(t *testing.T) {
	c := fit(metric.Bytes, series(10, 10, 5), 0, 800, 8000, 80000, 800000)
	for _, test := range []struct{ size, value, outside float64 }{{1e7, 8e7, 100}, {5000, 40000, 1}, {100, 800, 1}, {5, 0, 2}} {
		e := c.At(test.size)
		if math.Abs(e.Value-test.value) > test.value/100 || e.Outside != test.outside || e.High > 1.2*test.value || e.Low < 0.8*test.value {
			t.Errorf("%+v, want %+v", e, test)
		}
	}
	if e := fit(metric.Time, []float64{10, 20, 30}, 177, 21891, 2692537).At(60); !math.IsInf(e.High, 1) {
		t.Errorf("exponential growth has a bound: %+v", e)
	}
	if c := fit(metric.Allocs, series(10, 10, 3), 0, 0.001, 0); !c.Zero() || c.Class != Constant || c.At(1e9).High != 0 {
		t.Errorf("no allocations: %+v", c)
	}
}

func TestSidesAreFittedApart(t *testing.T) {
	run := &result.Run{Sides: make([]result.Side, 2)}
	for _, n := range series(10, 10, 4) {
		sample := func(v float64) *result.Sample {
			return &result.Sample{Values: map[string]float64{metric.Time: v * 1e-9}}
		}
		run.Benchmarks = append(run.Benchmarks, &result.Benchmark{Name: fmt.Sprint("B/", n), Rounds: []result.Round{
			{Role: result.Pilot, Samples: []*result.Sample{sample(1), sample(1)}},
			{Role: result.Counted, Samples: []*result.Sample{sample(n * n), nil}},
			{Role: result.Counted, Samples: []*result.Sample{nil, sample(n)}},
		}})
	}
	run.Benchmarks = append(run.Benchmarks, &result.Benchmark{Name: "B/100000"}) // it failed
	if c := Fit(run); len(c) != 2 || c[0].Class != Quadratic || c[1].Class != Linear || c[1].Side != 1 || len(c[1].Points) != 4 {
		t.Errorf("%+v", c)
	}
}

func TestAnyPointsGiveSoundAnswers(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		sizes := rapid.SliceOfNDistinct(rapid.SampledFrom([]float64{0, 1, 2, 3, 10, 11, 1000, 1e6, 1e18}), 3, 8, rapid.ID).Draw(t, "sizes")
		values := rapid.SliceOfN(rapid.SampledFrom([]float64{-1, 0, 0.5, 1, 2, 100, 1e6, 1e15}), len(sizes), len(sizes)).Draw(t, "values")
		c := fit(rapid.SampledFrom([]string{metric.Time, metric.Bytes}).Draw(t, "unit"), sizes, values...)
		if c == nil {
			return
		}
		e := c.At(rapid.SampledFrom([]float64{1, 5, 1000, largest}).Draw(t, "at"))
		if !(0 <= e.Low && e.Low <= e.Value && e.Value <= e.High && e.Value < math.Inf(1) && e.Outside >= 1) {
			t.Errorf("%+v", e)
		}
		if verdict, _ := c.Judge(c.Class); !slices.Contains(c.Plausible, c.Class) || verdict != Within && c.Class != Cubic {
			t.Errorf("class %v of %v is %s", c.Class, c.Plausible, verdict)
		}
	})
}

func TestFamilies(t *testing.T) {
	for names, want := range map[string]string{
		"A/size=1000 A/size=0 A/size=10":            "A/size={n} [0 10 1000]",
		"A/size-1 A/size-2 A/size-3":                "A/size-{n} [1 2 3]",
		"A/lines-100/x A/lines-1000/x A/lines-10/x": "A/lines-{n}/x [10 100 1000]",
		"A/1 A/1e3 A/1e+06":                         "A/{n} [1 1000 1e+06]",
		"A_100 A_10K A_10M":                         "A_{n} [100 10000 1e+07]",
		"Sort1K Sort64k Sort1M Sort":                "Sort{n} [1000 64000 1e+06]",
		"A/512B A/1KiB A/1.5MiB A/2_GB":             "A/{n} [512 1024 1.572864e+06 2e+09]",
		"A/2^4 A/1<<10 A/1_000_000":                 "A/{n} [16 1024 1e+06]",
		"A/10Keys A/100Keys A/1kKeys":               "A/{n}Keys [10 100 1000]",
		"SHA256/8 SHA256/64 SHA256/1K":              "SHA256/{n} [8 64 1000]",
		"SortInt_10 SortInt_100 SortInt_1000":       "SortInt_{n} [10 100 1000]",
		"SortInt1K SortInt10K SortInt100K":          "SortInt{n} [1000 10000 100000]",
		"SortInt10 SortInt100 SortInt1000":          "SortInt{n} [10 100 1000]",
		"SHA256_1K SHA256_8K SHA256_64":             "SHA256_{n} [64 1000 8000]",
		"Mul/4x4 Mul/16x16 Mul/64x64":               "Mul/{n}x{n} [4 16 64]",
		"G/1x1 G/4x1 G/9x1 G/1x4 G/1x9 G/4x4 G/9x9": "G/{n}x1 [1 4 9]; G/1x{n} [1 4 9]",
		"A/10/level=1 A/100/level=1 A/1000/level=1": "A/{n}/level=1 [10 100 1000]",
		"A/10 A/100":                                       "",
		"A/1000 A/1K A/1e3":                                "",
		"A/x#01 A/x#02 A/x#09":                             "",
		"A/0 A/1 A/2 A/3":                                  "",
		"A/200 A/301 A/304":                                "",
		"A/level=1 A/level=6 A/level=9":                    "",
		"A/workers-1 A/workers-8 A/workers-64":             "",
		"A/1_threads A/8_threads A/64_threads":             "",
		"A/1ms A/10ms A/100ms":                             "",
		"A/1% A/10% A/90%":                                 "",
		"A/0.1 A/0.5 A/0.99":                               "",
		"A/n=-1 A/n=-10 A/n=-100":                          "",
		"PutUint16 PutUint32 PutUint64 SHA1 SHA256 SHA512": "",
	} {
		var benchmarks []*result.Benchmark
		for _, name := range strings.Fields(names) {
			benchmarks = append(benchmarks, &result.Benchmark{Name: name})
		}
		var got []string
		for _, f := range Families(benchmarks) {
			var sizes []float64
			for _, m := range f.Members {
				sizes = append(sizes, m.Size)
			}
			got = append(got, fmt.Sprint(f.Name, " ", sizes))
		}
		if strings.Join(got, "; ") != want {
			t.Errorf("%s: got %q, want %q", names, got, want)
		}
	}

	apart := []*result.Benchmark{{Name: "A/1"}, {Name: "A/10"}, {Name: "A/100", Procs: 2}, {Name: "A/1000", Package: "p"}}
	if families := Families(apart); len(families) > 0 {
		t.Errorf("a family spans packages or GOMAXPROCS: %+v", families[0])
	}
}

func TestParseClass(t *testing.T) {
	for want, spellings := range [][]string{
		{"O(1)", "Constant"},
		{"logn", "O(log(N))", "lg n", "log2(n)", "logarithmic"},
		{"N", "Θ(n)", "linear"},
		{"O(n log n)", "n*log(n)", "nlogn", "n-log-n", "linearithmic"},
		{"n^2", "n2", "n**2", "n*n", "O(n²)", "quadratic"},
		{"n^3", "cubic"},
	} {
		for _, text := range append(spellings, Class(want).String()) {
			if got, err := ParseClass(text); err != nil || got != Class(want) {
				t.Errorf("%q: %v, %v", text, got, err)
			}
		}
	}
	for _, text := range []string{"", "2^n", "n^4", "sqrt n", "log^2 n", "n^-2", "fast"} {
		if got, err := ParseClass(text); err == nil {
			t.Errorf("%q is read as %v", text, got)
		}
	}
}

func TestParseSize(t *testing.T) {
	for text, want := range map[string]float64{
		"5000": 5000, "1e6": 1e6, "10M": 1e7, "64KiB": 65536, "2.5k": 2500, "1,500,000": 1.5e6, "2^20": 1 << 20,
		"": 0, "0": 0, "-5": 0, "ten": 0, "5x": 0, "1e999": 0, "10,20": 0,
	} {
		if got, err := ParseSize(text); got != want || (err != nil) != (want == 0) {
			t.Errorf("%q: %v, %v", text, got, err)
		}
	}
}

func FuzzNumbers(f *testing.F) {
	f.Add("A/size=1.5KiB/2^10x1_000#01")
	f.Add("0<<9999/1e999")
	f.Fuzz(func(t *testing.T, name string) {
		end := 0
		for _, n := range numbers(name) {
			if n.start < end || n.end <= n.start || n.end > len(name) || !(n.size >= 0 && n.size <= largest) {
				t.Fatalf("%+v after %d", n, end)
			}
			end = n.end
		}
	})
}
