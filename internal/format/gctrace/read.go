// Package gctrace reads and summarises what the Go runtime prints under
// GODEBUG=gctrace=1, in the formats of Go 1.5 and later.
package gctrace

import (
	"bytes"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/tare/tare/internal/text/decode"
)

// A Cycle is one collection. Times are in seconds, and sizes in bytes, which the
// runtime rounds down to whole mebibytes.
type Cycle struct {
	Number int
	Start  float64 // since the process began
	Procs  int
	Forced bool // by runtime.GC or the like

	Pauses [2]float64 // of the world, before and after marking
	Length float64    // pauses and marking together

	// Processor time.
	Stopped    float64 // during the pauses
	Assist     float64 // marking by goroutines that wanted to allocate
	Background float64 // without marking on processors that had nothing else to do

	HeapBefore, HeapAfter float64 // as marking began and ended
	Live                  float64
	Goal                  float64 // for HeapAfter
}

// end returns when the cycle was over.
func (c Cycle) end() float64 { return c.Start + c.Length }

// cost returns the processor time that the cycle took from the program.
func (c Cycle) cost() float64 { return c.Stopped + c.Assist + c.Background }

const mebibyte = 1 << 20

var (
	// opening begins the line of a cycle, whatever became of the rest.
	opening = regexp.MustCompile(`gc \d+ @\d`)

	// whole is such a line. Go 1.5 has five phases, and Go 1.18 added stacks and globals.
	whole = regexp.MustCompile(strings.NewReplacer("N", `\d{1,15}`, "F", `\d{1,15}(?:\.\d{1,9})?`).Replace(
		`gc (N) @(F)s (N)%(?: \([^()]*\))?: (F(?:\+F){2,4}) ms clock, (F(?:\+F){0,2})\+(F)/(F)/(F)\+(F) ms cpu, ` +
			`(N)->(N)->(N) MB(?: \(N MB\))?, (N) MB goal, (?:N MB \w+, )*(N) P( \(forced\))?`))
)

// parse finds a cycle in a line, and returns what precedes it. If torn, the line
// has the opening of a cycle, but other output cut into the rest.
func parse(line string) (c Cycle, prefix string, ok, torn bool) {
	// Logs in JSON, such as Docker's and go test's, escape the arrows.
	text := strings.ReplaceAll(line, `\u003e`, ">")
	m := whole.FindStringSubmatch(text)
	if m == nil {
		return c, "", false, opening.MatchString(text)
	}
	phases := milliseconds(m[4])
	c = Cycle{
		Number: int(number(m[1])), Start: number(m[2]), Procs: int(number(m[14])), Forced: m[15] != "",
		Pauses: [2]float64{phases[0], phases[len(phases)-1]}, Length: floats.Sum(phases),
		Stopped: milliseconds(m[5])[0] + number(m[9])/1e3,
		Assist:  number(m[6]) / 1e3, Background: number(m[7])/1e3 + floats.Sum(milliseconds(m[5])[1:]),
		HeapBefore: number(m[10]) * mebibyte, HeapAfter: number(m[11]) * mebibyte,
		Live: number(m[12]) * mebibyte, Goal: number(m[13]) * mebibyte,
	}
	prefix, _, _ = strings.Cut(text, m[0])
	return c, prefix, c.Procs > 0, c.Procs == 0
}

// number converts what the pattern has already found to be one.
func number(text string) float64 {
	n, _ := strconv.ParseFloat(text, 64)
	return n
}

// milliseconds converts terms joined by + to seconds.
func milliseconds(text string) (seconds []float64) {
	for term := range strings.SplitSeq(text, "+") {
		seconds = append(seconds, number(term)/1e3)
	}
	return seconds
}

// A Log is an io.Writer that picks the cycles out of whatever it is given, and
// tells apart the processes that printed them. Call Flush after the last Write.
type Log struct {
	Processes []*Process // in the order of their first cycles
	Lines     int
	Torn      int // lines of cycles that other output cut into

	// Garbled names the first line that would be a cycle but for its encoding, and says why.
	Garbled string

	partial []byte
	recent  []*Process // those that the next cycle may continue, the latest first
}

// A Process is the cycles of one process, in order. There is at least one.
type Process struct {
	Label  string // what the log put before its last line, but for dates and times
	Cycles []Cycle
}

const (
	longestLine = 16 << 10 // of a longer line, the end is kept
	mostAtOnce  = 256      // processes whose lines may alternate
)

// Read reads a saved log. With an error, it also returns what it had by then.
func Read(r io.Reader) (*Log, error) {
	log := new(Log)
	_, err := io.Copy(log, decode.Reader(r))
	log.Flush()
	return log, err
}

func (l *Log) Write(data []byte) (int, error) {
	for line := range bytes.Lines(data) {
		l.partial = append(l.partial, line[max(len(line)-longestLine, 0):]...)
		if line[len(line)-1] == '\n' {
			l.Flush()
		} else if extra := len(l.partial) - longestLine; extra > longestLine {
			l.partial = slices.Delete(l.partial, 0, extra)
		}
	}
	return len(data), nil
}

// Flush reads a last line that has no end.
func (l *Log) Flush() {
	if len(l.partial) == 0 {
		return
	}
	l.Lines++
	line := string(l.partial)
	c, prefix, ok, torn := parse(line)
	switch {
	case ok:
		l.add(c, labelOf(prefix))
	case torn:
		l.Torn++
	case l.Garbled == "" && decode.Fault(line) != "" && likeCycle.MatchString(line):
		l.Garbled = fmt.Sprintf("line %d is not used: %s", l.Lines, decode.Fault(line))
	}
	l.partial = l.partial[:0]
}

// likeCycle matches the opening of a cycle with zero or invalid bytes in it.
var likeCycle = regexp.MustCompile(`g\x00?c[\x00 \x{FFFD}]+[\d\x00]+[\x00 \x{FFFD}]+@`)

// add gives c to the process that it best continues, or else to a new one.
func (l *Log) add(c Cycle, label string) {
	best, bestFit := -1, 0
	for i, p := range l.recent {
		if fit := p.fit(c, label); fit > bestFit {
			best, bestFit = i, fit
		}
	}
	p := new(Process)
	if best < 0 {
		l.Processes = append(l.Processes, p)
	} else {
		p = l.recent[best]
		l.recent = slices.Delete(l.recent, best, best+1)
	}
	l.recent = slices.Insert(l.recent[:min(len(l.recent), mostAtOnce-1)], 0, p)
	p.Cycles, p.Label = append(p.Cycles, c), label
}

// fit scores how well c follows p's last cycle. It is zero if it cannot.
//
// A label alone cannot decide: a process may be restarted under the same one, and
// what looks like one may be the program's own output, without a line end.
func (p *Process) fit(c Cycle, label string) int {
	last := p.Cycles[len(p.Cycles)-1]
	next, alike := c.Number == last.Number+1, label == p.Label
	if c.Number <= last.Number || c.Start < last.Start || !next && !(alike && c.Procs == last.Procs) {
		return 0
	}
	fit := 0
	for _, sign := range []bool{
		alike, next, c.Procs == last.Procs,
		c.HeapBefore >= last.Live, // the heap only grows between cycles
		c.Goal <= 2*last.Goal+4*mebibyte,
		true,
	} {
		fit *= 2
		if sign {
			fit++
		}
	}
	return fit
}

// stamps matches what changes from one line's prefix to the next: colours, dates,
// times and the punctuation of a log in JSON.
var stamps = regexp.MustCompile(`\x1b\[[\d;]*m|\{?"\w+":|\d{4}[-/]\d\d[-/]\d\dT?|` +
	`\d\d?:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?|\d+\.\d{3,}|\d{10,}|` +
	`\b(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec) +\d\d?\b|[",]`)

func labelOf(prefix string) string {
	var words []string
	for word := range strings.FieldsSeq(stamps.ReplaceAllString(strings.ToValidUTF8(prefix, ""), " ")) {
		if strings.Trim(word, "[]():|-") != "" {
			words = append(words, strings.TrimRight(word, ":|"))
		}
	}
	label := []rune(strings.Join(words, " "))
	return string(label[:min(len(label), 80)])
}
