package benchtext

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/perf/benchunit"

	"github.com/tare/tare/internal/text/limit"
)

// A collector builds a File.
type collector struct {
	File
	configs map[string]*Config
	shapes  map[string]*Shape
	series  map[seriesKey]*Series
	last    *Series // the one that the latest result went to

	units, keys map[string]bool
	numbers     int
}

type seriesKey struct {
	config *Config
	name   string
	shape  *Shape
}

func newCollector() *collector {
	return &collector{
		configs: make(map[string]*Config), shapes: make(map[string]*Shape), series: make(map[seriesKey]*Series),
		units: make(map[string]bool), keys: make(map[string]bool),
	}
}

// keep counts some things that a report may show, with a text of so many bytes in each.
func (c *collector) keep(things, bytes int) {
	const rowSize = 256 // a longer text counts as several rows, so that Rows bounds memory
	c.Rows += things * (1 + bytes/rowSize)
}

// checkLimits returns an error if the collector holds too much, with so many rows that are kept elsewhere.
func (c *collector) checkLimits(others int) error {
	rows := c.Rows + others
	if rows <= limit.Rows && c.numbers <= limit.Values && max(len(c.units), len(c.keys)) <= limit.Kinds {
		return nil
	}
	return cmp.Or(
		limit.Check(len(c.units), limit.Kinds, "units"),
		limit.Check(len(c.keys), limit.Kinds, "configuration keys"),
		limit.Check(c.numbers, limit.Values, "values"),
		limit.Check(rows, limit.Rows, "rows, which are benchmarks times their units, settings, failures and lines that cannot be used"))
}

func (c *collector) problem(line int, format string, args ...any) {
	message := fmt.Sprintf(format, args...)
	c.Problems = append(c.Problems, Problem{Line: line, Message: message})
	c.keep(1, len(message))
}

// lose notes a problem that takes a result away.
func (c *collector) lose(line int, format string, args ...any) {
	c.problem(line, format, args...)
	c.Problems[len(c.Problems)-1].Lost = true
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
		c.keep(1, key.Len())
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
			c.units[tidy] = true
		}
		c.shapes[key] = shape
		c.keep(1, len(key))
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
	c.numbers += len(values)
}

func (c *collector) find(key seriesKey) *Series {
	const mostReserved = 1 << 16 // values, lest one long series make a short one with many units large
	s := c.series[key]
	if s == nil {
		s = &Series{Config: key.config, Name: key.name, Shape: key.shape, values: make([][]float64, len(key.shape.Units))}
		// With -count, each series is as long as the one before.
		for i := 0; i < len(s.values) && len(c.Series) > 0; i++ {
			s.values[i] = make([]float64, 0, min(len(c.Series[len(c.Series)-1].values[0]), mostReserved/len(s.values)))
		}
		c.series[key] = s
		c.keep(len(s.values), len(key.name))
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
