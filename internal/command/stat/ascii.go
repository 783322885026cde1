package stat

import (
	"fmt"
	"unicode"
	"unicode/utf16"

	"github.com/tare/tare/internal/report/document"
)

// ASCII respells the signs that reports use, and gives any other character
// above 127 as a Go escape.
func ASCII(text []byte) []byte {
	return respell(text, func(r rune) string {
		switch r {
		case 'µ', 'μ':
			return "u"
		case '±':
			return "+-"
		case '│':
			return "|"
		case '∞':
			return "inf"
		case '²':
			return "^2"
		case '³':
			return "^3"
		}
		quoted := fmt.Sprintf("%+q", r)
		return quoted[1 : len(quoted)-1]
	})
}

// ASCIIJSON returns the same JSON in ASCII.
func ASCIIJSON(text []byte) []byte {
	return respell(text, func(r rune) (escapes string) {
		for _, half := range utf16.AppendRune(nil, r) {
			escapes += fmt.Sprintf(`\u%04x`, half)
		}
		return escapes
	})
}

// ASCIIMarkup returns the same HTML or Markdown in ASCII.
func ASCIIMarkup(text []byte) []byte {
	return respell(text, func(r rune) string { return fmt.Sprintf("&#%d;", r) })
}

func respell(text []byte, spell func(rune) string) []byte {
	return []byte(document.Respell(string(text), func(r rune) bool { return r > unicode.MaxASCII }, spell))
}
