// Package mandelbrot draws the Mandelbrot set in several ways that differ only in
// how they share the pixels among goroutines.
package mandelbrot

import (
	"image"
	"sync"
)

// Serial draws every pixel on the calling goroutine.
func Serial(img *image.Gray) {
	for y := range img.Rect.Dy() {
		drawRow(img, y)
	}
}

// PerPixel starts a goroutine for each pixel.
func PerPixel(img *image.Gray) {
	var wg sync.WaitGroup
	for y := range img.Rect.Dy() {
		for x := range img.Rect.Dx() {
			wg.Add(1)
			go func() {
				defer wg.Done()
				draw(img, x, y)
			}()
		}
	}
	wg.Wait()
}

// PerRow starts a goroutine for each row.
func PerRow(img *image.Gray) {
	var wg sync.WaitGroup
	for y := range img.Rect.Dy() {
		wg.Add(1)
		go func() {
			defer wg.Done()
			drawRow(img, y)
		}()
	}
	wg.Wait()
}

// Workers sends the pixels to n goroutines, over a channel that holds buffer of them.
func Workers(img *image.Gray, n, buffer int) {
	pixels := make(chan image.Point, buffer)
	var wg sync.WaitGroup
	for range n {
		wg.Add(1)
		go func() {
			defer wg.Done()
			for p := range pixels {
				draw(img, p.X, p.Y)
			}
		}()
	}
	for y := range img.Rect.Dy() {
		for x := range img.Rect.Dx() {
			pixels <- image.Pt(x, y)
		}
	}
	close(pixels)
	wg.Wait()
}

func drawRow(img *image.Gray, y int) {
	for x := range img.Rect.Dx() {
		draw(img, x, y)
	}
}

// draw shades a pixel by how soon its point escapes. Those of the set stay black.
func draw(img *image.Gray, x, y int) {
	const iterations = 1000
	c := complex(3*float64(x)/float64(img.Rect.Dx())-2.25, 2.5*float64(y)/float64(img.Rect.Dy())-1.25)
	var z complex128
	for i := range iterations {
		z = z*z + c
		if real(z)*real(z)+imag(z)*imag(z) > 4 {
			img.Pix[y*img.Stride+x] = uint8(255 - min(8*i, 200))
			return
		}
	}
	img.Pix[y*img.Stride+x] = 0
}
