package compare

import (
	"testing"

	"github.com/tare/tare/internal/result"
)

// BenchmarkLook is what the engine asks between two rounds.
func BenchmarkLook(b *testing.B) {
	measured := benchmark(values{"ns/op", 100, 101, 0.03}, values{"B/op", 64, 64, 0}, values{"allocs/op", 2, 2, 0})
	rules := result.Rules{Tolerance: 0.02, Family: 8}
	for b.Loop() {
		Benchmark(measured, rules, result.Settled)
	}
}
