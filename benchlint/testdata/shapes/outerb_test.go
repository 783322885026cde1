package shapes

import (
	"testing"

	"example.com/shapes/lib"
)

func BenchmarkOuterWrongLoop(b *testing.B) {
	b.Run("child", func(*testing.B) {
		for b.Loop() { // want outer-b
			Work(text)
		}
	})
}

func BenchmarkOuterWrongTimer(b *testing.B) {
	b.Run("child", func(sub *testing.B) {
		xs := shuffled(50_000)
		b.ResetTimer() // want outer-b
		for range sub.N {
			sink = Sum(xs)
		}
	})
}

func BenchmarkOuterWrongFatal(b *testing.B) {
	b.Run("child", func(sub *testing.B) {
		for sub.Loop() {
			if err := Validate(text); err != nil {
				b.Fatal(err) // want outer-b
			}
		}
	})
}

func BenchmarkOuterWrongToHelper(b *testing.B) {
	b.Run("child", func(*testing.B) { workInLoop(b) }) // want outer-b
}

func BenchmarkOuterWrongToUnseen(b *testing.B) {
	b.Run("child", func(sub *testing.B) {
		for sub.Loop() {
			lib.Check(b, Validate(text)) // want outer-b
		}
	})
}

func BenchmarkOuterWrongThroughStruct(b *testing.B) {
	h := harness{b}
	b.Run("child", func(b *testing.B) {
		h.each(func() { sinkWords = Work(text) }) // want outer-b
	})
}

func BenchmarkOuterWrongThroughEmbedding(b *testing.B) {
	s := &suite{B: b}
	b.Run("child", s.child) // want outer-b
}

func BenchmarkOuterWrongThroughClosure(b *testing.B) {
	repeat := func(f func()) { measure(b, f) } // want outer-b
	b.Run("child", func(b *testing.B) { repeat(func() { Work(text) }) })
}

func BenchmarkOuterWrongCountCopied(b *testing.B) {
	n := b.N
	b.Run("child", func(b *testing.B) {
		for range n { // want outer-b
			sinkWords = Work(text)
		}
	})
}

func BenchmarkOuterWrongGrandparent(b *testing.B) {
	b.Run("child", func(child *testing.B) {
		child.Run("grandchild", func(b *testing.B) {
			child.SetBytes(8) // want outer-b
			workInLoop(b)
		})
	})
}

func BenchmarkOuterWrongParallel(b *testing.B) {
	b.Run("child", func(*testing.B) {
		b.RunParallel(func(pb *testing.PB) { // want outer-b
			for pb.Next() {
				Work(text)
			}
		})
	})
}

func BenchmarkOuterRightStructRebound(b *testing.B) {
	h := &harness{b}
	for _, s := range texts {
		b.Run(s, func(b *testing.B) {
			h.b = b
			h.each(func() { sinkWords = Work(s) })
		})
	}
}

func BenchmarkOuterRightStructCopied(b *testing.B) {
	s := suite{B: b}
	b.Run("child", func(b *testing.B) {
		own := s
		own.B = b
		own.child(nil)
	})
}

func BenchmarkOuterRightClosureTakesB(b *testing.B) {
	run := func(b *testing.B, s string) { measure(b, func() { sinkWords = Work(s) }) }
	b.Run("child", func(sub *testing.B) { run(sub, text) })
}

func BenchmarkOuterRightParallelBody(b *testing.B) {
	b.Run("child", func(sub *testing.B) {
		sub.RunParallel(func(pb *testing.PB) {
			for pb.Next() {
				if err := Validate(text); err != nil {
					sub.Error(err)
				}
			}
		})
	})
}

func BenchmarkOuterRightOtherRun(b *testing.B) {
	runner{}.Run("not a benchmark", func() { workInLoop(b) })
}

func BenchmarkOuterRightParentsFolder(b *testing.B) {
	b.Run("child", func(sub *testing.B) {
		dir := b.TempDir()
		measure(sub, func() { sinkWords = Work(dir) })
	})
}

func (s *suite) child(*testing.B) {
	for range s.N {
		sinkWords = Work(s.input)
	}
}

type runner struct{}

func (runner) Run(_ string, f func()) { f() }
