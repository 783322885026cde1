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
	series  map[seriesKey]*Series
	last    *Series // the one that the latest result went to
}

type seriesKey struct {
	config *Config
	name   string
	shape  *Shape
}

func newCollector() *collector {
	return &collector{configs: make(map[string]*Config), shapes: make(map[string]*Shape), series: make(map[seriesKey]*Series)}
}

func (c *collector) problem(line int, format string, args ...any) {
	c.Problems = append(c.Problems, Problem{Line: line, Message: fmt.Sprintf(format, args...)})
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
		c.configs[key.String()] = config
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
	s := c.last
	if s == nil || s.Config != config || s.Shape != shape || s.Name != string(name) {
		s = c.find(seriesKey{config, string(name), shape})
	}
	for i, v := range values {
		s.values[i] = append(s.values[i], v*shape.Units[i].factor)
	}
	c.last = s
	c.Results++
}

func (c *collector) find(key seriesKey) *Series {
	s := c.series[key]
	if s == nil {
		s = &Series{Config: key.config, Name: key.name, Shape: key.shape, values: make([][]float64, len(key.shape.Units))}
		// With -count, each series is as long as the one before.
		for i := 0; i < len(s.values) && len(c.Series) > 0; i++ {
			s.values[i] = make([]float64, 0, len(c.Series[len(c.Series)-1].values[0]))
		}
		c.series[key] = s
		c.Series = append(c.Series, s)
	}
	return s
}

// finish returns the File, without all that served to build it.
func (c *collector) finish() *File {
	file := c.File
	slices.SortStableFunc(file.Problems, func(a, b Problem) int { return cmp.Compare(a.Line, b.Line) })
	return &file
}
