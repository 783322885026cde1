package shapes

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"math/rand"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"example.com/shapes/lib"
)

// Case 34.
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

// Case 34.
func BenchmarkSizeRightInputsOfN(b *testing.B) {
	xs := shuffled(b.N)
	b.ResetTimer()
	for i := range b.N {
		sink = Opaque(xs[i])
	}
}

func BenchmarkSizeRightResultsOfN(b *testing.B) {
	took := make([]time.Duration, b.N)
	for i := range took {
		start := time.Now()
		sinkWords = Work(text)
		took[i] = time.Since(start)
	}
	slices.Sort(took)
	b.ReportMetric(float64(took[len(took)/2]), "median-ns")
}

func BenchmarkSizeRightResultsKept(b *testing.B) {
	out := make([]string, b.N)
	b.ResetTimer()
	for i := range b.N {
		out[i] = strconv.Itoa(i)
	}
	sinkWords = out
	runtime.KeepAlive(out)
}

func BenchmarkSizeRightResultsChecked(b *testing.B) {
	out := make([]string, b.N)
	for i := range b.N {
		out[i] = fmt.Sprint(i)
	}
	if slices.Contains(out, "") {
		b.Fatal("empty")
	}
}

func BenchmarkSizeRightWindowsOfN(b *testing.B) {
	data := make([]byte, 8*b.N)
	b.ResetTimer()
	for i := range b.N {
		sink += int(crc32.ChecksumIEEE(data[i*8 : (i+1)*8]))
		sinkBits += binary.LittleEndian.Uint64(data[i*8:])
	}
}

func BenchmarkSizeRightWindowsOfUnknownWidth(b *testing.B) {
	width := len(text)
	data := make([]int, width*b.N)
	b.ResetTimer()
	for i := range b.N {
		sink = Sum(data[i*width : (i+1)*width])
	}
}

func BenchmarkSizeRightIndexAsValue(b *testing.B) {
	t := NewTable(0)
	for i := range b.N {
		t.Put(i, strconv.Itoa(i))
		sink = Digits(i) + GCD(i, 360) + rand.New(rand.NewSource(int64(i))).Intn(b.N)
	}
}

func BenchmarkSizeRightBounded(b *testing.B) {
	for i := range b.N {
		sink = Fib(10+i&7) + Sieve(100+i%50) + Sum(numbers[:min(i, 64)]) + Sum(numbers[:i%len(numbers)])
	}
}

func BenchmarkSizeRightCounterWraps(b *testing.B) {
	n := 0
	for b.Loop() {
		if n++; n > 64 {
			n = 0
		}
		Sum(numbers[:n])
	}
}

func BenchmarkSizeRightIndexClamped(b *testing.B) {
	for i := range b.N {
		sink = Sieve(Clamp(i, 10, 100))
	}
}

func BenchmarkSizeRightHelperLoops(b *testing.B) {
	times(b.N, func(i int) { sink = Opaque(i) })
}

func BenchmarkSizeRightCodeUnderTestLoops(b *testing.B) {
	keys, t := shuffled(b.N), NewTable(0)
	b.ResetTimer()
	t.PutAll(keys)
}

func BenchmarkSizeRightThroughStandardIterator(b *testing.B) {
	xs := shuffled(b.N)
	b.ResetTimer()
	for x := range slices.Values(xs) {
		sink = Opaque(x)
	}
}

func BenchmarkSizeRightTableOfN(b *testing.B) {
	t := NewTable(b.N)
	b.ResetTimer()
	for i := range b.N {
		t.Get(i)
	}
}

func BenchmarkSizeRightFilledAndEmptied(b *testing.B) {
	var s Stack
	for range b.N {
		for i := range 100 {
			s.Push(i)
		}
		for s.Len() > 0 {
			s.Pop()
		}
	}
}

func BenchmarkSizeRightBytesOfN(b *testing.B) {
	b.SetBytes(1)
	if _, err := io.Copy(io.Discard, bytes.NewReader(make([]byte, b.N))); err != nil {
		b.Fatal(err)
	}
}

func BenchmarkSizeRightLogarithmicInIndex(b *testing.B) {
	for i := range b.N {
		sink = Power(3, i) + len(Pad(strconv.Itoa(i), 12)) + len(strconv.FormatInt(int64(i), 2))
	}
}

func BenchmarkSizeRightIndexAsPrimeCandidate(b *testing.B) {
	for i := range b.N {
		if IsPrime(1000 + i%1000) {
			sink++
		}
	}
}

func BenchmarkSizeRightSlidingWindow(b *testing.B) {
	for i := range b.N {
		from := i % (len(numbers) - 16)
		sink = Median(numbers[from : from+16])
	}
}

func BenchmarkSizeRightResultsSummedAfter(b *testing.B) {
	out := make([]int, b.N)
	b.ResetTimer()
	for i := range out {
		out[i] = Opaque(i)
	}
	sink = Sum(out) + Median(out)
}

func BenchmarkSizeRightChannelSizedByN(b *testing.B) {
	results := make(chan int, b.N)
	for i := range b.N {
		results <- Opaque(i)
	}
}

func BenchmarkSizeRightChunksOfN(b *testing.B) {
	xs := shuffled(b.N)
	b.ResetTimer()
	for chunk := range slices.Chunk(xs, 8) {
		sink = Sum(chunk)
	}
}

func BenchmarkSizeRightOffsetIntoOutput(b *testing.B) {
	out, at := make([]byte, b.N*binary.MaxVarintLen64), 0
	b.ResetTimer()
	for i := range b.N {
		at += binary.PutUvarint(out[at:], uint64(i))
	}
}

func BenchmarkSizeRightHelperIndexesInputs(b *testing.B) {
	xs := shuffled(b.N)
	b.ResetTimer()
	for i := range b.N {
		sink = Opaque(pick(xs, i))
	}
}

func BenchmarkSizeRightProgressPrinted(b *testing.B) {
	for i := range b.N {
		sinkWords = Work(fmt.Sprintf("%d of %d", i, b.N))
	}
}

func BenchmarkSizeRightAddedOnlyIfMissing(b *testing.B) {
	var seen []int
	for i := range b.N {
		if !slices.Contains(seen, i%8) {
			seen = append(seen, i%8)
		}
	}
}

func BenchmarkSizeRightIndexTestedForPrime(b *testing.B) {
	for i := range b.N {
		if IsPrime(i) {
			sink++
		}
	}
}

func BenchmarkSizeRightStructsOfN(b *testing.B) {
	type job struct {
		input  []int
		output int
	}
	jobs := make([]job, b.N)
	for i := range jobs {
		jobs[i].input = numbers[:8]
	}
	b.ResetTimer()
	for i := range jobs {
		jobs[i].output = Median(jobs[i].input)
	}
}

func pick[T any](items []T, i int) T { return items[i%len(items)] }
