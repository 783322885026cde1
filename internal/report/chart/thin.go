package chart

import (
	"cmp"
	"math"
	"slices"
)

// What the series of one chart may draw between them.
const (
	mostColumns = 1600 // of two points each
	mostPoints  = 2400
)

// A point is a value of a series, placed.
type point struct {
	x, y  float64
	index int
}

// place returns the i'th point of s. Either coordinate may be NaN.
func (d *drawing) place(s Series, i int) point {
	return point{d.x.pixel(s.x(i)), d.y.pixel(s.Y[i]), i}
}

// inOrder returns a function that gives the index of the point with the i'th least X.
func (s Series) inOrder() func(i int) int {
	if slices.IsSorted(s.X[:s.lenX()]) {
		return func(i int) int { return i }
	}
	order := make([]int, s.len())
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(s.X[i], s.X[j]) })
	return func(i int) int { return order[i] }
}

// medians returns a line through the median of each column of the given width.
func (d *drawing) medians(s Series, width float64) (line path) {
	var heights []float64
	var first, last float64 // across the column
	flush := func() {
		slices.Sort(heights)
		if len(heights) > 0 {
			line.to(line == nil, (first+last)/2, Quantile(heights, 0.5))
		}
		heights = heights[:0]
	}
	at := s.inOrder()
	for i := range s.len() {
		p := d.place(s, at(i))
		if math.IsNaN(p.x + p.y) {
			continue
		}
		if len(heights) == 0 || p.x >= first+width {
			flush()
			first = p.x
		}
		heights, last = append(heights, p.y), p.x
	}
	flush()
	return line
}

// trace returns the unbroken runs of a line. Of the points in each column of the
// given width it keeps the highest and the lowest, so no spike is lost.
func (d *drawing) trace(s Series, width float64) (runs [][]point) {
	at := s.inOrder()
	var run []point
	var top, bottom point
	var topLast, gap bool
	column := -1
	flush := func() {
		switch {
		case column < 0:
		case top.index == bottom.index:
			run = append(run, top)
		case topLast:
			run = append(run, bottom, top)
		default:
			run = append(run, top, bottom)
		}
	}
	for i := range s.len() {
		p := d.place(s, at(i))
		if math.IsNaN(p.x + p.y) {
			gap = true
			continue
		}
		switch c := int(p.x / width); {
		case c != column:
			flush()
			if gap && run != nil && c > column+2 {
				runs, run = append(runs, run), nil
			}
			column, top, bottom = c, p, p
		case p.y < top.y:
			top, topLast = p, true
		case p.y > bottom.y:
			bottom, topLast = p, false
		}
		gap = false
	}
	flush()
	if run != nil {
		runs = append(runs, run)
	}
	return runs
}

// scatter returns at most so many points of s. If there are more, it keeps one in
// each cell of a grid, so that a crowd is thinned and an outlier stays.
func (d *drawing) scatter(s Series, most int) (points []point) {
	for i := range s.len() {
		if p := d.place(s, i); !math.IsNaN(p.x + p.y) {
			points = append(points, p)
		}
	}
	for cell := 2.0; len(points) > most; cell *= 1.4 {
		taken := make(map[[2]int]bool)
		points = slices.DeleteFunc(points, func(p point) bool {
			key := [2]int{int(p.x / cell), int(p.y / cell)}
			crowded := taken[key]
			taken[key] = true
			return crowded
		})
	}
	return points
}
