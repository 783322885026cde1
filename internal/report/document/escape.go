package document

import (
	"bytes"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

// isControl reports whether a terminal or an editor may act on r, and not only display it.
func isControl(r rune) bool {
	return unicode.IsControl(r) || r > unicode.MaxASCII && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// Respell replaces each character of text that is unfit with what spell gives for it.
func Respell(text string, unfit func(rune) bool, spell func(rune) string) string {
	var safe strings.Builder
	safe.Grow(len(text))
	for _, r := range text {
		if unfit(r) {
			safe.WriteString(spell(r))
		} else {
			safe.WriteRune(r)
		}
	}
	return safe.String()
}

// Printable returns text as one line that a terminal only displays: control
// characters, and those that reorder text, appear as Go escapes.
func Printable(text string) string {
	escape := func(r rune) string { return strings.Trim(strconv.QuoteRuneToASCII(r), "'") }
	return Respell(strings.ReplaceAll(text, "\t", "    "), isControl, escape)
}

// PrintableLines is Printable for each line of a text.
func PrintableLines(text string) (lines []string) {
	for line := range strings.Lines(text) {
		lines = append(lines, Printable(strings.TrimRight(line, "\r\n")))
	}
	return lines
}

// EscapeControls writes each control character in a finished report as \uXXXX, but for
// the tabs and line ends that lay it out. Encoders of JSON and XML let some through.
func EscapeControls(report []byte) []byte {
	stray := func(r rune) bool { return r != '\n' && r != '\t' && r != '\r' && isControl(r) }
	if !bytes.ContainsFunc(report, stray) {
		return report
	}
	return []byte(Respell(string(report), stray, func(r rune) string { return fmt.Sprintf(`\u%04x`, r) }))
}

// wordJoiner has no width, and is not white space.
const wordJoiner = "\u2060"

// gap is what a reader of results takes for the space between two fields, where the
// line may be a row of a Markdown table or a string of JSON.
const gap = `(?:[\s\p{Z}\x{200b}\x{feff}|*` + "`" + `]|\\[t|*` + "`" + `])+`

var (
	// resultNumbers matches an iteration count and the value after it, or a line with
	// only a time, which may have been wrapped from the one before.
	resultNumbers = regexp.MustCompile(`\d` + gap + `[-+.]?(\d|(?i:inf|nan))|^\PL*\d` + gap + `ns/op`)
	// keywords match, in two parts, the other things that are read from within a line.
	keywords = []*regexp.Regexp{
		regexp.MustCompile(`(---)( (?:FAIL|SKIP): Benchmark)`),
		regexp.MustCompile(`(Unit)(` + gap + `\S+` + gap + `\S+=)`),
		regexp.MustCompile(`("Action|^\s*"Output)(")`),
	}
	resultWords = strings.NewReplacer("Benchmark", "Bench"+wordJoiner+"mark", "/op", "/"+wordJoiner+"op")
)

// Comment returns text as a printable line to stand among results. It looks the same,
// but a word joiner is in each word by which tare stat would find something to read,
// as it does even in the middle of a line of a CI log.
func Comment(text string) string { return resultWords.Replace(inert(text)) }

// inert is like Comment, for a report. It leaves alone the names of benchmarks and
// units, unless the numbers of a result go with them.
func inert(text string) string {
	line := Printable(text)
	if strings.ContainsAny(line, `:="`) {
		for _, keyword := range keywords {
			line = keyword.ReplaceAllString(line, "${1}"+wordJoiner+"${2}")
		}
	}
	if (strings.Contains(line, "Benchmark") || strings.Contains(line, "/op")) && resultNumbers.MatchString(line) {
		return resultWords.Replace(line)
	}
	return line
}
