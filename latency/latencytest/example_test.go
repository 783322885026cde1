package latencytest_test

import (
	"fmt"
	"os"
	"strconv"
	"testing"

	"github.com/tare/tare/latency/latencytest"
)

// show stands in for go test -bench, which prints the same line.
func show(name string, benchmark func(*testing.B)) {
	result := testing.Benchmark(benchmark)
	fmt.Fprintln(os.Stderr, name, result, result.MemString())
	_, ok := result.Extra["ns/p99"]
	fmt.Println(name, "has a p99:", ok)
}

func ExampleLoop() {
	show("Sprintf", func(b *testing.B) {
		loop := latencytest.NewLoop(b)
		defer loop.Report()
		for b.Loop() {
			loop.Lap()
			_ = fmt.Sprintf("%d", 1_234_567)
		}
	})
	show("AppendInt", func(b *testing.B) {
		text := make([]byte, 0, 20)
		loop := latencytest.NewLoop(b)
		defer loop.Report()
		for b.Loop() {
			loop.Lap()
			text = strconv.AppendInt(text[:0], 1_234_567, 10)
		}
	})
	// Output:
	// Sprintf has a p99: true
	// AppendInt has a p99: true
}

func ExampleBenchmark() {
	show("Map", func(b *testing.B) {
		seen := make(map[int]bool)
		bench := latencytest.NewBenchmark(b)
		defer bench.Report()
		for bench.Next() {
			seen[len(seen)] = true // now and then, the map grows
			if len(seen) == 100_000 {
				bench.StopTimer()
				seen = make(map[int]bool)
				bench.StartTimer()
			}
		}
	})
	// Output: Map has a p99: true
}

// Goroutines contend for the one place in a channel.
func ExampleRunParallel() {
	show("Channel", func(b *testing.B) {
		token := make(chan struct{}, 1)
		b.SetParallelism(4)
		latencytest.RunParallel(b, func(pb *latencytest.PB) {
			for pb.Next() {
				token <- struct{}{}
				<-token
			}
		})
	})
	// Output: Channel has a p99: true
}
