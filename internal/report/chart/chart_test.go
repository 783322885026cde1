package chart

import (
	"bytes"
	"encoding/xml"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// texts parses an SVG file and returns the content of its text and title elements.
func texts(t interface{ Fatalf(string, ...any) }, svg []byte) (all []string) {
	var within string
	for decoder := xml.NewDecoder(bytes.NewReader(svg)); ; {
		token, err := decoder.Token()
		if err == io.EOF {
			return all
		} else if err != nil {
			t.Fatalf("%v in %s", err, svg)
		}
		switch token := token.(type) {
		case xml.StartElement:
			within = token.Name.Local
			if !slices.Contains([]string{"svg", "style", "rect", "g", "path", "text", "title"}, within) {
				t.Fatalf("a stray element <%s>", within)
			}
			for _, a := range token.Attr {
				if a.Name.Local != "aria-label" && (strings.Contains(a.Value, "NaN") || strings.Contains(a.Value, "Inf")) {
					t.Fatalf("%s=%q", a.Name.Local, a.Value)
				}
			}
		case xml.CharData:
			if within == "text" || within == "title" {
				all = append(all, string(token))
			}
		case xml.EndElement:
			within = ""
		}
	}
}

func TestTicks(t *testing.T) {
	for _, test := range []struct {
		axis   Axis
		values []float64
		want   string
	}{
		{Axis{Unit: "sec/op"}, []float64{1.02e-6, 1.48e-6}, "1.1µs 1.2µs 1.3µs 1.4µs"},
		{Axis{Unit: "p99-sec/op", Zero: true}, []float64{0.004, 0.021}, "0 5ms 10ms 15ms 20ms"},
		{Axis{Unit: "sec"}, []float64{0, 1500}, "0 5min 10min 15min 20min 25min"},
		{Axis{Unit: "B"}, []float64{0, 4 << 20}, "0 1MiB 2MiB 3MiB 4MiB"},
		{Axis{Unit: "allocs/op"}, []float64{3, 3}, "2 3 4"},
		{Axis{}, []float64{0, 25000}, "0 5k 10k 15k 20k 25k"},
		{Axis{Unit: Percent}, []float64{0, 1}, "0 20% 40% 60% 80% 100%"},
		{Axis{Unit: Change}, []float64{-0.05, 0.15}, "−5% 0 +5% +10% +15%"},
		{Axis{Unit: Change, Scale: Log}, []float64{-0.95, 20}, "−90% −50% 0 2x 10x"},
		{Axis{Unit: "sec", Scale: Log}, []float64{1e-7, 1e-3}, "100ns 1µs 10µs 100µs 1ms"},
		{Axis{Unit: "B", Scale: Log}, []float64{256, 1 << 18}, "256B 1KiB 4KiB 16KiB 64KiB 256KiB"},
		{Axis{Scale: Log}, []float64{0, 10, 200}, "10 20 50 100 200"},
		{Axis{Scale: Log}, []float64{0, 0}, "0 1"},
		{Axis{Scale: Tail}, []float64{0, 0.999, 1}, "p0 p50 p90 p99 p99.9 max"},
		{Axis{Max: 10}, []float64{0, 1e6}, "0 2 4 6 8 10"},
	} {
		var labels []string
		for _, tick := range fit(test.axis, [][]float64{test.values}).ticks(5) {
			labels = append(labels, tick.label)
		}
		if got := strings.Join(labels, " "); got != test.want {
			t.Errorf("%+v over %v: got %s, want %s", test.axis, test.values, got, test.want)
		}
	}
}

func TestAnyDataGivesAPicture(t *testing.T) {
	value := rapid.OneOf(rapid.Float64(), rapid.Float64Range(0, 1), rapid.SampledFrom([]float64{0, 1, -1, 1 + 1e-15, 5e-324, math.NaN(), math.Inf(1), math.Inf(-1)}))
	values := rapid.SliceOfN(value, 0, 6)
	axis := rapid.Custom(func(t *rapid.T) Axis {
		return Axis{
			Label: rapid.String().Draw(t, "label"), Scale: Scale(rapid.IntRange(0, 2).Draw(t, "scale")),
			Unit: rapid.SampledFrom([]string{"", "sec/op", "B", Percent, Change}).Draw(t, "unit"),
			Zero: rapid.Bool().Draw(t, "zero"), Min: value.Draw(t, "min"), Max: value.Draw(t, "max"),
			Names: rapid.SampledFrom([][]string{nil, nil, nil, {}, {"a", "b"}}).Draw(t, "names"),
		}
	})
	series := rapid.Custom(func(t *rapid.T) Series {
		return Series{
			Name: rapid.String().Draw(t, "name"), Style: Style(rapid.IntRange(0, 4).Draw(t, "style")),
			X: values.Draw(t, "x"), Y: values.Draw(t, "y"), Low: values.Draw(t, "low"), High: values.Draw(t, "high"),
			Labels: rapid.SliceOfN(rapid.String(), 0, 3).Draw(t, "labels"),
		}
	})
	rapid.Check(t, func(t *rapid.T) {
		c := Chart{X: axis.Draw(t, "X"), Y: axis.Draw(t, "Y"), Series: rapid.SliceOfN(series, 0, 3).Draw(t, "series"),
			Width: rapid.IntRange(-1, 900).Draw(t, "width"), Height: rapid.IntRange(-1, 400).Draw(t, "height")}
		if sorted := Sorted(values.Draw(t, "laps")); len(sorted) > 0 {
			c.Series = append(c.Series, Density("", sorted, sorted[0], sorted[len(sorted)-1]))
		}
		texts(t, Stack(c))
	})
}

func TestTextStaysText(t *testing.T) {
	const hostile = `</text><script>"&'`
	c := Chart{Title: hostile, X: Axis{Label: hostile}, Y: Axis{Label: hostile, Names: []string{hostile}},
		Series: []Series{{Name: hostile, Y: []float64{0}, Labels: []string{hostile}}, {Name: "a\x00\xff\u202e"}}}
	all := texts(t, Stack(c))
	if n := strings.Count(strings.Join(all, "\n"), hostile); n != 6 || !slices.Contains(all, "a���") {
		t.Errorf("the text reads %q", all)
	}
}

func TestThinningKeepsSpikes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	s := Series{Y: make([]float64, 200_000)}
	for i := range s.Y {
		s.Y[i] = 100 + random.Float64()
	}
	s.Y[77_777], s.Y[123_456] = 103, 98
	c := Chart{Series: []Series{s}}
	d := draw(c)
	for name, kept := range map[string][]point{"line": d.trace(s, 1)[0], "points": d.scatter(s, 500)} {
		for _, spike := range []int{77_777, 123_456} {
			if !slices.ContainsFunc(kept, func(p point) bool { return p.index == spike }) || len(kept) > 1500 {
				t.Errorf("%s: %d points, of which one must be number %d", name, len(kept), spike)
			}
		}
	}
}

// Laps are whole nanoseconds, and bins are not.
func TestDensityOfWholeValuesIsSmooth(t *testing.T) {
	var sorted []float64
	for v := range 100 {
		sorted = append(sorted, slices.Repeat([]float64{float64(100 + v)}, 10_000)...)
	}
	for _, high := range []float64{187, 193, 199} {
		middle := Density("", sorted, 100, high).Y[60:140]
		if ripple := slices.Max(middle)/slices.Min(middle) - 1; ripple > 0.01 {
			t.Errorf("up to %v, an even spread ripples by %.1f%%", high, 100*ripple)
		}
	}
}

func TestLineBreaksAtNaN(t *testing.T) {
	s := Series{X: []float64{5, 1, 2, 3, 4}, Y: []float64{1, 1, 2, math.NaN(), 2}}
	runs := draw(Chart{Series: []Series{s}}).trace(s, 1)
	if len(runs) != 2 || runs[0][0].index != 1 || runs[1][1].index != 0 {
		t.Errorf("the runs are %v", runs)
	}
}

func TestLooksDifferWithoutColour(t *testing.T) {
	looks := looksOf([]Series{{Name: "a"}, {Name: "b"}, {Name: "c"}, {Name: "d"}, {Name: "e"}, {Name: "f"}, {Name: "a"}})
	for i, a := range looks[:6] {
		for _, b := range looks[:i] {
			if a.dashes == b.dashes || a.marker == b.marker {
				t.Errorf("%v and %v differ only in colour", a, b)
			}
		}
	}
	if looks[6] != looks[0] {
		t.Error("series of one name look different")
	}
}

func TestDistributions(t *testing.T) {
	sorted := make([]float64, 1000)
	for i := range sorted {
		sorted[i] = float64(i + 1)
	}
	for q, want := range map[float64]float64{0: 1, 0.5: 500, 0.99: 990, 0.9991: 1000, 1: 1000} {
		if got := Quantile(sorted, q); got != want {
			t.Errorf("quantile %v is %v, want %v", q, got, want)
		}
	}
	if qs := Percentiles(1000, 1); qs[0] != 0 || Quantile(sorted, qs[len(qs)-2]) != 999 || qs[len(qs)-1] != 1 {
		t.Errorf("the percentiles are %v", qs)
	}
	// The values are even, and the range has a twenty-fifth more above them.
	if s := Density("", sorted, 1, 1000); math.Abs(s.Y[len(s.Y)/2]-0.0104) > 0.0002 {
		t.Errorf("the density in the middle is %v", s.Y[len(s.Y)/2])
	}
}
