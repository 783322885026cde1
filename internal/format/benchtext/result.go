package benchtext

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/text/limit"
	"github.com/tare/tare/internal/text/phrase"
)

// An opening is a name whose numbers have not come yet. Go prints the name before
// it runs a benchmark, so all that the benchmark prints lands between the two.
type opening struct {
	name string // with the word Benchmark; empty if there is none
	line int

	// firm says that something followed the name, so it began a result. A name
	// alone may be just a heading from go test -v.
	firm   bool
	rival  int    // the line of an earlier name that got no numbers either
	reason string // why no numbers may come
	crash  string // what the process last said, if it died
}

// abandon gives up on the open name.
func (s *stream) abandon() {
	o := s.open
	if o.firm {
		s.problem(o.line, "%s has no result: %s", o.name, cmp.Or(o.crash, o.reason, "no numbers follow its name"))
	}
	if o.crash != "" {
		s.end(o.name[len(prefix):], result.Outcome{State: result.Failed, Reason: o.crash})
	}
	s.open = opening{}
}

// change matches the last cell of a row that compares an old value with a new one. Those would pass for a count and a value.
var change = regexp.MustCompile(`^\(?([-+−]?([\d.,]+|Inf|NaN)[%x×]|~)\)?$`)

// result takes whatever line holds of a result: all of it, its name, or its numbers.
func (s *stream) result(line string, whole bool) {
	if s.open.name == "" && !strings.Contains(line, prefix) && !strings.Contains(line, "/op") {
		return
	}
	fields := fieldsOf(line)
	n := findNumbers(fields)
	at := findName(fields[:n.start], n.found())
	if at < 0 {
		s.nameless(line, fields, n, whole)
		return
	}
	name := fields[at][strings.Index(fields[at], prefix):]
	before, after, _ := strings.Cut(line, name)
	// Away from go test's own layout, only a unit such as ns/op tells a result from a sentence.
	usualLayout := at == n.start-1 && decorative(before) && (before == "" || isName(name))
	certain := n.found() && (usualLayout || slices.ContainsFunc(n.units, isPerOp))
	switch {
	case n.found() && change.MatchString(n.units[0]):
		s.abandon()
		s.problem(s.line, "%s is not a result: %s is a change, as in a table by benchcmp; give the files that were compared", name, quote(n.units[0]))
	case certain && n.start == at+2 && isCount(fields[at+1]) && !strings.Contains(after, fields[n.start]+"\t"):
		// A number that the benchmark printed, or a space between thousands?
		s.abandon()
		s.lose(s.line, "the result of %s is not used: %s", name, fault(fields[at+1:]))
	case certain && before != "" && s.open.firm && strings.HasPrefix(s.open.name+"-", name+"-") && !decorative(before):
		s.nameless(line, fields, n, whole) // the benchmark printed its own name
	case certain && quoted(before) != "":
		s.problem(s.line, "the result of %s is not used: %s", name, quoted(before))
	case certain:
		s.abandon()
		s.use(name, n, whole)
	case slices.ContainsFunc(fields[at+1:], isPerOp) && slices.ContainsFunc(fields[at+1:], hasDigit):
		s.abandon()
		note := s.problem // it may be a sentence about a result
		if isDigit(fields[at+1][0]) {
			note = s.lose
		}
		note(s.line, "the result of %s is not used: %s", name, fault(fields[at+1:]))
	case isName(name) && quoted(before) == "" && (decorative(before) || strings.HasPrefix(strings.TrimLeft(after, " "), "\t")):
		s.begin(name, after, fields[at+1:])
	}
}

// begin opens a name, after which its line has the given text.
func (s *stream) begin(name, after string, fields []string) {
	o := opening{name: name, line: s.line, firm: len(fields) > 0 || strings.Contains(after, "\t"), crash: crashIn(after)}
	switch {
	case s.open.firm && (!o.firm || strings.HasPrefix(s.open.name, name+"-")):
		return // the benchmark printed a name
	case s.open.firm && s.open.crash == "":
		o.rival = s.open.line
	}
	if len(fields) > 0 && isCount(fields[0]) {
		o.reason = fault(fields)
	}
	s.abandon()
	s.open = o
}

// nameless takes a line that names no benchmark.
func (s *stream) nameless(line string, fields []string, n numbers, whole bool) {
	o := s.open
	if i := slices.Index(fields, "ns/op"); i > 0 && !n.found() && decorative(strings.Join(fields[:i], "")) {
		n = pairs(fields, i-1) // the line was wrapped after the count
	}
	perOp := slices.ContainsFunc(n.units, isPerOp)
	usualLayout := n.found() && n.start == 0 && strings.Contains(strings.TrimSpace(line), "\t")
	switch {
	case o.name != "" && quoted(line) == "" && (perOp || usualLayout):
		if o.rival > 0 {
			s.problem(s.line, "it is ambiguous whose result this is; it went to %s, of line %d, and not to the name on line %d",
				o.name, o.line, o.rival)
		}
		s.open = opening{}
		s.use(o.name, n, whole)
	case measures(fields):
		s.problem(s.line, "these numbers are not used: no benchmark's name goes with them")
	case o.name != "" && o.crash == "":
		s.open.crash = crashIn(line)
	}
}

// use records a result.
func (s *stream) use(name string, n numbers, whole bool) {
	if last := n.units[len(n.units)-1]; !whole && s.cutShort(last) {
		s.problem(s.line, "the result of %s is not used: the input ends in the middle of it", name)
		s.Cut = true
		return
	}
	if s.fault != "" && strings.Contains(name+strings.Join(n.units, ""), garbled) {
		s.lose(s.line, "the result of %s is not used: %s", name, s.fault)
		s.faultTold = s.line
		return
	}
	if len(n.rest) > 0 {
		s.problem(s.line, "the result of %s is used without the text after it, %s", name, quote(strings.Join(n.rest, " ")))
	}
	if len(n.values) > limit.Kinds {
		s.problem(s.line, "the result of %s is not used: %v", name, limit.Check(len(n.values), limit.Kinds, "units"))
		return
	}
	for i, v := range slices.Backward(n.values) {
		if math.IsNaN(v) || math.Abs(v) > 1e100 {
			s.problem(s.line, "%v %s of %s is not used: it is not a number that can be compared", v, n.units[i], shorten(name))
			n.values, n.units = slices.Delete(n.values, i, i+1), slices.Delete(n.units, i, i+1)
		}
	}
	if len(n.values) == 0 {
		return
	}
	shape := s.shape(n.units)
	if !slices.Contains(s.recent[:], shape) {
		copy(s.recent[1:], s.recent[:])
		s.recent[0] = shape
	}
	s.add(s.current(), []byte(name[len(prefix):]), shape, n.values)
}

// cutShort reports whether unit is only the start of a known one.
func (s *stream) cutShort(unit string) bool {
	known := []string{"ns/op", "MB/s", "B/op", "allocs/op"}
	for _, shape := range s.shapes {
		for _, u := range shape.Units {
			known = append(known, u.Written)
		}
	}
	return !slices.Contains(known, unit) && slices.ContainsFunc(known, func(k string) bool { return strings.HasPrefix(k, unit) })
}

// findName returns which of the fields names the benchmark, or -1. If numbers
// come next, the last field does, unless it only repeats an earlier one.
func findName(fields []string, numbers bool) int {
	at := slices.IndexFunc(fields, func(field string) bool {
		i := strings.Index(field, prefix)
		return i >= 0 && isName(field[i:]) && decorative(field[:i])
	})
	last := len(fields) - 1
	if numbers && last >= 0 {
		if i := strings.Index(fields[last], prefix); i >= 0 && (at < 0 || !strings.Contains(fields[at], fields[last][i:]+"-")) {
			return last
		}
	}
	return at
}

// isName reports whether a word that starts with Benchmark is a name, and not English.
func isName(word string) bool {
	next, _ := utf8.DecodeRuneInString(word[len(prefix):])
	return unicode.IsUpper(next) || unicode.IsDigit(next) || strings.ContainsRune("_/-", next) || unicode.Is(unicode.Lo, next)
}

// quoted returns why a result with this text before it is only a quotation, or nothing.
func quoted(before string) string {
	switch text := strings.TrimSpace(before); {
	case text == "#", text == "//":
		return "it is commented out"
	case before == "+", before == "-":
		return "it is a line of a diff"
	case strings.Contains(text, "_test.go:"):
		return "a test logged it"
	}
	return ""
}

func crashIn(line string) string {
	return shorten(strings.TrimSpace(crashLine.FindString(line)))
}

func quote(text string) string { return strconv.Quote(shorten(text)) }

func shorten(text string) string { return phrase.Clip(text, 60) }
