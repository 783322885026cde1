// Package decode turns the bytes of a user's file into text. A file is UTF-8 unless
// it starts with the byte order mark of UTF-16. Nothing is guessed, and bytes that
// are not UTF-8 pass unchanged, so that a reader can name the line that they spoil.
package decode

import (
	"bytes"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Reader returns the text of r, less any byte order mark at its start.
func Reader(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// Bytes is [Reader] for a whole file.
func Bytes(data []byte) []byte {
	text, _ := io.ReadAll(Reader(bytes.NewReader(data))) // neither reading memory nor decoding can fail
	return text
}

// Fault says why some decoded text is not UTF-8 and what to do, or nothing if it is.
func Fault(text string) string {
	switch {
	case strings.Contains(text, "\x00"):
		return "it has zero bytes, as UTF-16 does with no byte order mark at the start of the file; save the file as UTF-8"
	case !utf8.ValidString(text):
		return "it is not UTF-8, and may be Latin-1; save the file as UTF-8"
	}
	return ""
}
