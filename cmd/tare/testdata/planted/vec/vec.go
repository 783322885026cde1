// Package vec has small functions for another package to inline.
package vec

// A Point is a place in a plane.
type Point struct{ X, Y int }

var last *Point

// Fold brings a number into a range.
func Fold(n, low, high int) int {
	if n < low {
		n = low + (low-n)&7
	}
	if n > high {
		n = high - (n-high)&7
	}
	n ^= n>>3 ^ n<<5
	n ^= n>>7 ^ n<<9
	n ^= n>>2 ^ n<<4
	n ^= n>>6 ^ n<<8
	return n&1023 + low&1 + high&1
}

// Norm returns the square of p's length.
//
//go:noinline
func Norm(p *Point) int {
	return p.X*p.X + p.Y*p.Y
}

// New returns a point.
func New(x, y int) *Point {
	return &Point{x, y}
}
