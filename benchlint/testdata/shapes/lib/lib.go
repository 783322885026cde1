// Package lib is a dependency, whose functions are known only by their summaries.
package lib

import (
	"math/bits"
	"slices"
	"testing"
)

var calls int

func Weight(x uint64) int { return bits.OnesCount64(x) + Twice(int(x)) }

func Twice(x int) int { return 2 * x }

func Counted(x int) int { calls++; return x }

func Squares(n int) []int {
	squares := make([]int, n)
	for i := range squares {
		squares[i] = i * i
	}
	return squares
}

func SortScores(xs []int) { slices.Sort(xs) }

func Note(string) error { calls++; return nil }

func Bench(b *testing.B, f func()) {
	b.ReportAllocs()
	b.StartTimer()
	for b.Loop() {
		f()
	}
}

func Repeat(n int, f func()) {
	for range n {
		f()
	}
}

func Check(tb testing.TB, err error) {
	if err != nil {
		tb.Fatal(err)
	}
}

type Reporter interface{ Errorf(string, ...any) }

func Expect(r Reporter, ok bool) bool {
	if !ok {
		r.Errorf("unexpected")
	}
	return ok
}
