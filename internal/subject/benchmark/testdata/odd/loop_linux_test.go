//go:build go1.24

package odd

import "testing"

func BenchmarkCallsLoop(b *testing.B) {
	setUp()
	for b.Loop() {
		work()
	}
	setUp()
}
