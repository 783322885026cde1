package gctrace

import (
	"bytes"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/tare/tare/internal/text/decode"
)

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
