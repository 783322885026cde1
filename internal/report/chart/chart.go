// Package chart draws series of numbers as SVG, for the HTML reports and for
// package plot. Any data gives a picture: a value that cannot be placed, such as
// NaN, is left out. The size of a picture does not grow with that of its data.
package chart

import (
	"bytes"
	"cmp"
	_ "embed"
	"fmt"
)

// CSS is the style sheet that a page needs for what Markup returns. It follows
// the page's color-scheme.
//
//go:embed chart.css
var CSS string

// A Chart is some series on one pair of axes.
type Chart struct {
	Title  string
	X, Y   Axis
	Series []Series

	NoLegend bool // an axis names the series

	// Width and Height are in pixels, and 720 by 280 if zero. A chart grows
	// taller if its legend needs the room.
	Width, Height int
}

// An Axis says how to place and label one coordinate. Its range is that of the data.
type Axis struct {
	Label string
	Scale Scale

	// Unit picks the labels of the ticks. It is a tidy unit such as "sec/op", "B"
	// or "B/s", or Percent or Change. Any other counts things.
	Unit string

	// Names, if not nil, labels the values 0, 1, 2 and so on, in place of numbers.
	Names []string

	// Zero makes a Linear axis include zero, as the Y axis of an Area always does.
	Zero bool

	// Min and Max, if not zero, end the axis early. What lies beyond is drawn on
	// the edge, as an arrow if it is one of some Points.
	Min, Max float64
}

// The units of fractions.
const (
	Percent = "%"  // 0.25 reads 25%
	Change  = "±%" // 0.25 reads +25%; on a Log axis, a halving is as long as a doubling
)

// A Scale is how an axis spaces its values.
type Scale int

// The scales.
const (
	Linear Scale = iota
	Log          // leaves out what is not above zero, unless that is everything
	Tail         // fractions from 0 to 1, with p90, p99 and p99.9 evenly spaced
)

// A Series is the points (X[i], Y[i]). Each name has its own colour, dashes and
// marker, so series of one name, such as points and their fit, look alike and
// share a place in the legend. A series without a name has no place there.
type Series struct {
	Name  string
	Style Style
	X, Y  []float64 // a nil X counts from 1

	Labels    []string  // may be nil; what each point says when pointed at
	Low, High []float64 // may be nil; an interval around each Y
	Tone      Tone      // if not zero, replaces the look that the name would get
}

// A Style is how a series is drawn.
type Style int

// The styles.
const (
	Line       Style = iota // in the order of X, with a gap at each NaN
	Points                  // a marker each
	Area                    // a line, shaded down to zero
	MarkedLine              // a line with a marker at each point
	Bars                    // only the intervals
)

// A Tone is a look that has a meaning. It is a class of the style sheets.
type Tone string

// The tones.
const (
	Good     Tone = "good"
	Bad      Tone = "bad"
	Notable  Tone = "notable" // neither good nor bad
	Doubtful Tone = "doubtful"
	Quiet    Tone = "quiet"
)

// Stack returns one SVG file that has the charts one above another. It is light
// or dark as its viewer prefers.
func Stack(charts ...Chart) []byte {
	var body bytes.Buffer
	var width, height float64
	for _, c := range charts {
		d := draw(c)
		fmt.Fprintf(&body, "<g transform=\"translate(0 %g)\">%s</g>\n", height, d.Bytes())
		width, height = max(width, d.width), height+d.height
	}
	var title string
	if len(charts) > 0 {
		title = charts[0].describe()
	}
	return fmt.Appendf(nil, `<svg xmlns="http://www.w3.org/2000/svg" %s>
<style>
%s</style>
<rect class="paper" width="100%%" height="100%%"/>
%s</svg>
`, attributes(width, height, title), CSS, body.Bytes())
}

// Markup returns c as an element for an HTML page that includes CSS.
func (c Chart) Markup() string {
	d := draw(c)
	return fmt.Sprintf("<svg %s>%s</svg>", attributes(d.width, d.height, c.describe()), d.Bytes())
}

func attributes(width, height float64, label string) string {
	return fmt.Sprintf(`class="chart" width="%g" height="%g" viewBox="0 0 %[1]g %[2]g" role="img" aria-label="%s"`,
		width, height, escape(label))
}

// describe names the chart for those who cannot see it.
func (c Chart) describe() string {
	y, x := cmp.Or(c.Y.Label, c.Y.Unit), cmp.Or(c.X.Label, c.X.Unit)
	if c.Title == "" && x != "" && y != "" {
		return y + " by " + x
	}
	return cmp.Or(c.Title, y, x, "chart")
}
