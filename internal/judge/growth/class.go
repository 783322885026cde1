package growth

import (
	"errors"
	"math"
	"strings"
)

// A Class is a rate of growth. A greater class grows faster.
type Class int

// The classes.
const (
	Constant Class = iota
	Logarithmic
	Linear
	Linearithmic
	Quadratic
	Cubic
)

func (c Class) String() string {
	return [...]string{"1", "log n", "n", "n log n", "n²", "n³"}[c]
}

// steps returns the class's own function of n.
func (c Class) steps(n float64) float64 {
	switch c {
	case Logarithmic:
		return math.Log2(max(n, 1))
	case Linear:
		return n
	case Linearithmic:
		return n * math.Log2(max(n, 1))
	case Quadratic:
		return n * n
	case Cubic:
		return n * n * n
	}
	return 1
}

// ratio returns the most that a cost of the class can grow from one size above
// zero to a greater. Overhead only makes it less.
func (c Class) ratio(from, to float64) float64 {
	if from < 2 && (c == Logarithmic || c == Linearithmic) {
		// The logarithm of 1 is no work at all, and anything is infinitely more.
		return (c-1).ratio(from, to) * math.Log2(max(to, 2))
	}
	return c.steps(to) / c.steps(from)
}

// ParseClass reads a class in any usual spelling, such as "n log n",
// "O(N*lg(N))" or "linearithmic".
func ParseClass(text string) (Class, error) {
	plain := strings.Join(strings.Fields(strings.ToLower(text)), "")
	for _, bound := range []string{"o(", "θ(", "theta("} {
		plain = strings.TrimPrefix(plain, bound)
	}
	plain = strings.NewReplacer(
		"(", "", ")", "", "*", "", "·", "", "×", "", "^2", "2", "^3", "3", "_", "", "-", "",
		"log2", "log", "log₂", "log", "log10", "log", "²", "2", "³", "3",
	).Replace(plain)
	switch plain {
	case "1", "const", "constant":
		return Constant, nil
	case "log", "logn", "lgn", "lnn", "logarithmic":
		return Logarithmic, nil
	case "n", "linear":
		return Linear, nil
	case "nlogn", "nlgn", "nlnn", "linearithmic", "loglinear", "quasilinear":
		return Linearithmic, nil
	case "n2", "nn", "nsquared", "quadratic":
		return Quadratic, nil
	case "n3", "nnn", "ncubed", "cubic":
		return Cubic, nil
	}
	return 0, errors.New("write 1, 'log n', n, 'n log n', n^2 or n^3")
}
