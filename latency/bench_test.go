package latency

import (
	"testing"
	"time"
)

func BenchmarkLap(b *testing.B) {
	bench := NewBenchmark(b.N)
	b.ResetTimer()
	for bench.Next() {
	}
}

func BenchmarkRecord(b *testing.B) {
	var d Distribution
	for lap := time.Duration(1); b.Loop(); lap = lap*31%1_000_003 + 1 {
		d.Record(lap)
	}
}
