package benchtext

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/perf/benchunit"
)

// A collector builds a File.
type collector struct {
	File
	configs map[string]*Config
	shapes  map[string]*Shape
	index   map[*Config]map[string]*Series // by name; the latest of its shapes
	last    *Series
}

func newCollector() *collector {
	return &collector{configs: make(map[string]*Config), shapes: make(map[string]*Shape), index: make(map[*Config]map[string]*Series)}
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
		c.configs[key.String()], c.index[config] = config, make(map[string]*Series)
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
	s := c.last
	switch {
	case s.is(config, name, shape):
	case s != nil && s.next.is(config, name, shape):
		s = s.next
	default:
		s = c.find(config, name, shape)
		if c.last != nil {
			c.last.next = s
		}
	}
	if s.count == s.room {
		s.resize(s.room + s.room/2 + 4)
	}
	for i, v := range values {
		s.values[i*s.room+s.count] = v * shape.Units[i].factor
	}
	s.count++
	c.last = s
	c.Results++
}

func (s *Series) is(config *Config, name []byte, shape *Shape) bool {
	return s != nil && s.Config == config && s.Shape == shape && s.Name == string(name)
}

// resize makes room for so many results.
func (s *Series) resize(room int) {
	values := make([]float64, room*len(s.Shape.Units))
	for i := range s.Shape.Units {
		copy(values[i*room:], s.Values(i))
	}
	s.values, s.room = values, room
}

func (c *collector) find(config *Config, name []byte, shape *Shape) *Series {
	names := c.index[config]
	latest := names[string(name)]
	for s := latest; s != nil; s = s.sibling {
		if s.Shape == shape {
			return s
		}
	}
	s := &Series{Config: config, Name: string(name), Shape: shape, sibling: latest}
	// With -count, each series is as long as the one before.
	room := 1
	if n := len(c.Series); n > 0 {
		room = c.Series[n-1].count
	}
	s.resize(room)
	c.Series, names[s.Name] = append(c.Series, s), s
	return s
}

// finish returns the File, without all that served to build it.
func (c *collector) finish() *File {
	file := c.File
	slices.SortStableFunc(file.Problems, func(a, b Problem) int { return cmp.Compare(a.Line, b.Line) })
	return &file
}
