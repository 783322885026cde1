package chart

import (
	"bytes"
	"cmp"
	"fmt"
	"html"
	"math"
	"slices"
	"strings"
	"unicode"
)

// The layout, in pixels.
const (
	margin     = 12
	lineHeight = 18
	swatch     = 26 // the sample of a series in the legend
	leastPlot  = 40
)

// A drawing is the elements of one chart.
type drawing struct {
	bytes.Buffer
	width, height float64
	x, y          *ruler
	crowded       bool // with markers
}

func draw(c Chart) *drawing {
	d := &drawing{width: float64(max(cmp.Or(c.Width, 720), 160)), height: float64(cmp.Or(c.Height, 280))}
	d.x, d.y = rulers(c)
	looks := looksOf(c.Series)
	var markers int
	for _, s := range c.Series {
		if s.Style == Points || s.Style == MarkedLine {
			markers += s.len()
		}
	}
	d.crowded = markers > crowd

	top := d.header(c, looks) + 10
	below := float64(lineHeight + 8)
	if c.X.Label != "" {
		below += lineHeight - 2
	}
	d.height = max(d.height, top+leastPlot+below)
	d.y.from, d.y.to = d.height-below, top
	d.x.from, d.x.to = margin, d.width-2*margin

	if slices.ContainsFunc(c.Series, d.shows) {
		d.axes()
		for i, s := range c.Series {
			d.series(s, looks[i], len(c.Series))
		}
	} else {
		d.text("middle", d.width/2, (d.y.from+d.y.to)/2, "no data")
	}
	d.text("middle", (d.x.from+d.x.to)/2, d.height-8, shorten(c.X.Label, int((d.x.to-d.x.from)/letter)))
	return d
}

// shows reports whether any point of s has a place.
func (d *drawing) shows(s Series) bool {
	for i := range s.len() {
		if !math.IsNaN(d.x.step(s.x(i)) + d.y.step(s.Y[i])) {
			return true
		}
	}
	return false
}

// header writes the title and then, on as many lines as they need, the label of
// the Y axis and the legend. It returns how far down they reach.
func (d *drawing) header(c Chart, looks []look) float64 {
	y, room := 2.0, d.width-2*margin
	if c.Title != "" {
		y += lineHeight + 2
		d.text("title", margin, y, shorten(c.Title, int(room/(1.15*letter))))
	}
	var entries []int
	var total float64
	name := func(i int) string { return shorten(c.Series[i].Name, min(48, int((room-swatch)/letter))) }
	span := func(i int) float64 { return swatch + widthOf(name(i)) + margin }
	for i, s := range c.Series {
		if s.Name != "" && !c.NoLegend && !slices.ContainsFunc(entries, func(j int) bool { return c.Series[j].Name == s.Name }) {
			entries, total = append(entries, i), total+span(i)
		}
	}
	if c.Y.Label == "" && entries == nil {
		return y
	}
	y += lineHeight
	label := shorten(c.Y.Label, int(room/letter))
	d.text("", margin, y, label)

	// The legend keeps to the right of the label, if it fits there.
	x := d.width - margin - total
	if x < 2*margin+widthOf(label) {
		x = margin
		if label != "" && entries != nil {
			y += lineHeight
		}
	}
	for _, i := range entries {
		if x > margin && x+span(i) > d.width {
			x, y = margin, y+lineHeight
		}
		d.sample(c.Series[i].Style, looks[i], x, y-4)
		d.text("", x+swatch, y, name(i))
		x += span(i)
	}
	return y
}

// axes draws the grid and its labels, and moves the left edge to make room for those.
func (d *drawing) axes() {
	ticks := spaced(d.y, d.y.ticks(int((d.y.from-d.y.to)/36)), func(tick) float64 { return 13 })
	for _, t := range ticks {
		d.x.from = max(d.x.from, min(math.Ceil(margin+widthOf(t.label)+4), d.width/2))
	}
	var grid, rule path
	for _, t := range ticks {
		y := crisp(d.y.pixel(t.value))
		if t.value == 0 && d.y.Unit == Change {
			rule.line(d.x.from, y, d.x.to, y)
		} else {
			grid.line(d.x.from, y, d.x.to, y)
		}
		d.text("end", d.x.from-6, y+3.5, t.label)
	}

	base := crisp(d.y.from)
	ticks = spaced(d.x, d.x.ticks(int((d.x.to-d.x.from)/70)), func(t tick) float64 { return widthOf(t.label) + 6 })
	if ticks != nil {
		rule.line(d.x.from, base, d.x.to, base)
	}
	for _, t := range ticks {
		x, half := crisp(d.x.pixel(t.value)), widthOf(t.label)/2
		if d.x.Scale != Linear {
			grid.line(x, d.y.to, x, base)
		}
		rule.line(x, base, x, base+4)
		d.text("middle", min(max(x, half), d.width-half), base+16, t.label)
	}
	d.path("grid", "", grid, "")
	d.path("rule", "", rule, "")
}

// spaced leaves out the ticks whose labels, of the given size, would collide. It
// keeps the two that give the others their meaning: no change, and the maximum.
func spaced(r *ruler, ticks []tick, size func(tick) float64) (kept []tick) {
	collide := func(a, b tick) bool { return math.Abs(r.pixel(a.value)-r.pixel(b.value)) < (size(a)+size(b))/2 }
	for _, t := range ticks {
		vital := r.Unit == Change && t.value == 0 || r.Scale == Tail && t.value == 1
		for vital && len(kept) > 0 && collide(kept[len(kept)-1], t) {
			kept = kept[:len(kept)-1]
		}
		if t.label != "" && (len(kept) == 0 || !collide(kept[len(kept)-1], t)) {
			kept = append(kept, t)
		}
	}
	return kept
}

// crisp moves a line of one pixel's width onto a pixel.
func crisp(at float64) float64 { return math.Floor(at) + 0.5 }

func (d *drawing) text(class string, x, y float64, text string) {
	if class != "" {
		class = ` class="` + class + `"`
	}
	if text != "" {
		fmt.Fprintf(d, `<text%s x="%s" y="%s">%s</text>`, class, number(nil, x), number(nil, y), escape(text))
	}
}

// path writes p, unless it is empty. The dashes and the tooltip may be empty.
func (d *drawing) path(class, dashes string, p path, tooltip string) {
	if len(p) == 0 {
		return
	}
	fmt.Fprintf(d, `<path class="%s" d="%s"`, class, []byte(p))
	if dashes != "" {
		fmt.Fprintf(d, ` stroke-dasharray="%s"`, dashes)
	}
	if tooltip == "" {
		d.WriteString("/>")
	} else {
		fmt.Fprintf(d, "><title>%s</title></path>", escape(shorten(tooltip, 300)))
	}
}

// escape makes text show as itself. What XML forbids, or would reorder the text
// around it, becomes U+FFFD.
func escape(text string) string {
	return html.EscapeString(strings.Map(func(r rune) rune {
		switch {
		case r == '\n' || r == '\t':
			return r
		case unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) || r == 0xFFFE || r == 0xFFFF:
			return unicode.ReplacementChar
		}
		return r
	}, text))
}

// shorten cuts text down to n characters. It cuts from the middle, since names
// often differ only at the end.
func shorten(text string, n int) string {
	runes := []rune(text)
	n = max(n, 3)
	if len(runes) <= n {
		return text
	}
	return string(runes[:n/2]) + "…" + string(runes[len(runes)-(n-1-n/2):])
}

// letter is about the width of a character in a wide font, in pixels.
const letter = 6.8

// widthOf estimates the width of text, for a font that only the viewer knows.
func widthOf(text string) (width float64) {
	for _, r := range text {
		width += letter
		if r >= 0x2E80 {
			width += letter
		}
	}
	return width
}
