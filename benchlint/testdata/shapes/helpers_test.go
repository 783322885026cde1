package shapes

import (
	"iter"
	"math/rand"
	"testing"
)

var (
	sink      int
	sinkBits  uint64
	sinkFloat float64
	sinkWords []string
	sinkErr   error

	text    = "a few short words"
	texts   = []string{"one", "two words", "and three more"}
	numbers = shuffled(512)
	seed    = uint64(42)
)

func shuffled(n int) []int {
	xs := make([]int, 0, n)
	for len(xs) < n {
		xs = append(xs, rand.Int())
	}
	return xs
}

func measure(b *testing.B, f func()) {
	b.ResetTimer()
	for range b.N {
		f()
	}
}

func times(n int, f func(int)) {
	for i := 0; i < n; i++ {
		f(i)
	}
}

func turns(b *testing.B) iter.Seq[int] {
	return func(yield func(int) bool) {
		for i := range b.N {
			if !yield(i) {
				return
			}
		}
	}
}

func untimed(b *testing.B, f func()) {
	b.StopTimer()
	defer b.StartTimer()
	f()
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

type harness struct{ b *testing.B }

func (h harness) each(f func()) {
	for i := 0; i < h.b.N; i++ {
		f()
	}
}

func (h *harness) pause()  { h.b.StopTimer() }
func (h *harness) resume() { h.b.StartTimer() }

type suite struct {
	*testing.B
	input string
}
