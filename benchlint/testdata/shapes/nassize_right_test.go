package shapes

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"math/rand"
	"runtime"
	"slices"
	"strconv"
	"testing"
	"time"
)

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
