// Package planted is the code in which why_test.go plants regressions.
package planted

import (
	"encoding/binary"
	"errors"
	"regexp"
	"sort"
	"strconv"
	"strings"

	"example.com/planted/vec"
)

var (
	passes = 20
	word   = regexp.MustCompile(`^[a-z]+\d*$`)
	kept   any
)

//go:noinline
func hash(data []byte) uint64 {
	h := uint64(14695981039346656037)
	for _, b := range data {
		h = (h ^ uint64(b)) * 1099511628211
	}
	return h
}

//go:noinline
func scramble(x uint64) uint64 {
	for i := 0; i < 1500; i++ {
		x = x*6364136223846793005 + x>>29
	}
	return x
}

// Digest spends about as long in each of two functions.
func Digest(data []byte) (uint64, error) {
	if len(data) == 0 {
		return 0, errors.New("no data")
	}
	sum := hash(data)
	return scramble(sum), nil
}

// Stretch has all of its time in one loop.
func Stretch(x uint64) uint64 {
	for i := 0; i < passes*100; i++ {
		x = x*2862933555777941757 + x>>31
	}
	return x
}

// Median leaves its input alone.
func Median(values, scratch []int) int {
	copy(scratch, values)
	sort.Ints(scratch)
	return scratch[len(scratch)/2]
}

// Valid counts the words that are names.
func Valid(words []string) (n int) {
	for _, w := range words {
		if word.MatchString(w) {
			n++
		}
	}
	return n
}

// Squares returns the first n.
func Squares(n int) []int {
	squares := make([]int, 0, n)
	for i := 0; i < n; i++ {
		squares = append(squares, i*i)
	}
	return squares
}

// Join lists numbers.
func Join(numbers []int) string {
	var text strings.Builder
	text.Grow(4 * len(numbers))
	for _, n := range numbers {
		text.WriteString(strconv.Itoa(n % 100))
	}
	return text.String()
}

// Lengths adds up the norms of some points.
func Lengths(n int) (sum int) {
	for i := 0; i < n; i++ {
		p := vec.Point{X: i, Y: n}
		sum += vec.Norm(&p)
	}
	return sum
}

// Corners makes points that need no heap.
func Corners(n int) (sum int) {
	for i := 0; i < n; i++ {
		p := vec.New(i, n)
		sum += p.X ^ p.Y
	}
	return sum
}

// Folds calls a function of another package in a tight loop.
func Folds(values []int) (sum int) {
	for _, v := range values {
		sum += vec.Fold(v, 10, 900)
	}
	return sum
}

// Dot multiplies two vectors.
//
//go:noinline
func Dot(a, b, c []int32) (sum int32) {
	b, c = b[:len(a)], c[:len(a)]
	for i := range a {
		sum += a[i] * b[i] * c[i]
	}
	return sum
}

// Frame encodes numbers in a buffer on the stack.
//
//go:noinline
func Frame(n uint64) uint64 {
	buffer := make([]byte, 256)
	for i := 0; i+8 <= len(buffer); i += 8 {
		binary.LittleEndian.PutUint64(buffer[i:], n)
	}
	return hash(buffer[:32])
}
