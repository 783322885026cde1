package chart

import (
	"html"
	"strings"
	"unicode"
)

// escape makes text show as itself. What XML forbids, or would reorder the text
// around it, becomes U+FFFD.
func escape(text string) string {
	return html.EscapeString(strings.Map(func(r rune) rune {
		switch {
		case r == '\n' || r == '\t':
			return r
		case unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) || r == 0xFFFE || r == 0xFFFF:
			return unicode.ReplacementChar
		}
		return r
	}, text))
}

// shorten cuts text down to n characters. It cuts from the middle, since names
// often differ only at the end.
func shorten(text string, n int) string {
	runes := []rune(text)
	n = max(n, 3)
	if len(runes) <= n {
		return text
	}
	return string(runes[:n/2]) + "…" + string(runes[len(runes)-(n-1-n/2):])
}

// letter is about the width of a character in a wide font, in pixels.
const letter = 6.8

// widthOf estimates the width of text, for a font that only the viewer knows.
func widthOf(text string) (width float64) {
	for _, r := range text {
		width += letter
		if r >= 0x2E80 {
			width += letter
		}
	}
	return width
}
