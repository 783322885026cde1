package record

import "testing"

func BenchmarkWork(b *testing.B) {
	SetUp()
	b.ResetTimer()
	for range b.N {
		b.StopTimer()
		Untimed()
		b.StartTimer()
		Timed()
	}
}

var stuck = make(chan bool)

func BenchmarkMemory(b *testing.B) {
	b.Run("large", func(b *testing.B) {
		Sink = make([]byte, 128<<20)
		for i := range Sink {
			Sink[i] = 1
		}
		Sink = nil
	})
	b.Run("leaky", func(b *testing.B) {
		for range b.N {
			go func() { <-stuck }()
		}
	})
}
