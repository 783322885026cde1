package benchtext

import (
	"bytes"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// escapes matches a terminal's control sequences, such as colours and titles.
var escapes = regexp.MustCompile(`\x1b(\[[0-?]*[ -/]*[@-~]|\][^\a\x1b\n]*(\a|\x1b\\)|[()][0-9A-B])`)

// garbled stands for a byte that is not text.
const garbled = string(utf8.RuneError)

// plain returns a line as valid UTF-8 with nothing invisible in it but white space.
func plain(line []byte) string {
	visible := bytes.Map(func(r rune) rune {
		switch {
		case r == 0:
			return utf8.RuneError
		case r == '\ufeff', r == '\u200b', r == '\x1a':
			return -1
		case r > '~' && unicode.IsSpace(r):
			return ' '
		}
		return r
	}, trimPadding(line))
	return escapes.ReplaceAllString(string(visible), "")
}

// trimPadding removes the zero bytes that a rotated log may start with, and that a
// crash may leave at its end.
func trimPadding(line []byte) []byte { return bytes.Trim(line, "\x00") }

// marginLength returns how much of the start of line is like margin, or zero if
// it is not. Any number is like any other, so one timestamp stands for them all.
func marginLength(line, margin string) int {
	at := 0
	for i := 0; i < len(margin); {
		switch {
		case at == len(line):
			return 0
		case isDigit(margin[i]) && isDigit(line[at]):
			for i < len(margin) && isDigit(margin[i]) {
				i++
			}
			for at < len(line) && isDigit(line[at]) {
				at++
			}
		case margin[i] == line[at]:
			i, at = i+1, at+1
		default:
			return 0
		}
	}
	return at
}

// decorative reports whether text has no words: it is indentation, dots, a
// quotation mark or a timestamp.
func decorative(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return unicode.IsLetter(r) && r != 'T' && r != 'Z' })
}
