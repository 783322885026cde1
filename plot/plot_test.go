package plot

import (
	"encoding/xml"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/tare/tare/internal/report/chart"
	"github.com/tare/tare/latency"
	"github.com/tare/tare/latency/latencytest"
)

var keep = flag.String("keep", "", "leave the plots in `folder`")

// A picture is the parts of an SVG file that the tests look at.
type picture struct {
	Width  int `xml:"width,attr"`
	Height int `xml:"height,attr"`
	Plots  []struct {
		Texts []string `xml:"text"`
		Paths []struct {
			Class string `xml:"class,attr"`
			D     string `xml:"d,attr"`
		} `xml:"path"`
	} `xml:"g"`
}

// drawn returns what a function of the package draws, having checked its size and syntax.
func drawn(t *testing.T, name string, draw func(string, Benchmark, ...Option) error, b Benchmark, opts ...Option) (p picture) {
	t.Helper()
	dir := *keep
	if dir == "" {
		dir = t.TempDir()
	}
	path := filepath.Join(dir, name+".svg")
	if err := draw(path, b, opts...); err != nil {
		t.Fatal(err)
	}
	data, _ := os.ReadFile(path)
	if err := xml.Unmarshal(data, &p); err != nil || len(data) >= 200_000 || strings.Contains(string(data), "NaN") {
		t.Fatalf("%v in %d bytes: %.3000s", err, len(data), data)
	}
	return p
}

func (p picture) want(t *testing.T, plot int, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !slices.Contains(p.Plots[plot].Texts, text) {
			t.Errorf("plot %d lacks %q: %q", plot, text, p.Plots[plot].Texts)
		}
	}
}

// noisy returns laps of about so many nanoseconds.
func noisy(n int, nanoseconds float64) []float64 {
	random, laps := rand.New(rand.NewPCG(uint64(nanoseconds), 2)), make([]float64, n)
	for i := range laps {
		laps[i] = math.Round(nanoseconds * (0.9 + 0.1*math.Exp(0.7*random.NormFloat64())))
	}
	return laps
}

func TestOneSpikeInAMillion(t *testing.T) {
	laps := noisy(1_000_000, 200)
	laps[750_000] = 5e6
	before := slices.Clone(laps)
	p := drawn(t, "spike", All, Values("Get", "ns", laps))
	if p.Width != 800 || p.Height != 900 || !slices.Equal(laps, before) {
		t.Errorf("the picture is %d by %d, or the laps changed", p.Width, p.Height)
	}
	p.want(t, 0, "Get: Laps in order", "1ms")
	p.want(t, 1, "time of a lap, up to p99", "200ns")
	p.want(t, 2, "p50", "p99.99", "max", "1ms")

	// The last path is the median. One point of the line before it is
	// in the upper half, three quarters of the way along.
	var high []float64
	coordinates := strings.Fields(p.Plots[0].Paths[len(p.Plots[0].Paths)-2].D[1:])
	for pair := range slices.Chunk(coordinates, 2) {
		var x, y float64
		fmt.Sscan(pair[0]+" "+pair[1], &x, &y)
		if y < 130 {
			high = append(high, x)
		}
	}
	if len(high) != 1 || math.Abs(high[0]-600) > 15 {
		t.Errorf("the line is high at %v", high)
	}

	if clipped := drawn(t, "clipped", Line, Values("", "ns", laps), ClipPercentile(0.999)); slices.Contains(clipped.Plots[0].Texts, "1ms") {
		t.Error("the clipped axis reaches the spike")
	}
}

func TestOverlay(t *testing.T) {
	stalling := noisy(20_000, 9000)
	for i := 0; i < len(stalling); i += 50 {
		stalling[i] *= 500
	}
	p := drawn(t, "overlay", All, Values("<old>", "ns", noisy(20_000, 14_000)), Overlay(Named("new", Values("", "ns", stalling))))
	for plot := range 3 {
		p.want(t, plot, "<old>", "new")
	}

	var many []Benchmark
	for i := range 30 {
		many = append(many, Values("run", "µs", noisy(5000, float64(100+i))))
	}
	drawn(t, "many", All, Values("", "ms", []float64{0.1}), Overlay(many...)).want(t, 0, "#1", "run", "run #31")
}

// A sampled is like a latency.Benchmark that had too many laps to keep.
type sampled struct {
	Benchmark
	all latency.Distribution
}

func (s *sampled) Distribution() *latency.Distribution { return &s.all }

func TestTailComesFromAllTheLaps(t *testing.T) {
	s := &sampled{Benchmark: Values("", "ns", noisy(100, 200))}
	for _, lap := range append(noisy(100_000, 200), 2e9) {
		s.all.Record(time.Duration(lap))
	}
	p := drawn(t, "sampled", All, Named("long", s))
	p.want(t, 0, "80k", "lap (a sample of 100, which may miss the longest)")
	p.want(t, 1, "time of a lap, up to p99 (a sample of 100, which may miss the longest)")
	p.want(t, 2, "p99.999", "1s")

	// The decade of the maximum has a label, however many the axis spans.
	drawn(t, "wide", Percentiles, Values("", "ns", []float64{8, 10, 12, 3e8})).want(t, 0, "100ms")
}

func TestEverySourceThatSamples(t *testing.T) {
	const count = 1<<20 + 1 // more than any of them keeps
	b := &testing.B{N: count}
	loop := latencytest.NewLoop(b)
	for range count + 1 {
		loop.Lap()
	}
	sources := []Benchmark{loop}
	for _, bench := range []interface {
		Benchmark
		Next() bool
	}{
		latencytest.NewBenchmark(b), latencytest.NewBenchmarkTSC(b),
		latency.NewBenchmark(count), latency.NewBenchmarkTSC(count),
	} {
		for bench.Next() {
		}
		sources = append(sources, bench)
	}
	for _, source := range sources {
		f, err := newFigure(source, nil)
		if err != nil || f.all[0].count() != count {
			t.Fatalf("%T has %v laps: %v", source, f.all[0].count(), err)
		}
		longest := float64(f.all[0].whole.Max()) * f.all[0].nanosecond
		if top := slices.Max(f.percentiles().Series[0].Y); top != longest {
			t.Errorf("the percentiles of %T end at %v, want %v", source, top, longest)
		}
		for _, c := range []chart.Chart{f.line(), f.density()} {
			if !strings.Contains(c.X.Label, "a sample of") {
				t.Errorf("%s of %T has the label %q", c.Title, source, c.X.Label)
			}
		}
	}
}

func TestOddLaps(t *testing.T) {
	for name, laps := range map[string][]float64{"none": nil, "nan": {math.NaN(), math.Inf(1)}} {
		for plot := range 3 {
			drawn(t, name, All, Values("", "ns", laps)).want(t, plot, "no data")
		}
	}
	for name, laps := range map[string][]float64{"one": {100}, "equal": {100, 100, 100}, "gap": {100, math.NaN(), 100}} {
		p := drawn(t, name, All, Values("", "ns", laps))
		for plot := range 3 {
			p.want(t, plot, "100ns")
		}
	}
	lap := rapid.OneOf(rapid.Float64(), rapid.SampledFrom([]float64{0, 1, 1e9, math.NaN(), math.Inf(-1)}))
	rapid.Check(t, func(r *rapid.T) {
		f, err := newFigure(Values("", "tsc", rapid.SliceOf(lap).Draw(r, "laps")), []Option{ClipPercentile(rapid.Float64Range(0.01, 1).Draw(r, "clip"))})
		if svg := string(chart.Stack(f.line(), f.density(), f.percentiles())); err != nil || strings.Contains(svg, "NaN") {
			r.Fatal(err, svg)
		}
	})
}

func TestErrorsLeaveTheFile(t *testing.T) {
	path, b := filepath.Join(t.TempDir(), "plot.svg"), Values("", "ns", []float64{1})
	os.WriteFile(path, []byte("old"), 0o644)
	for want, err := range map[string]error{
		"is nil":        All(path, b, Overlay(Named("x", nil))),
		"such as 0.99":  Line(path, b, ClipPercentile(99)),
		"share an axis": Density(path, b, Overlay(Values("", "tsc", nil))),
		"has no name":   Line("", b),
		"gone.svg":      Percentiles(filepath.Join(path, "gone.svg"), b),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	if data, _ := os.ReadFile(path); string(data) != "old" {
		t.Errorf("the file has %q", data)
	}
}
