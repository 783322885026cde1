package mandelbrot

import (
	"bytes"
	"image"
	"testing"
)

const size = 256

func BenchmarkSerial(b *testing.B)      { benchmark(b, Serial) }
func BenchmarkPerPixel(b *testing.B)    { benchmark(b, PerPixel) }
func BenchmarkPerRow(b *testing.B)      { benchmark(b, PerRow) }
func BenchmarkOneWorker(b *testing.B)   { benchmark(b, workers(1, 0)) }
func BenchmarkFourWorkers(b *testing.B) { benchmark(b, workers(4, 0)) }
func BenchmarkBuffered(b *testing.B)    { benchmark(b, workers(4, size*size)) }

func workers(n, buffer int) func(*image.Gray) {
	return func(img *image.Gray) { Workers(img, n, buffer) }
}

func benchmark(b *testing.B, render func(*image.Gray)) {
	img := image.NewGray(image.Rect(0, 0, size, size))
	for b.Loop() {
		render(img)
	}
}

func TestAllDrawTheSame(t *testing.T) {
	bounds := image.Rect(0, 0, 48, 32)
	want := image.NewGray(bounds)
	Serial(want)
	if origin, corner := want.GrayAt(36, 16).Y, want.GrayAt(0, 0).Y; origin != 0 || corner != 255 {
		t.Fatalf("the origin has shade %d and the corner %d, want 0 and 255", origin, corner)
	}
	for i, render := range []func(*image.Gray){PerPixel, PerRow, workers(1, 0), workers(4, 0), workers(4, 100)} {
		got := image.NewGray(bounds)
		if render(got); !bytes.Equal(got.Pix, want.Pix) {
			t.Errorf("variant %d differs from Serial", i)
		}
	}
}
