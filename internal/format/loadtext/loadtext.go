// Package loadtext reads the summaries that load tools print or save: those of k6,
// vegeta, hey and tare load. Each run becomes one sample, in the units of package
// metric. An input may hold any number of runs, of any tools, amid other text.
package loadtext

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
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

	// Ladder says that the runs offer different rates, and so are not repeats of one another.
	Ladder bool

	// Crossed is the first line that tells of a threshold of k6 that was crossed, or zero.
	Crossed int
}

// A Run is one summary.
type Run struct {
	Tool     string // k6, vegeta, hey or tare
	Requests int64  // zero if the summary does not say
	Line     int    // where the summary starts

	// Offered is the fixed rate that it was run at, in requests a second. It is zero if there was
	// none, or that is not known. In a ladder it is then about the rate that was reached.
	Offered float64

	// Values holds whichever it gives of metric.Time, each metric.Percentile,
	// metric.RequestRate and metric.FailureRate. All are finite, and none is negative.
	Values map[string]float64
}

// A Problem is a summary that was left out, or a doubt about one that was not.
type Problem struct {
	Line    int
	Message string
	Lost    bool // a run or a result is missing for it, or has only a part of its requests
}

// Parse reads a whole input.
func Parse(data []byte) *File {
	var reader Reader
	for i, line := range slices.Collect(bytes.Lines(decode.Text(data))) {
		reader.Line(i+1, string(line))
	}
	return reader.Finish()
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

// decoration matches colours, and what a log puts before a line: the name of a container, or the
// time, which may follow that or a CI job and its step.
var decoration = regexp.MustCompile(`\x1b\[[0-9;?]*[A-Za-z]|^(?:` + container + `|[^\t]*\t[^\t]*\t)?\x{FEFF}?` + stamp + `|^` + container + `|^\x{FEFF}`)

const container, stamp = `[\w.-]+ +\| ?`, `\d{4}-\d\d-\d\dT[\d:.]+Z `

// Line takes the next line, with or without its end.
func (r *Reader) Line(number int, line string) {
	if strings.ContainsAny(line, "\x1b\uFEFFZ|") {
		line = decoration.ReplaceAllString(line, "")
	}
	line = strings.ReplaceAll(line, "\u00a0", " ") // as a web page has its spaces
	r.found.line = number
	r.objects.take(&r.found, line)
	if r.csv.take(&r.found, line) {
		return
	}
	line = strings.TrimSpace(line)
	r.k6.take(&r.found, line)
	r.vegeta.take(&r.found, line)
	r.hey.take(&r.found, line)
}

// Held returns how many summaries and problems there are so far.
func (r *Reader) Held() int { return len(r.found.summaries) + len(r.found.Problems) }

// Finish returns what the lines held.
func (r *Reader) Finish() *File {
	f := &r.found
	r.objects.end(f)
	r.csv.end(f)
	r.hey.end(f)
	f.summaries = slices.DeleteFunc(f.summaries, func(s *summary) bool { return s.withdrawn })
	slices.SortStableFunc(f.summaries, func(a, b *summary) int { return cmp.Compare(a.Line, b.Line) })
	f.summaries = slices.DeleteFunc(f.summaries, func(s *summary) bool { return !f.complete(s) })
	f.tellApart()
	for _, s := range f.summaries {
		f.Runs = append(f.Runs, s.Run)
	}
	slices.SortStableFunc(f.Problems, func(a, b Problem) int { return cmp.Compare(a.Line, b.Line) })
	return &f.File
}

// Bench returns the runs in the standard benchmark format, as results of
// result.LoadBenchmark, after the direction of each unit that needs one. The rates of a
// ladder are its sub-benchmarks.
func (f *File) Bench() []byte {
	var text bytes.Buffer
	directions := result.LoadDirections()
	for _, unit := range slices.Sorted(maps.Keys(directions)) {
		fmt.Fprintf(&text, "Unit %s better=%s\n", unit, directions[unit])
	}
	for _, run := range f.Runs {
		name := result.LoadBenchmark
		if f.Ladder {
			name += "/rate=" + strconv.FormatFloat(run.Offered, 'f', -1, 64)
		}
		fmt.Fprintf(&text, "Benchmark%s %d", name, max(run.Requests, 1))
		for _, unit := range slices.SortedFunc(maps.Keys(run.Values), metric.Compare) {
			fmt.Fprintf(&text, " %s %s", strconv.FormatFloat(run.Values[unit], 'g', -1, 64), unit)
		}
		text.WriteByte('\n')
	}
	return text.Bytes()
}
