// Package benchtext reads and writes the text that go test -bench prints.
package benchtext
