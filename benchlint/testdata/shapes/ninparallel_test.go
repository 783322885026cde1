package shapes

import (
	"runtime"
	"testing"

	"example.com/shapes/lib"
)

func BenchmarkParallelWrongCopied(b *testing.B) {
	n := b.N
	b.RunParallel(func(*testing.PB) {
		for i := 0; i < n; i++ { // want n-in-parallel
			Work(text)
		}
	})
}

func BenchmarkParallelWrongShared(b *testing.B) {
	b.RunParallel(func(*testing.PB) {
		for range b.N / runtime.GOMAXPROCS(0) { // want n-in-parallel
			Work(text)
		}
	})
}

func BenchmarkParallelWrongInHelper(b *testing.B) {
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			times(b.N, func(int) { Work(text) }) // want n-in-parallel
		}
	})
}

func BenchmarkParallelWrongOverInputs(b *testing.B) {
	inputs := make([]string, b.N)
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			for _, s := range inputs { // want n-in-parallel
				Work(s)
			}
		}
	})
}

func BenchmarkParallelWrongAroundNext(b *testing.B) {
	b.RunParallel(func(pb *testing.PB) {
		for range b.N { // want n-in-parallel
			for pb.Next() {
				Work(text)
			}
		}
	})
}

func BenchmarkParallelWrongNamedBody(b *testing.B) {
	b.RunParallel(harness{b}.body) // want n-in-parallel
}

func BenchmarkParallelWrongUnseen(b *testing.B) {
	b.RunParallel(func(*testing.PB) {
		lib.Repeat(b.N, func() { Work(text) }) // want n-in-parallel
	})
}

func BenchmarkParallelRightOtherN(b *testing.B) {
	c := Counter{N: 4}
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			for range c.N {
				c.Hit()
			}
		}
	})
}

func BenchmarkParallelRightSibling(b *testing.B) {
	b.Run("serial", func(b *testing.B) { measure(b, func() { Work(text) }) })
	b.Run("parallel", func(b *testing.B) {
		b.RunParallel(func(pb *testing.PB) {
			for pb.Next() {
				Work(text)
			}
		})
	})
}

func BenchmarkParallelRightIndexesInputs(b *testing.B) {
	inputs := make([]string, b.N)
	b.RunParallel(func(pb *testing.PB) {
		for i := 0; pb.Next(); i++ {
			Work(inputs[i%b.N])
		}
	})
}

func BenchmarkParallelRightFilledBefore(b *testing.B) {
	t := NewTable(b.N)
	b.ResetTimer()
	b.RunParallel(func(pb *testing.PB) {
		for i := 0; pb.Next(); i++ {
			t.Get(i)
		}
	})
}

func (h harness) body(*testing.PB) { h.each(func() { Work(text) }) }
