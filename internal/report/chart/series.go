package chart

import (
	"math"
	"slices"
	"strconv"
)

// A look tells a series from the others, with or without its colour.
type look struct {
	colour string // a class of the style sheet
	dashes string
	marker
}

// A marker is how a point is drawn.
type marker struct {
	shape
	hollow bool
}

// A shape is path commands, relative to its centre, in two sizes.
type shape struct{ large, small string }

// crowd is how many points a chart may have before its markers are small.
const crowd = 400

// looksOf returns the look of each series.
func looksOf(all []Series) []look {
	var (
		circle   = shape{"m-3 0a3 3 0 1 0 6 0a3 3 0 1 0-6 0", "m-1 0a1 1 0 1 0 2 0a1 1 0 1 0-2 0"}
		diamond  = shape{"m0-4 4 4-4 4-4-4z", "m0-2 2 2-2 2-2-2z"}
		square   = shape{"m-3-3h6v6h-6z", "m-1.5-1.5h3v3h-3z"}
		upward   = shape{"m0-4 4 7h-8z", "m0-2 2 3.5h-4z"}
		downward = shape{"m0 4 4-7h-8z", "m0 2 2-3.5h-4z"}
		cross    = shape{"m-3-3 6 6m0-6-6 6", "m-2-2 4 4m0-4-4 4"}
	)
	dashes := []string{"", "6 3", "2 3", "9 3 2 3", "12 5", "2 2 2 6"}
	markers := []marker{
		{circle, false}, {diamond, true}, {upward, false}, {square, true},
		{cross, true}, {diamond, false}, {circle, true}, {square, false},
	}
	tones := map[Tone]look{
		Good:     {"good", dashes[0], marker{downward, false}},
		Bad:      {"bad", dashes[1], marker{upward, false}},
		Notable:  {"notable", dashes[3], marker{diamond, false}},
		Doubtful: {"doubtful", dashes[2], marker{circle, true}},
		Quiet:    {"quiet", dashes[4], marker{circle, false}},
	}
	const colours = 7
	var names []string
	looks := make([]look, len(all))
	for i, s := range all {
		if toned, ok := tones[s.Tone]; ok {
			looks[i] = toned
			continue
		}
		n := slices.Index(names, s.Name)
		if n < 0 {
			n, names = len(names), append(names, s.Name)
		}
		looks[i] = look{"c" + strconv.Itoa(n%colours), dashes[n%len(dashes)], markers[n%len(markers)]}
	}
	return looks
}

func (l look) markClass() string {
	if l.hollow {
		return "mark hollow " + l.colour
	}
	return "mark " + l.colour
}

// sample draws a series in the legend.
func (d *drawing) sample(style Style, l look, x, y float64) {
	var line, mark path
	switch style {
	case Points:
		mark.mark(x+swatch-10, y, l.large)
	case MarkedLine:
		mark.mark(x+(swatch-5)/2, y, l.large)
		fallthrough
	default:
		line.line(x, y, x+swatch-5, y)
	}
	d.path("line "+l.colour, l.dashes, line, "")
	d.path(l.markClass(), "", mark, "")
}

// series draws s, which is one of so many that share the chart's budget of points.
func (d *drawing) series(s Series, l look, of int) {
	outline := l.large
	if d.crowded {
		outline = l.small
	}
	if s.Style == Points || s.Style == Bars {
		d.points(s, d.scatter(s, max(mostPoints/of, 50)), l, outline)
		return
	}
	width := d.x.to - d.x.from
	column := max(1, width*float64(of)/mostColumns)
	var stroke, shade, marks path
	var all []point
	for _, run := range d.trace(s, column) {
		all = append(all, run...)
		for i, p := range run {
			stroke.to(i == 0, p.x, p.y)
			if len(run) == 1 || s.Style == MarkedLine {
				marks.mark(p.x, p.y, outline)
			}
		}
		d.shade(&shade, s, run)
	}
	d.path("shade "+l.colour, "", shade, "")
	switch jagged := jagged(all, width); {
	case jagged && float64(s.len()) > 2*width:
		// The line is a blot, so it stays faint and its median stands out.
		d.path("blot "+l.colour, "", stroke, "")
		d.path("line "+l.colour, l.dashes, d.medians(s, 5*column), "")
	case jagged || s.Style == MarkedLine:
		d.path("dense "+l.colour, l.dashes, stroke, "")
	default:
		d.path("line "+l.colour, l.dashes, stroke, "")
	}
	d.path(l.markClass(), "", marks, "")
	d.tooltips(s, all, l)
}

// jagged reports whether a line climbs and falls so much that a thick one would blot.
func jagged(points []point, width float64) bool {
	var climb float64
	for i := 1; i < len(points); i++ {
		climb += math.Abs(points[i].y - points[i-1].y)
	}
	return climb > 4*width
}

// shade outlines what lies under a run of an Area, or within the intervals of a Line.
func (d *drawing) shade(outline *path, s Series, run []point) {
	var upper, lower []point
	for _, p := range run {
		if s.Style == Area {
			upper = append(upper, p)
		} else if low, high, ok := d.interval(s, p.index); ok {
			upper, lower = append(upper, point{x: p.x, y: high}), append(lower, point{x: p.x, y: low})
		}
	}
	if floor := d.y.bound(0); s.Style == Area {
		lower = []point{{x: run[0].x, y: floor}, {x: run[len(run)-1].x, y: floor}}
	}
	slices.Reverse(lower)
	for i, p := range append(upper, lower...) {
		outline.to(i == 0, p.x, p.y)
	}
}

// interval places the interval of a point, if it has one.
func (d *drawing) interval(s Series, i int) (low, high float64, ok bool) {
	if i >= len(s.Low) || i >= len(s.High) {
		return 0, 0, false
	}
	low, high = d.y.bound(s.Low[i]), d.y.bound(s.High[i])
	return low, high, !math.IsNaN(low + high)
}

func (d *drawing) points(s Series, points []point, l look, outline string) {
	var marks, whiskers path
	for _, p := range points {
		lowest, highest := s.Y[p.index], s.Y[p.index]
		if low, high, ok := d.interval(s, p.index); ok {
			whiskers.line(p.x, low, p.x, high)
			lowest, highest = s.Low[p.index], s.High[p.index]
		}
		// An arrow stands for what lies beyond the axis.
		if d.y.beyond(lowest) && d.y.bound(lowest) == d.y.from {
			whiskers.mark(p.x, d.y.from, "m-3 0 3 4 3-4m-3 4v-8")
		}
		if d.y.beyond(highest) && d.y.bound(highest) == d.y.to {
			whiskers.mark(p.x, d.y.to, "m-3 0 3-4 3 4m-3-4v8")
		}
		if !d.y.beyond(s.Y[p.index]) {
			marks.mark(p.x, p.y, outline)
		}
	}
	if s.Style == Bars {
		d.path("line "+l.colour, "", whiskers, "")
	} else {
		d.path("whisker "+l.colour, "", whiskers, "")
		d.path(l.markClass(), "", marks, "")
	}
	d.tooltips(s, points, l)
}

// tooltips lays an invisible target over each point that has a label.
func (d *drawing) tooltips(s Series, points []point, l look) {
	for _, p := range points {
		if p.index < len(s.Labels) && s.Labels[p.index] != "" {
			var target path
			target.mark(p.x, p.y, "h0")
			d.path("target "+l.colour, "", target, s.Labels[p.index])
		}
	}
}

// A path is the commands of an SVG path.
type path []byte

func (p *path) to(move bool, x, y float64) {
	command := byte(' ') // after a move, a pair of numbers is a line
	if move {
		command = 'M'
	}
	*p = number(append(number(append(*p, command), x), ' '), y)
}

func (p *path) line(x0, y0, x1, y1 float64) {
	p.to(true, x0, y0)
	p.to(false, x1, y1)
}

func (p *path) mark(x, y float64, outline string) {
	p.to(true, x, y)
	*p = append(*p, outline...)
}

// number appends a coordinate, to a tenth of a pixel.
func number(text []byte, v float64) []byte {
	return strconv.AppendFloat(text, math.Round(v*10)/10, 'f', -1, 64)
}
