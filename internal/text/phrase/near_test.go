package phrase

import (
	"slices"
	"testing"
)

func TestDistance(t *testing.T) {
	for _, test := range []struct {
		a, b string
		want int
	}{{"", "abc", 3}, {"kitten", "sitting", 3}, {"bnech", "bench", 1}, {"Größe", "größe", 0}} {
		if got := Distance(test.a, test.b); got != test.want {
			t.Errorf("Distance(%q, %q) = %d, want %d", test.a, test.b, got, test.want)
		}
	}
}

func TestTypos(t *testing.T) {
	if got := Typos("encdoe", []string{"Parse", "Encoder", "Encode", "Encode"}); !slices.Equal(got, []string{"Encode", "Encoder"}) {
		t.Errorf("Typos = %v", got)
	}
}
