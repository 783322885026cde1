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

// eachColumn visits the points of a line from left to right, in columns of the given
// width. A column is apart if a gap that can be seen comes before it. The visit may
// change the points, and must not keep them.
func (d *drawing) eachColumn(s Series, width float64, visit func(points []point, apart bool)) {
	var points []point
	var column int
	gap, apart := false, true
	at := s.inOrder()
	for i := range s.len() {
		p := d.place(s, at(i))
		if math.IsNaN(p.x + p.y) {
			gap = true
			continue
		}
		next := int(p.x / width)
		if next != column && len(points) > 0 {
			visit(points, apart)
			points, apart = points[:0], gap && next > column+2
		}
		points, column, gap = append(points, p), next, false
	}
	if len(points) > 0 {
		visit(points, apart)
	}
}

func byHeight(a, b point) int { return cmp.Compare(a.y, b.y) }

// medians returns a line through the median of each column of the given width.
func (d *drawing) medians(s Series, width float64) (line path) {
	d.eachColumn(s, width, func(points []point, _ bool) {
		middle := (points[0].x + points[len(points)-1].x) / 2
		slices.SortFunc(points, byHeight)
		line.to(line == nil, middle, points[(len(points)-1)/2].y)
	})
	return line
}

// trace returns the unbroken runs of a line. Of the points in each column of the
// given width it keeps the highest and the lowest, so no spike is lost.
func (d *drawing) trace(s Series, width float64) (runs [][]point) {
	d.eachColumn(s, width, func(points []point, apart bool) {
		if apart {
			runs = append(runs, nil)
		}
		top, bottom := slices.MinFunc(points, byHeight), slices.MaxFunc(points, byHeight)
		ends := slices.DeleteFunc(points, func(p point) bool { return p != top && p != bottom })
		runs[len(runs)-1] = append(runs[len(runs)-1], ends...)
	})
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
