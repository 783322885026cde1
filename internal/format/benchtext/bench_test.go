package benchtext

import (
	"bytes"
	"fmt"
	"testing"
)

func BenchmarkRead(b *testing.B) {
	for _, lines := range []int{200, 2000, 20_000} {
		var text []byte
		for i := range lines {
			text = fmt.Appendf(text, "BenchmarkEncode/size=%d-8 \t 1000000\t %d.5 ns/op\t 64 B/op\t 2 allocs/op\n", i/20, 1000+i%97)
		}
		b.Run(fmt.Sprint("lines=", lines), func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				if file, err := Read(bytes.NewReader(text)); err != nil || file.Results != lines {
					b.Fatal(err)
				}
			}
		})
	}
}
