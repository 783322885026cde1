package timeline

import (
	"cmp"
	"math"
	"slices"

	"github.com/tare/tare/internal/judge/changepoint"
	"github.com/tare/tare/internal/judge/stats"
)

// A scale is how values become levels, whose differences mean the same anywhere:
// logarithms, unless some value has none.
type scale struct{ linear bool }

func (s scale) level(value float64) float64 {
	if s.linear {
		return value
	}
	return math.Log(value)
}

func (s scale) value(level float64) float64 {
	if s.linear {
		return level
	}
	return math.Exp(level)
}

// slope is how much the value moves for each small step in the level.
func (s scale) slope(value float64) float64 {
	if s.linear {
		return 1
	}
	return value
}

// A track is the observations of a series that may be compared with each other.
// Each type of machine has its own, since even a ratio can differ between them. A
// link of a chain is a whole comparison, so there one track serves all machines.
type track struct {
	conditions
	scale
	marks []mark

	// anchor is the level of the reference, for a Common basis, and otherwise zero.
	anchor float64
}

// A mark is one commit in a track. Its Point is the level that was measured, less
// that of the commit that it is compared with, if any.
type mark struct {
	changepoint.Point
	*observation // the latest
	from, at     int
	measured     float64
	exact        bool
	before, now  float64 // values, of the commits from and at
}

// tracksOf sorts the observations that can be judged into tracks.
func tracksOf(all []observation, s scale) []*track {
	var tracks []*track
	members := make(map[conditions][]*observation)
	// Machines share an anchor, so that their ratios lie on one line.
	references := make(map[conditions][]float64)
	anywhere := func(c conditions) conditions { c.machine = ""; return c }
	for i := range all {
		o := &all[i]
		if !o.judged {
			continue
		}
		key := o.conditions
		switch o.basis {
		case Chained:
			key = anywhere(key)
		case Common:
			references[anywhere(key)] = append(references[anywhere(key)], s.level(o.base))
		}
		if members[key] == nil {
			tracks = append(tracks, &track{conditions: key, scale: s})
		}
		members[key] = append(members[key], o)
	}
	for _, t := range tracks {
		if t.basis == Common {
			t.anchor = stats.Median(references[anywhere(t.conditions)])
		}
		t.combine(members[t.conditions])
	}
	addReferences(tracks)
	for _, t := range tracks {
		t.place()
	}
	return tracks
}

// combine makes one mark of the observations of each commit, or of each link.
func (t *track) combine(all []*observation) {
	if t.basis == Chained {
		// Of links that end together, the shortest says the most.
		slices.SortStableFunc(all, func(a, b *observation) int { return cmp.Or(a.at-b.at, b.from-a.from) })
	}
	t.marks = make([]mark, 0, len(all))
	var levels []float64
	for len(all) > 0 {
		m := mark{from: all[0].from, at: all[0].at, exact: true}
		for levels = levels[:0]; len(all) > 0 && all[0].at == m.at && all[0].from == m.from; all = all[1:] {
			o := all[0]
			level := t.level(o.value)
			if t.basis != Alone {
				level -= t.level(o.base)
			}
			levels = append(levels, level)
			m.observation, m.measured = o, o.value
			m.exact = m.exact && o.exact() && math.Abs(level-levels[0]) < 1e-9
			m.Point.Error, m.Point.N = max(m.Point.Error, o.Error/t.slope(o.Value)), o.N
		}
		m.Point.Value = stats.Median(levels)
		t.marks = append(t.marks, m)
	}
}

// addReferences gives each common reference a mark of its own, in the track of its
// nearest neighbour. In any other it would compare across a break.
func addReferences(tracks []*track) {
	type neighbour struct {
		*track
		mark
	}
	distance := func(m mark) int { return max(m.at-m.from, m.from-m.at) }
	nearest := make(map[string]neighbour)
	for _, t := range tracks {
		for _, m := range t.marks {
			if t.basis != Common || m.from < 0 {
				break
			}
			if old, ok := nearest[t.reference]; !ok || distance(m) < distance(old.mark) {
				nearest[t.reference] = neighbour{t, m}
			}
		}
	}
	for _, n := range nearest {
		if n.track.other != "" {
			continue
		}
		m := n.mark
		m.at, m.Point.Value, m.Fixed, m.measured = m.from, 0, true, m.observation.base
		at, _ := slices.BinarySearchFunc(n.marks, m.at, func(other mark, at int) int { return other.at - at })
		n.marks = slices.Insert(n.marks, at, m)
	}
}

// place gives the marks their values.
func (t *track) place() {
	if t.basis == Chained {
		t.placeChain()
		return
	}
	for i := range t.marks {
		m := &t.marks[i]
		m.now = m.measured
		if !m.exact {
			m.now = t.value(t.anchor + m.Point.Value)
		}
	}
}

// placeChain adds up the links. Across commits that none covers, it assumes no change.
func (t *track) placeChain() {
	levels := make(map[int]float64)
	var last float64
	starts, offsets := make([]float64, len(t.marks)), make([]float64, len(t.marks))
	for i, m := range t.marks {
		start, ok := levels[m.from]
		if !ok {
			start = last
		}
		if _, ok := levels[m.at]; !ok {
			last = start + m.Point.Value
			levels[m.at] = last
		}
		starts[i], offsets[i] = start, t.level(m.measured)-start-m.Point.Value
	}
	anchor := stats.Median(offsets)
	for i := range t.marks {
		m := &t.marks[i]
		m.before, m.now = t.value(anchor+starts[i]), t.value(anchor+starts[i]+m.Point.Value)
		if m.exact || t.linear {
			m.before, m.now = m.observation.base, m.measured
		}
	}
}

// points returns the marks for drawing. A chain also has the commits where its pieces start.
func (t *track) points() []Point {
	points := make([]Point, 0, len(t.marks)+1)
	drawn := make(map[int]bool)
	for _, m := range t.marks {
		p := Point{Commit: m.at, Basis: t.basis, Entry: m.run.Entry, Value: m.now, Measured: m.measured, Judged: true}
		if t.basis == Chained {
			if !drawn[m.from] {
				start := p
				start.Commit, start.Value, start.Measured = m.from, m.before, m.observation.base
				points = append(points, start)
			}
			drawn[m.from] = true
			if drawn[m.at] {
				continue
			}
			drawn[m.at] = true
		}
		points = append(points, p)
	}
	return points
}
