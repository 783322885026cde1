// Package odd holds benchmarks that are hard to drive.
package odd

import (
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

var kept *[2]int

func init() {
	if os.Getenv("ODD_BROKEN") != "" {
		panic("no fixtures")
	}
}

func BenchmarkParse(b *testing.B) {
	for id, name := range []string{"a+b", "a+b2", "two words/(x)", "two words", "a+b"} {
		b.Run(name, func(b *testing.B) {
			fmt.Print("ready... ")
			b.ReportMetric(float64(id), "id")
		})
	}
}

func BenchmarkParseAll(b *testing.B) {}

func BenchmarkPanic(b *testing.B) {
	if testing.Verbose() {
		// Only a run without the hook is verbose. There, package testing can pass a
		// benchmark and exit while a panic in its own goroutine is still unwinding.
		go func() { panic("index is corrupt") }()
		select {}
	}
	panic("index is corrupt")
}

func BenchmarkExit(b *testing.B) {
	fmt.Println("giving up")
	os.Exit(3)
}

func BenchmarkHang(b *testing.B) { time.Sleep(time.Hour) }

func BenchmarkMixed(b *testing.B) {
	b.Run("fatal", func(b *testing.B) { b.Fatal("wrong answer") })
	b.Run("skip", func(b *testing.B) { b.Skip("no database") })
	b.Run("fine", func(b *testing.B) {})
}

func BenchmarkReport(b *testing.B) {
	for range 10_000 {
		kept = new([2]int)
	}
	b.SetBytes(16)
	b.ResetTimer()
	for range b.N * 5 / 2 {
		kept = new([2]int)
	}
	b.StopTimer()
	for range 10_000 {
		kept = new([2]int)
	}
	b.ReportMetric(float64(runtime.GOMAXPROCS(0)), "procs")
}

func BenchmarkSleep(b *testing.B) {
	for range b.N {
		time.Sleep(100 * time.Millisecond)
	}
}

// BenchmarkWorkers reports whether RunParallel's workers ran on the benchmark's own goroutine.
func BenchmarkWorkers(b *testing.B) {
	var inline atomic.Int32
	b.RunParallel(func(pb *testing.PB) {
		if strings.Contains(string(debug.Stack()), "testing.(*B).runN") {
			inline.Store(1)
		}
		for pb.Next() {
		}
	})
	b.ReportMetric(float64(inline.Load()), "inline")
}

func BenchmarkWhere(b *testing.B) {
	pc, _, _, _ := runtime.Caller(0)
	fmt.Printf("\nat %x\nat %p\n", pc, &kept)
}

// BenchmarkCount adds a byte to a file in each iteration, and spends as long with its timer stopped.
func BenchmarkCount(b *testing.B) {
	file, err := os.Create(os.Getenv("ODD_COUNT"))
	if err != nil {
		b.Skip("nowhere to count")
	}
	defer file.Close()
	dot := []byte(".")
	b.ResetTimer()
	for range b.N {
		time.Sleep(2 * time.Millisecond)
		b.StopTimer()
		file.Write(dot)
		time.Sleep(2 * time.Millisecond)
		b.StartTimer()
	}
}
