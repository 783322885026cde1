package shapes

import (
	"crypto/sha256"
	"math/rand"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"example.com/shapes/lib"
)

func BenchmarkSizeWrongOneSort(b *testing.B) {
	Order(make([]int, b.N)) // want n-as-size
}

func BenchmarkSizeWrongFilledThenSorted(b *testing.B) {
	xs := make([]int, b.N)
	for i := range xs {
		xs[i] = rand.Int()
	}
	slices.Sort(xs) // want n-as-size
}

func BenchmarkSizeWrongSortedByHand(b *testing.B) {
	xs := shuffled(b.N)
	b.ResetTimer()
	InsertionSort(xs) // want n-as-size
}

func BenchmarkSizeWrongSieve(b *testing.B) {
	sink = Sieve(b.N) // want n-as-size
}

func BenchmarkSizeWrongRecursion(b *testing.B) {
	sink = Fib(b.N) // want n-as-size
}

func BenchmarkSizeWrongFactorial(b *testing.B) {
	sink = Factorial(b.N) // want n-as-size
}

func BenchmarkSizeWrongOneHash(b *testing.B) {
	data := make([]byte, b.N*64)
	b.ResetTimer()
	sink = int(sha256.Sum256(data)[0]) // want n-as-size
}

func BenchmarkSizeWrongOneText(b *testing.B) {
	sinkWords = Work(strings.Repeat("word ", b.N)) // want n-as-size
}

func BenchmarkSizeWrongOneCallUnderTest(b *testing.B) {
	xs := shuffled(b.N)
	b.ResetTimer()
	sink = len(Ordered(xs)) // want n-as-size
}

func BenchmarkSizeWrongIndexToRecursion(b *testing.B) {
	for i := range b.N {
		sink = Fib(i) // want n-as-size
	}
}

func BenchmarkSizeWrongIndexToLoop(b *testing.B) {
	for i := 1; i <= b.N; i++ {
		sink = Factorial(i) // want n-as-size
	}
}

func BenchmarkSizeWrongPrefix(b *testing.B) {
	xs := shuffled(b.N)
	b.ResetTimer()
	for i := range b.N {
		sink = Sum(xs[:i]) // want n-as-size
	}
}

func BenchmarkSizeWrongPrefixSearched(b *testing.B) {
	xs := shuffled(b.N)
	b.ResetTimer()
	for i := range xs {
		sink = Find(xs[:i+1], -1) // want n-as-size
	}
}

func BenchmarkSizeWrongSuffix(b *testing.B) {
	xs := shuffled(b.N)
	b.ResetTimer()
	for i := range b.N {
		sink = Sum(xs[i:]) // want n-as-size
	}
}

func BenchmarkSizeWrongWholeEachTime(b *testing.B) {
	xs := shuffled(b.N)
	b.ResetTimer()
	for range b.N {
		sink = slices.Max(xs) // want n-as-size
	}
}

func BenchmarkSizeWrongCounterInLoop(b *testing.B) {
	size := 0
	for b.Loop() {
		size += 8
		Work(strings.Repeat("x", size)) // want n-as-size
	}
}

func BenchmarkSizeWrongCounterInHeader(b *testing.B) {
	for n := 1; b.Loop(); n++ {
		shuffled(n) // want n-as-size
	}
}

func BenchmarkSizeWrongCounterInField(b *testing.B) {
	var c Counter
	measure(b, func() {
		c.N++
		sink = Sieve(c.N) // want n-as-size
	})
}

func BenchmarkSizeWrongThroughVariable(b *testing.B) {
	limit := b.N/10 + 2
	for range b.N {
		sink = Sieve(limit) // want n-as-size
	}
}

func BenchmarkSizeWrongThroughClosure(b *testing.B) {
	times(b.N, func(i int) { sinkWords = make([]string, i) }) // want n-as-size
}

func BenchmarkSizeWrongInnerLoopToIndex(b *testing.B) {
	for i := range b.N {
		for j := 0; j < i; j++ { // want n-as-size
			sink += j
		}
	}
}

func BenchmarkSizeWrongSquared(b *testing.B) {
	for range b.N {
		for range b.N { // want n-as-size
			sinkWords = Work(text)
		}
	}
}

func BenchmarkSizeWrongInAnotherPackage(b *testing.B) {
	for i := range b.N {
		sink = len(lib.Squares(i)) // want n-as-size
	}
}

func BenchmarkSizeWrongInParallel(b *testing.B) {
	b.RunParallel(func(pb *testing.PB) {
		for n := 0; pb.Next(); n++ {
			Sieve(n) // want n-as-size
		}
	})
}

func BenchmarkSizeWrongAtomicCounter(b *testing.B) {
	var n atomic.Int64
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			Sieve(int(n.Add(1))) // want n-as-size
		}
	})
}

func BenchmarkSizeWrongListOfResults(b *testing.B) {
	sink = len(Multiples(b.N)) // want n-as-size
}

func BenchmarkSizeWrongGrowsUntilWidth(b *testing.B) {
	for i := range b.N {
		sink = len(Pad(text, i)) // want n-as-size
	}
}

func BenchmarkSizeWrongPrefixOfFixedInput(b *testing.B) {
	for i := 0; i < b.N; i++ {
		sinkWords = Work(text[:i]) // want n-as-size
	}
}

func BenchmarkSizeWrongPrefixCopied(b *testing.B) {
	for i := range b.N {
		sink = Median(numbers[:i+1]) // want n-as-size
	}
}

func BenchmarkSizeWrongInputOfNMadeEachTurn(b *testing.B) {
	for range b.N {
		b.StopTimer()
		xs := shuffled(b.N)
		b.StartTimer()
		Quicksort(xs) // want n-as-size
	}
}

func BenchmarkSizeWrongInputOfIndexMadeUntimed(b *testing.B) {
	for i := range b.N {
		b.StopTimer()
		xs := rand.Perm(i)
		b.StartTimer()
		Order(xs) // want n-as-size
	}
}

func BenchmarkSizeWrongRecursiveSort(b *testing.B) {
	xs := rand.Perm(b.N)
	b.ResetTimer()
	Quicksort(xs) // want n-as-size
}

func BenchmarkSizeWrongOneMedian(b *testing.B) {
	sink = Median(shuffled(b.N)) // want n-as-size
}

func BenchmarkSizeWrongInChild(b *testing.B) {
	b.Run("child", func(b *testing.B) {
		words := make([]string, b.N)
		for i := range words {
			words[i] = text
		}
		b.ResetTimer()
		sink = len(strings.Join(words, ",")) // want n-as-size
	})
}

func BenchmarkSizeWrongTableOfNEachTurn(b *testing.B) {
	for range b.N {
		NewTable(b.N) // want n-as-size
	}
}

func BenchmarkSizeWrongSieveToRoot(b *testing.B) {
	sink = len(Composites(b.N)) // want n-as-size
}

func BenchmarkSizeWrongLoopFromTwo(b *testing.B) {
	sink = FibLoop(b.N) // want n-as-size
}

func BenchmarkSizeWrongAllPairs(b *testing.B) {
	xs := shuffled(b.N)
	b.ResetTimer()
	sink = Pairs(xs) // want n-as-size
}

func BenchmarkSizeWrongSquare(b *testing.B) {
	sink = len(Grid(b.N)) // want n-as-size
}

func BenchmarkSizeWrongOneConstructor(b *testing.B) {
	keys := shuffled(b.N)
	b.ResetTimer()
	sink = len(NewSorted(keys).keys) // want n-as-size
}

func BenchmarkSizeWrongSearchInN(b *testing.B) {
	s := NewSorted(shuffled(b.N))
	b.ResetTimer()
	for i := range b.N {
		if s.Has(i) { // want n-as-size
			sink++
		}
	}
}

func BenchmarkSizeWrongPrefixOfN(b *testing.B) {
	sink = Median(numbers[:b.N]) // want n-as-size
}

func pick[T any](items []T, i int) T { return items[i%len(items)] }
