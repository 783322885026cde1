package shapes

import (
	"math/bits"
	"math/rand"
	"runtime"
	"testing"
	"unicode/utf8"

	"example.com/shapes/lib"
)

func BenchmarkDiscardWrongBare(b *testing.B) {
	for i := range b.N {
		Scramble(uint64(i)) // want result-discarded
	}
}

func BenchmarkDiscardWrongIntrinsic(b *testing.B) {
	for i := range b.N {
		bits.OnesCount(uint(i)) // want result-discarded
	}
}

func BenchmarkDiscardWrongStandard(b *testing.B) {
	for i := range b.N {
		_ = utf8.RuneLen(rune(i)) // want result-discarded
	}
}

func BenchmarkDiscardWrongAnotherPackage(b *testing.B) {
	for i := range b.N {
		lib.Weight(uint64(i)) // want result-discarded
	}
}

func BenchmarkDiscardWrongDeadSum(b *testing.B) {
	var sum uint64
	for i := range b.N {
		sum += Scramble(uint64(i)) // want result-discarded
	}
	_ = sum
}

func BenchmarkDiscardWrongDeadChain(b *testing.B) {
	x := seed
	for range b.N {
		x = Scramble(x) // want result-discarded
	}
	_ = x
}

func BenchmarkDiscardWrongDeadLocal(b *testing.B) {
	for i := range b.N {
		q, r := DivMod(i, 7) // want result-discarded
		_, _ = q, r
	}
}

func BenchmarkDiscardWrongBranches(b *testing.B) {
	for i := range b.N {
		_ = Clamp(i, 10, 20) // want result-discarded
	}
}

func BenchmarkDiscardWrongGeneric(b *testing.B) {
	for i := range b.N {
		Larger(i, 5) // want result-discarded
	}
}

func BenchmarkDiscardWrongValueMethod(b *testing.B) {
	p := Point{1, sinkFloat}
	for range b.N {
		p.Dot(p) // want result-discarded
	}
}

func BenchmarkDiscardWrongCountedLoop(b *testing.B) {
	for range b.N {
		Sum(numbers) // want result-discarded
	}
}

func BenchmarkDiscardWrongInnerLoop(b *testing.B) {
	for range b.N {
		for _, x := range numbers {
			Clamp(x, 0, 9) // want result-discarded
		}
	}
}

func BenchmarkDiscardWrongParallel(b *testing.B) {
	b.RunParallel(func(pb *testing.PB) {
		for x := seed; pb.Next(); x++ {
			Scramble(x) // want result-discarded
		}
	})
}

func BenchmarkDiscardWrongInClosure(b *testing.B) {
	measure(b, func() { Scramble(seed) }) // want result-discarded
}

func BenchmarkDiscardWrongLocalClosure(b *testing.B) {
	cube := func(x int) int { return x * x * x }
	for i := range b.N {
		cube(i) // want result-discarded
	}
}

func BenchmarkDiscardWrongImpureArgument(b *testing.B) {
	for range b.N {
		Scramble(rand.Uint64()) // want result-discarded
	}
}

func BenchmarkDiscardWrongUnprotectedLoop(b *testing.B) {
	for x := seed; b.Loop() && x < 1<<62; x++ {
		Scramble(x) // want result-discarded
	}
}

func BenchmarkDiscardWrongNamedType(b *testing.B) {
	for i := range b.N {
		Colour(i).Red() // want result-discarded
	}
}

func BenchmarkDiscardWrongSwitch(b *testing.B) {
	for i := range b.N {
		_ = Kind(byte(i)) // want result-discarded
	}
}

func BenchmarkDiscardWrongTableLookUp(b *testing.B) {
	for i := range b.N {
		Weigh(i) // want result-discarded
	}
}

func BenchmarkDiscardWrongBlankDeclaration(b *testing.B) {
	for i := range b.N {
		var _ = Scramble(uint64(i)) // want result-discarded
	}
}

func BenchmarkDiscardWrongLastValue(b *testing.B) {
	var last uint64
	for i := range b.N {
		last = Scramble(uint64(i)) // want result-discarded
	}
	_ = last
}

func BenchmarkDiscardWrongDeadCount(b *testing.B) {
	hits := 0
	for i := range b.N {
		if Kind(byte(i)) == 1 { // want result-discarded
			hits++
		}
	}
	_ = hits
}

func BenchmarkDiscardWrongInHelperWithLoop(b *testing.B) {
	scrambleOften(b, seed) // want result-discarded
}

func BenchmarkDiscardWrongInputFromHelper(b *testing.B) {
	for i := range b.N {
		Clamp(pick(numbers, i), 0, 9) // want result-discarded
	}
}

func BenchmarkDiscardWrongAfterUntimedWork(b *testing.B) {
	for range b.N {
		b.StopTimer()
		xs := shuffled(4)
		b.StartTimer()
		Clamp(xs[0], xs[1], xs[2]) // want result-discarded
	}
}

func BenchmarkDiscardRightTooBig(b *testing.B) {
	for i := range b.N {
		Avalanche(uint64(i))
	}
}

func BenchmarkDiscardRightNoinline(b *testing.B) {
	for i := range b.N {
		Opaque(i)
	}
}

func BenchmarkDiscardRightRecursive(b *testing.B) {
	for range b.N {
		Fib(10)
	}
}

func BenchmarkDiscardRightDataEndsLoop(b *testing.B) {
	for i := range b.N {
		GCD(i, 360)
		Find(numbers, i)
	}
}

func BenchmarkDiscardRightAtomic(b *testing.B) {
	var c Counter
	for range b.N {
		c.Hit()
	}
}

func BenchmarkDiscardRightWritesThroughPointer(b *testing.B) {
	p := &Point{1, 2}
	for range b.N {
		p.Scale(1)
	}
}

func BenchmarkDiscardRightWritesGlobalElsewhere(b *testing.B) {
	for i := range b.N {
		lib.Counted(i)
	}
}

func BenchmarkDiscardRightChecked(b *testing.B) {
	for i := range b.N {
		if Clamp(i, 0, 9) > 9 {
			b.Fatal("out of range")
		}
	}
}

func BenchmarkDiscardRightKeptAlive(b *testing.B) {
	var sum uint64
	for i := range b.N {
		sum ^= Scramble(uint64(i))
	}
	runtime.KeepAlive(sum)
}

func BenchmarkDiscardRightCaptured(b *testing.B) {
	var sum uint64
	defer func() { sinkBits = sum }()
	for i := range b.N {
		sum += Scramble(uint64(i))
	}
}

func BenchmarkDiscardRightInLoop(b *testing.B) {
	for x := seed; b.Loop(); x++ {
		_ = Scramble(x)
	}
}

func BenchmarkDiscardRightThroughVariable(b *testing.B) {
	for _, f := range []func(uint64) uint64{Scramble, Avalanche} {
		b.Run("", func(b *testing.B) {
			for i := range b.N {
				f(uint64(i))
			}
		})
	}
}

func BenchmarkDiscardRightIdleLookAtResult(b *testing.B) {
	for range b.N {
		_ = Clamp(len(Work(text)), 0, 1)
	}
}

func BenchmarkDiscardRightReported(b *testing.B) {
	hits := 0
	for i := range b.N {
		hits += Kind(byte(i))
	}
	b.ReportMetric(float64(hits), "hits")
}

func BenchmarkDiscardRightStoredInSlice(b *testing.B) {
	out := make([]uint64, 64)
	for i := range b.N {
		out[i&63] = Scramble(uint64(i))
	}
}

func BenchmarkDiscardRightReturnedByClosure(b *testing.B) {
	keep(b, func() uint64 { return Scramble(seed) })
}

func BenchmarkDiscardRightNamedResult(b *testing.B) {
	sinkBits = func() (sum uint64) {
		for i := range b.N {
			sum += Scramble(uint64(i))
		}
		return
	}()
}

func BenchmarkDiscardRightBoundsCheckKeepsLoop(b *testing.B) {
	for range b.N {
		Largest(numbers)
	}
}

func scrambleOften(b *testing.B, x uint64) {
	for range b.N {
		Scramble(x)
	}
}

func keep(b *testing.B, f func() uint64) {
	for range b.N {
		sinkBits = f()
	}
}
