// Package loadtext reads the summaries that load tools print or save: those of k6,
// vegeta, hey and tare load. Each run becomes one sample, in the units of package
// metric. An input may hold any number of runs, of any tools, amid other text.
package loadtext

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
	"github.com/tare/tare/internal/text/decode"
)

// A File is what one input holds. If it is empty, no load tool wrote the input.
type File struct {
	Runs     []Run     // in the order of their lines
	Problems []Problem // likewise
}

// A Run is one summary.
type Run struct {
	Tool     string // k6, vegeta, hey or tare
	Line     int    // where it starts
	Requests int64  // zero if the summary does not say

	// Values holds whichever it gives of metric.Time, each metric.Percentile,
	// metric.RequestRate and metric.FailureRate. All are finite, and none is negative.
	Values map[string]float64
}

// A Problem is a summary that was left out, or a doubt about one that was not.
type Problem struct {
	Line    int
	Message string
}

// Read reads all of r.
func Read(r io.Reader) (*File, error) {
	var reader Reader
	lines := bufio.NewScanner(decode.Reader(r))
	lines.Buffer(nil, math.MaxInt)
	for number := 1; lines.Scan(); number++ {
		reader.Line(number, lines.Text())
	}
	return reader.Finish(), lines.Err()
}

// A Reader takes an input a line at a time, so that the reader of another format
// can pass on the lines that it has no use for. The zero value is ready.
type Reader struct {
	found   findings
	k6      k6Text
	vegeta  vegetaText
	hey     heyText
	csv     heyCSV
	objects objects
}

// decoration matches colours, and the time that a CI service puts before a line.
var decoration = regexp.MustCompile(`\x1b\[[0-9;?]*[A-Za-z]|^\x{FEFF}|^\d{4}-\d\d-\d\dT[\d:.]+Z `)

// Line takes the next line, with or without its end.
func (r *Reader) Line(number int, line string) {
	if strings.ContainsAny(line, "\x1b\uFEFFZ") {
		line = decoration.ReplaceAllString(line, "")
	}
	r.found.line = number
	r.objects.take(&r.found, line)
	line = strings.TrimSpace(line)
	if r.csv.take(&r.found, line) {
		return
	}
	r.k6.take(&r.found, line)
	r.vegeta.take(&r.found, line)
	r.hey.take(&r.found, line)
}

// Finish returns what the lines held.
func (r *Reader) Finish() *File {
	f := &r.found
	r.objects.end(f)
	r.csv.end(f)
	r.k6.end(f)
	r.vegeta.end(f)
	r.hey.end(f)
	slices.SortStableFunc(f.Runs, func(a, b Run) int { return cmp.Compare(a.Line, b.Line) })
	slices.SortStableFunc(f.Problems, func(a, b Problem) int { return cmp.Compare(a.Line, b.Line) })
	return &f.File
}

// Bench returns the runs in the standard benchmark format, as results of
// result.LoadBenchmark, after the direction of each unit that needs one.
func (f *File) Bench() []byte {
	var text bytes.Buffer
	directions := result.LoadDirections()
	for _, unit := range slices.Sorted(maps.Keys(directions)) {
		fmt.Fprintf(&text, "Unit %s better=%s\n", unit, directions[unit])
	}
	for _, run := range f.Runs {
		fmt.Fprintf(&text, "Benchmark%s %d", result.LoadBenchmark, max(run.Requests, 1))
		for _, unit := range slices.SortedFunc(maps.Keys(run.Values), metric.Compare) {
			fmt.Fprintf(&text, " %s %s", strconv.FormatFloat(run.Values[unit], 'g', -1, 64), unit)
		}
		text.WriteByte('\n')
	}
	return text.Bytes()
}
