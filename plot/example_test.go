package plot_test

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strconv"

	"github.com/tare/tare/latency"
	"github.com/tare/tare/plot"
)

var sink []byte

// scratch returns a path in a folder that remove deletes.
func scratch(name string) (path string, remove func()) {
	dir, err := os.MkdirTemp("", "plot")
	if err != nil {
		log.Fatal(err)
	}
	return filepath.Join(dir, name), func() { os.RemoveAll(dir) }
}

// This compares fmt.Sprintf with strconv.AppendInt, lap by lap.
func ExampleAll() {
	path, remove := scratch("format.svg")
	defer remove()

	sprintf := latency.NewBenchmark(50_000)
	for i := 0; sprintf.Next(); i++ {
		sink = []byte(fmt.Sprintf("%d", i))
	}
	appendInt := latency.NewBenchmark(50_000)
	for i := 0; appendInt.Next(); i++ {
		sink = strconv.AppendInt(sink[:0], int64(i), 10)
	}

	err := plot.All(path, plot.Named("fmt.Sprintf", sprintf), plot.Overlay(plot.Named("strconv.AppendInt", appendInt)))
	fmt.Println(err)
	// Output: <nil>
}

// This times sends on a channel that four goroutines contend for.
func ExamplePercentiles() {
	path, remove := scratch("channel.svg")
	defer remove()

	const senders, sends = 4, 2000
	watch, channel := latency.NewStopwatch(senders*sends), make(chan int, 1)
	for range senders {
		go func() {
			for i := range sends {
				lap := watch.Start()
				channel <- i
				watch.Stop(lap)
			}
		}()
	}
	for range senders * sends {
		<-channel
	}
	watch.Wait()

	fmt.Println(plot.Percentiles(path, watch, plot.ClipPercentile(0.999)))
	// Output: <nil>
}

func ExampleValues() {
	path, remove := scratch("queries.svg")
	defer remove()

	queries := plot.Values("queries", "ms", []float64{1.2, 1.4, 1.1, 38, 1.3})
	fmt.Println(plot.Line(path, queries))
	fmt.Println(plot.Line(path, queries, plot.Overlay(plot.Values("replies", "B", []float64{512}))))
	// Output:
	// <nil>
	// plot: laps in "ms" and in "B" cannot share an axis; convert them, and plot those with Values
}
