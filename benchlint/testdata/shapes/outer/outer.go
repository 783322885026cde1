// Package outer is measured by external tests.
package outer

import "testing"

type Log struct{ lines []string }

func (l *Log) Add(line string) { l.lines = append(l.lines, line) }

func Half(x int) int { return x / 2 }

func Each(b *testing.B, f func()) {
	for range b.N {
		f()
	}
}
