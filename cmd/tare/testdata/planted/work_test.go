package planted

import (
	"bytes"
	"math/rand"
	"testing"
)

var (
	data   = bytes.Repeat([]byte("tide"), 512)
	values = rand.New(rand.NewSource(1)).Perm(1000)
	sink   uint64
)

func repeat(b *testing.B, f func() int) {
	for i := 0; i < b.N; i++ {
		sink += uint64(f())
	}
}

func BenchmarkDigest(b *testing.B) {
	for i := 0; i < b.N; i++ {
		sink, _ = Digest(data)
	}
}

func BenchmarkMedian(b *testing.B) {
	scratch := make([]int, len(values))
	repeat(b, func() int { return Median(values, scratch) })
}

func BenchmarkValid(b *testing.B) {
	words := []string{"ebb", "flow7", "Neap", "spring12"}
	repeat(b, func() int { return Valid(words) })
}

func BenchmarkDot(b *testing.B) {
	v := make([]int32, 1000)
	repeat(b, func() int { return int(Dot(v, v, v)) })
}

func BenchmarkLedger(b *testing.B) {
	var l Ledger
	b.SetParallelism(4)
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			l.Add(1)
		}
	})
}

func BenchmarkStretch(b *testing.B) { repeat(b, func() int { return int(Stretch(sink)) }) }
func BenchmarkSquares(b *testing.B) { repeat(b, func() int { return len(Squares(1000)) }) }
func BenchmarkJoin(b *testing.B)    { repeat(b, func() int { return len(Join(values[:100])) }) }
func BenchmarkLengths(b *testing.B) { repeat(b, func() int { return Lengths(100) }) }
func BenchmarkCorners(b *testing.B) { repeat(b, func() int { return Corners(100) }) }
func BenchmarkFolds(b *testing.B)   { repeat(b, func() int { return Folds(values) }) }
func BenchmarkFrame(b *testing.B)   { repeat(b, func() int { return int(Frame(sink)) }) }
func BenchmarkPump(b *testing.B)    { repeat(b, func() int { return Pump(2000) }) }
func BenchmarkFlush(b *testing.B)   { repeat(b, func() int { return int(Flush(data)) }) }
func BenchmarkChain(b *testing.B)   { repeat(b, func() int { return Chain(1000) }) }
