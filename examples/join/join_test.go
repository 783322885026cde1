package join

import (
	"fmt"
	"slices"
	"testing"
)

func TestBothJoin(t *testing.T) {
	words := []string{"ebb", " and ", "flow"}
	if a, b := Concat(words), Builder(words); a != "ebb and flow" || b != a {
		t.Errorf("Concat gives %q and Builder %q", a, b)
	}
}

func BenchmarkConcat(b *testing.B)  { benchmark(b, Concat) }
func BenchmarkBuilder(b *testing.B) { benchmark(b, Builder) }

func benchmark(b *testing.B, join func([]string) string) {
	for _, count := range []int{10, 100} {
		words := slices.Repeat([]string{"harbour "}, count)
		b.Run(fmt.Sprintf("words=%d", count), func(b *testing.B) {
			for b.Loop() {
				join(words)
			}
		})
	}
}
