package shapes

import "testing"

func BenchmarkAssignWrongFixed(b *testing.B) {
	b.N = 500 // want n-assigned
	measure(b, func() { Work(text) })
}

func BenchmarkAssignWrongScaled(b *testing.B) {
	measure(b, func() { Work(text) })
	b.N *= len(texts) // want n-assigned
}

func BenchmarkAssignWrongCountedDown(b *testing.B) {
	for ; b.N > 0; b.N-- { // want n-assigned
		Work(text)
	}
}

func BenchmarkAssignWrongEmbedded(b *testing.B) {
	s := suite{B: b}
	s.N /= 2 // want n-assigned
	s.child(nil)
}

func BenchmarkAssignWrongInHelper(b *testing.B) {
	limit(b, 100) // want n-assigned
	measure(b, func() { Work(text) })
}

func BenchmarkAssignWrongThroughPointer(b *testing.B) {
	n := &b.N
	*n = 10 // want n-assigned
	measure(b, func() { Work(text) })
}

func BenchmarkAssignWrongSwapped(b *testing.B) {
	n := 5
	n, b.N = b.N, n // want n-assigned
	times(n, func(int) { Work(text) })
}

func BenchmarkAssignRightCopy(b *testing.B) {
	left := b.N
	for ; left > 0; left-- {
		Work(text)
	}
}

func BenchmarkAssignRightOtherB(b *testing.B) {
	for b.Loop() {
		b := &Counter{}
		b.N = 5
		b.Hit()
	}
}

func BenchmarkAssignRightHiddenByField(b *testing.B) {
	s := struct {
		*testing.B
		N int
	}{B: b}
	s.N = 3
	for s.Loop() {
		Opaque(s.N)
	}
}

func limit(b *testing.B, most int) { b.N = min(b.N, most) }
