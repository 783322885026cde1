// Package benchtext reads and writes the text that go test -bench prints.
//
// Where that text is clean, Read finds what package benchfmt would. It also
// finds results in all that becomes of the text in logs, editors and documents,
// and it accounts for every line that looks like a result and is not used.
package benchtext

import (
	"slices"

	"github.com/tare/tare/internal/format/loadtext"
	"github.com/tare/tare/internal/result"
)

// A File is what one input holds.
type File struct {
	Results  int       // lines that were used
	Series   []*Series // in the order of their first results
	Metadata []Metadatum
	Endings  []Ending
	Deaths   []Death
	Problems []Problem // by line
	Garbled  Problem   // the first line that is not UTF-8, even if it spoils nothing; zero if all are

	// Closed says that go test ended some package, with a line such as PASS, and Unclosed
	// that no such line follows some results. Cut says that the input ends within a result.
	Closed, Unclosed, Cut bool

	// Offered is the fixed rate, in requests a second, of all its runs of a load tool. It is zero if they have no one rate.
	Offered float64

	Crossed bool // a run of k6 crossed one of its thresholds

	// Rows is how much of limit.Rows it takes.
	Rows int

	Marked bool // its results are those of a section that tare wrote

	// Unrounded says that bytes and allocations were not rounded down to whole
	// numbers, as go test does.
	Unrounded bool
}

// A Series is the results that have the same configuration, name and units.
// Series of one File share a Config or a Shape exactly when those are equal.
type Series struct {
	Config *Config
	Name   string // as printed, less the word Benchmark
	Shape  *Shape
	Origin *result.Benchmark // if it comes from a saved run

	values [][]float64 // by unit
}

// Values returns the values in the i'th unit, tidied, in the order read.
func (s *Series) Values(i int) []float64 { return slices.Clip(s.values[i]) }

// A Shape is the units of a result line.
type Shape struct{ Units []Unit }

// A Unit is the unit of a value, in both its spellings.
type Unit struct {
	Written string // such as ns/op
	Tidy    string // such as sec/op
	factor  float64
}

// A Config is the "key: value" lines in force, in the order first seen.
type Config struct{ Settings []Setting }

// A Setting is one line of a Config. Its value is never empty.
type Setting struct{ Key, Value string }

// Get returns the value of a key, or nothing.
func (c *Config) Get(key string) string {
	if i := slices.IndexFunc(c.Settings, func(s Setting) bool { return s.Key == key }); i >= 0 {
		return c.Settings[i].Value
	}
	return ""
}

// A Metadatum is one fact from a line such as "Unit hits/op better=higher".
type Metadatum struct {
	Unit       string // tidy
	Key, Value string
	Line       int
}

// An Ending is a benchmark that failed or skipped itself, or that runs and has no samples.
type Ending struct {
	Name    string // as printed, less the word Benchmark
	Outcome result.Outcome
}

// A Problem is a line that was not used, or was used with some doubt.
type Problem = loadtext.Problem
