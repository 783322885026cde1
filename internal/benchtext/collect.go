package benchtext

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/perf/benchunit"
)

// blockSize is the most values that a collector allocates room for at once.
const blockSize = 1 << 15

// A collector builds a File. It logs values as they come and sorts them into
// series at the end, when it knows how long each is, so nothing is ever regrown.
type collector struct {
	File
	configs map[string]*Config
	shapes  map[string]*Shape
	index   map[*Config]map[string]*tally // by name; the latest of its shapes
	tallies []*tally                      // one for each of Series
	spare   []tally

	last   *tally
	owners []int32     // for each result, its place in Series
	blocks [][]float64 // the values of each result; none straddles two blocks
}

// A tally is a series that is being read.
type tally struct {
	Series
	place   int32
	sibling *tally // an earlier one that differs only in shape
	next    *tally // the one that last followed it
}

func newCollector() *collector {
	return &collector{configs: make(map[string]*Config), shapes: make(map[string]*Shape), index: make(map[*Config]map[string]*tally)}
}

func (c *collector) problem(line int, format string, args ...any) {
	c.Problems = append(c.Problems, Problem{line, fmt.Sprintf(format, args...)})
}

// config returns the one Config that has these settings.
func (c *collector) config(settings []Setting) *Config {
	var key strings.Builder
	for _, s := range settings {
		key.WriteString(s.Key + ":" + s.Value + "\n")
	}
	config := c.configs[key.String()]
	if config == nil {
		config = &Config{slices.Clone(settings)}
		c.configs[key.String()], c.index[config] = config, make(map[string]*tally)
	}
	return config
}

// shape returns the one Shape that has these units.
func (c *collector) shape(units []string) *Shape {
	key := strings.Join(units, " ")
	shape := c.shapes[key]
	if shape == nil {
		shape = new(Shape)
		for _, unit := range units {
			factor, tidy := benchunit.Tidy(1, strings.Clone(unit))
			shape.Units = append(shape.Units, Unit{strings.Clone(unit), tidy, factor})
		}
		c.shapes[key] = shape
	}
	return shape
}

// add records a result, whose values are in the units as written.
func (c *collector) add(config *Config, name []byte, shape *Shape, values []float64) {
	// A result nearly always belongs with the one before, or follows it as it did last time.
	is := func(t *tally) bool {
		return t != nil && t.Config == config && t.Shape == shape && t.Name == string(name)
	}
	t := c.last
	switch {
	case is(t):
	case t != nil && is(t.next):
		t = t.next
	default:
		if t = c.find(config, name, shape); c.last != nil {
			c.last.next = t
		}
	}
	c.last = t
	t.count++
	c.owners = append(c.owners, t.place)

	n := len(c.blocks) - 1
	if n < 0 || cap(c.blocks[n])-len(c.blocks[n]) < len(values) {
		c.blocks = append(c.blocks, make([]float64, 0, max(min(64*len(c.owners), blockSize), len(values))))
		n++
	}
	block := c.blocks[n]
	for i, v := range values {
		block = append(block, v*shape.Units[i].factor)
	}
	c.blocks[n] = block
}

func (c *collector) find(config *Config, name []byte, shape *Shape) *tally {
	names := c.index[config]
	latest := names[string(name)]
	for t := latest; t != nil; t = t.sibling {
		if t.Shape == shape {
			return t
		}
	}
	if len(c.spare) == 0 {
		c.spare = make([]tally, min(len(c.tallies)+8, 1024))
	}
	t := &c.spare[0]
	*t = tally{Series: Series{Config: config, Name: string(name), Shape: shape}, place: int32(len(c.tallies)), sibling: latest}
	c.spare, c.tallies, names[t.Name] = c.spare[1:], append(c.tallies, t), t
	return t
}

// finish returns the File. The collector is then spent.
func (c *collector) finish() *File {
	file := c.File
	file.Results = len(c.owners)
	file.Series = make([]*Series, len(c.tallies))
	total := 0
	for _, block := range c.blocks {
		total += len(block)
	}
	room := make([]float64, total)
	for i, t := range c.tallies {
		n := t.count * len(t.Shape.Units)
		file.Series[i], t.values, room = &t.Series, room[:n:n], room[n:]
	}

	filled := make([]int32, len(c.tallies))
	var block []float64
	for _, owner := range c.owners {
		if len(block) == 0 {
			block, c.blocks = c.blocks[0], c.blocks[1:]
		}
		s := file.Series[owner]
		for i := range s.Shape.Units {
			s.values[i*s.count+int(filled[owner])] = block[i]
		}
		block = block[len(s.Shape.Units):]
		filled[owner]++
	}
	slices.SortStableFunc(file.Problems, func(a, b Problem) int { return cmp.Compare(a.Line, b.Line) })
	return &file
}
