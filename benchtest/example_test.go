package benchtest_test

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"strconv"
	"testing"

	"github.com/tare/tare/benchtest"
)

func ExampleRun() {
	parse := func(b *benchtest.B) {
		var n int
		for b.Loop() {
			n, _ = strconv.Atoi("1234")
		}
		if n != 1234 {
			b.Errorf("got %d", n)
		}
		benchtest.MaxAllocs(b, 0, func() { strconv.Atoi("1234") })
	}

	// In a test file, these would be:
	//
	//	func TestParse(t *testing.T)      { benchtest.Run(t, parse) }
	//	func BenchmarkParse(b *testing.B) { benchtest.Run(b, parse) }
	result := testing.Benchmark(func(b *testing.B) { benchtest.Run(b, parse) })
	fmt.Println(result.N > 0, result.AllocsPerOp())
	// Output: true 0
}

func ExampleFile() {
	count := func(b *benchtest.B) {
		const rows = 100_000
		path := benchtest.File(b, fmt.Sprintf("rows-%d-v1.txt", rows), func(w io.Writer) error {
			for i := range rows {
				fmt.Fprintln(w, i)
			}
			return nil
		})
		data, err := os.ReadFile(path)
		if err != nil {
			b.Fatal(err)
		}
		b.SetBytes(int64(len(data)))
		for b.Loop() {
			if n := bytes.Count(data, []byte("\n")); n != rows {
				b.Fatalf("counted %d rows", n)
			}
		}
	}

	result := testing.Benchmark(func(b *testing.B) { benchtest.Run(b, count) })
	fmt.Println(result.Bytes)
	// Output: 588890
}
