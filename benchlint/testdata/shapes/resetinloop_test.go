package shapes

import (
	"testing"
	"time"
)

func BenchmarkRestartWrongInLoop(b *testing.B) {
	for b.Loop() {
		b.ResetTimer() // want reset-in-loop
		Work(text)
	}
}

func BenchmarkRestartWrongInHelper(b *testing.B) {
	for range b.N {
		Order(freshInput(b)) // want reset-in-loop
	}
}

func BenchmarkRestartWrongInClosure(b *testing.B) {
	measure(b, func() {
		xs := shuffled(10)
		b.ResetTimer() // want reset-in-loop
		Order(xs)
	})
}

func BenchmarkRestartWrongEverySoOften(b *testing.B) {
	for i := range b.N {
		if i%1000 == 0 {
			b.ResetTimer() // want reset-in-loop
		}
		sinkWords = Work(text)
	}
}

func BenchmarkRestartWrongInInnerLoop(b *testing.B) {
	for range b.N {
		for _, s := range texts {
			b.ResetTimer() // want reset-in-loop
			sinkWords = Work(s)
		}
	}
}

func BenchmarkRestartWrongInPlaceOfStart(b *testing.B) {
	for range b.N {
		b.StopTimer()
		xs := shuffled(10)
		b.ResetTimer() // want reset-in-loop
		b.StartTimer()
		Order(xs)
	}
}

func BenchmarkRestartWrongParallel(b *testing.B) {
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			b.ResetTimer() // want reset-in-loop
			Work(text)
		}
	})
}

func BenchmarkRestartRightWarmUp(b *testing.B) {
	for range 10 {
		sinkWords = Work(text)
		b.ResetTimer()
	}
	for range b.N {
		sinkWords = Work(text)
	}
}

func BenchmarkRestartRightWarmUpOfN(b *testing.B) {
	for range b.N / 10 {
		sinkWords = Work(text)
		b.ResetTimer()
	}
	for range b.N {
		sinkWords = Work(text)
	}
}

func BenchmarkRestartRightWarmUpInSameLoop(b *testing.B) {
	for i := -10; i < b.N; i++ {
		if i == 0 {
			b.ResetTimer()
		}
		sinkWords = Work(text)
	}
}

func BenchmarkRestartRightOtherTimers(b *testing.B) {
	timer := time.NewTimer(time.Hour)
	var own stopwatch
	for range b.N {
		timer.Reset(time.Hour)
		own.ResetTimer()
	}
}

type stopwatch struct{ start time.Time }

func (s *stopwatch) ResetTimer() { s.start = time.Now() }

func freshInput(b *testing.B) []int {
	defer b.ResetTimer()
	return shuffled(10)
}
