package shapes

import (
	"fmt"
	"math"
	"math/bits"
	"runtime"
	"testing"

	"example.com/shapes/lib"
)

func BenchmarkFoldWrongLiteral(b *testing.B) {
	for range b.N {
		sinkBits = Scramble(7) // want const-folded
	}
}

func BenchmarkFoldWrongLocals(b *testing.B) {
	x, low := 25, 1
	var high = low * 10
	for range b.N {
		sink += Clamp(x, low, high) // want const-folded
	}
}

func BenchmarkFoldWrongNested(b *testing.B) {
	for range b.N {
		sinkBits = Scramble(Scramble(uint64(len("seed")))) // want const-folded
	}
}

func BenchmarkFoldWrongStruct(b *testing.B) {
	p := Point{X: 3, Y: 4}
	for range b.N {
		sinkFloat = p.Dot(Point{1, 2}) // want const-folded
	}
}

func BenchmarkFoldWrongChecked(b *testing.B) {
	for range b.N {
		if Clamp(5, 0, 9) != 5 { // want const-folded
			b.Fatal("wrong")
		}
	}
}

func BenchmarkFoldWrongKeptAlive(b *testing.B) {
	for range b.N {
		runtime.KeepAlive(lib.Twice(21)) // want const-folded
	}
}

func BenchmarkFoldWrongInLoop(b *testing.B) {
	for b.Loop() {
		Scramble(12345) // want const-folded
	}
}

func BenchmarkFoldWrongInClosure(b *testing.B) {
	measure(b, func() { sinkBits = Scramble(1 << 20) }) // want const-folded
}

func BenchmarkFoldWrongParallel(b *testing.B) {
	b.RunParallel(func(pb *testing.PB) {
		var sum int
		for pb.Next() {
			sum += Larger(3, 4) // want const-folded
		}
		runtime.KeepAlive(sum)
	})
}

func BenchmarkFoldWrongIntrinsic(b *testing.B) {
	for range b.N {
		sink = bits.Len64(1000) // want const-folded
	}
}

func BenchmarkFoldWrongReceiver(b *testing.B) {
	const teal = Colour(0x008080)
	for range b.N {
		sink = int(teal.Red()) // want const-folded
	}
}

func BenchmarkFoldWrongDeclaredInLoop(b *testing.B) {
	for range b.N {
		c := byte('7')
		sink = Kind(c) // want const-folded
	}
}

func BenchmarkFoldWrongTwoResults(b *testing.B) {
	for range b.N {
		q, r := DivMod(17, 5) // want const-folded
		sink = q + r
	}
}

func BenchmarkFoldWrongZeroValue(b *testing.B) {
	var x uint64
	for range b.N {
		sinkBits = Scramble(x) // want const-folded
	}
}

func BenchmarkFoldWrongStandardMath(b *testing.B) {
	for range b.N {
		sinkFloat = math.Sqrt(2) // want const-folded
	}
}

func BenchmarkFoldRightNotInlined(b *testing.B) {
	for range b.N {
		sink, sinkBits = Opaque(3), Avalanche(3)
	}
}

func BenchmarkFoldRightLoops(b *testing.B) {
	for range b.N {
		sink = Factorial(10)
	}
}

func BenchmarkFoldRightAllocates(b *testing.B) {
	for range b.N {
		sinkWords = Work("a b")
	}
}

func BenchmarkFoldRightPackageVariable(b *testing.B) {
	for range b.N {
		sinkBits = Scramble(seed)
	}
}

func BenchmarkFoldRightLocalFromVariable(b *testing.B) {
	x := seed
	for range b.N {
		sinkBits = Scramble(x)
	}
}

func BenchmarkFoldRightFeedsNext(b *testing.B) {
	x := uint64(1)
	for range b.N {
		x = Scramble(x)
	}
	sinkBits = x
}

func BenchmarkFoldRightFromTable(b *testing.B) {
	for _, x := range []uint64{1, 2} {
		b.Run("", func(b *testing.B) {
			for range b.N {
				sinkBits = Scramble(x)
			}
		})
	}
}

func BenchmarkFoldRightInputOfOtherWork(b *testing.B) {
	for range b.N {
		sink = Sieve(Clamp(500, 0, 100))
	}
}

func BenchmarkFoldRightInputOfOtherWorkByName(b *testing.B) {
	for range b.N {
		limit := Clamp(500, 0, 100)
		sink = Sieve(limit)
	}
}

func BenchmarkFoldRightReadsTable(b *testing.B) {
	for range b.N {
		sink = Weigh(2)
	}
}

func BenchmarkFoldRightAddressTaken(b *testing.B) {
	x := 5
	fmt.Sscan(text, &x)
	for range b.N {
		sink = Clamp(x, 0, 9)
	}
}

func BenchmarkFoldRightMixedWithIndex(b *testing.B) {
	for i := range b.N {
		sink += Clamp(i, 0, Clamp(9, 0, 5))
	}
}

func BenchmarkFoldRightConstantBesideInlineWork(b *testing.B) {
	for i := range b.N {
		sink += numbers[i&255] * i / Clamp(9, 1, 5)
	}
}
