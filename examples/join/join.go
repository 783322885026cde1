// Package join has two ways to put words together, for tare to compare:
//
//	tare ab -bench Concat -vs Builder ./examples/join
package join

import "strings"

// Concat joins words with +, which copies the text so far for each one.
func Concat(words []string) string {
	var text string
	for _, word := range words {
		text += word
	}
	return text
}

// Builder joins words in a buffer of the right size.
func Builder(words []string) string {
	size := 0
	for _, word := range words {
		size += len(word)
	}
	var text strings.Builder
	text.Grow(size)
	for _, word := range words {
		text.WriteString(word)
	}
	return text.String()
}
