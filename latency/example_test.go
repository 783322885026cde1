package latency_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"strconv"
	"time"

	"github.com/tare/tare/latency"
)

// The two differ in more than their means: only Sprintf allocates, so only its
// tail holds the work of the allocator and the collector.
func ExampleBenchmark() {
	const laps, batch = 10_000, 10 // one call is too short for a lap
	var text []byte
	for _, way := range []struct {
		name   string
		format func(int)
	}{
		{"fmt.Sprintf", func(i int) { text = append(text[:0], fmt.Sprintf("%d", i)...) }},
		{"strconv.AppendInt", func(i int) { text = strconv.AppendInt(text[:0], int64(i), 10) }},
	} {
		bench := latency.NewBenchmark(laps)
		for bench.Next() {
			for i := range batch {
				way.format(1_000_000 + i)
			}
		}
		histogram := bench.Histogram(8)
		histogram.Divide(batch)
		fmt.Fprintln(os.Stderr, histogram, bench.Warning())
		fmt.Println(way.name, "ran", len(bench.Laps()), "laps")
	}
	// Output:
	// fmt.Sprintf ran 10000 laps
	// strconv.AppendInt ran 10000 laps
}

// Eight senders contend for one channel. Each lap starts in a sender and stops
// in the receiver.
func ExampleStopwatch() {
	watch := latency.NewStopwatch(10_000)
	channel := make(chan int32, 16)
	for range 8 {
		go func() {
			for lap := watch.Start(); lap >= 0; lap = watch.Start() {
				channel <- lap
			}
		}()
	}
	go func() {
		for lap := range channel {
			watch.Stop(lap)
		}
	}()

	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	defer cancel()
	if err := watch.WaitContext(ctx); err != nil {
		log.Fatal(err)
	}
	close(channel)
	fmt.Fprintln(os.Stderr, watch.Histogram(10))
	fmt.Println(len(watch.Durations()), "messages")
	// Output: 10000 messages
}

func ExampleDistribution() {
	var fast, slow latency.Distribution
	for range 98 {
		fast.Record(200 * time.Nanosecond)
	}
	slow.Record(5 * time.Millisecond)
	slow.Record(5 * time.Millisecond)

	saved, _ := slow.MarshalText()
	var all latency.Distribution
	if err := all.UnmarshalText(saved); err != nil {
		log.Fatal(err)
	}
	all.Merge(&fast)
	fmt.Println(all.Count(), all.Mean(), all.Quantile(0.5), all.Quantile(0.99).Round(100*time.Microsecond))
	// Output: 100 100.196µs 200ns 5ms
}

func ExampleNewDurationHistogram() {
	laps := []time.Duration{110, 120, 130, 140, 150, 210, 220, 230, 350, 9000}
	fmt.Print(latency.NewDurationHistogram(laps, &latency.HistogramOptions{BinCount: 3, NiceRange: true, ClampMaximum: 300}))
	// Output:
	//   avg 1.06µs;  min 110ns;  p50 210ns;  max 9µs;
	//   p90 9µs;  p99 9µs;  p999 9µs;  p9999 9µs;
	//       110ns [  5] ████████████████████████████████████████
	//       200ns [  3] ████████████████████████
	//       300ns+[  2] ████████████████
}
