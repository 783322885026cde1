package main

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

// BenchmarkStat runs benchstat and tare stat on the same two files, and tare alone on ten times as many results:
//
//	go test ./cmd/tare -run '^$' -bench Stat -benchtime 1x
func BenchmarkStat(b *testing.B) {
	const results = 40_000 // ten times as many stay within the limit on rows
	benchstat, tare := buildBenchstat(b), filepath.Join(b.TempDir(), "tare")
	if out, err := exec.Command("go", "build", "-o", tare, ".").CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, out)
	}
	for _, count := range []int{10, 20, 100, 2000} {
		b.Run(fmt.Sprint("count=", count), func(b *testing.B) {
			b.Chdir(b.TempDir())
			for i, name := range []string{"old", "new"} {
				writeManyResults(b, name, results/count, count, uint64(i))
				writeManyResults(b, name+"10", 10*results/count, count, uint64(i))
			}
			var theirs, ours, tenfold processCost
			for b.Loop() {
				theirs.add(b, benchstat, "old", "new")
				ours.add(b, tare, "stat", "old", "new")
				tenfold.add(b, tare, "stat", "old10", "new10")
			}
			b.ReportMetric(float64(ours.wall)/float64(b.N), "ns/op")
			b.ReportMetric(float64(theirs.wall)/float64(ours.wall), "x-faster")
			b.ReportMetric(float64(theirs.cpu)/float64(ours.cpu), "x-less-CPU")
			b.ReportMetric(float64(ours.peak)/1024, "tare-MiB")
			b.ReportMetric(float64(theirs.peak)/1024, "benchstat-MiB")
			b.ReportMetric(float64(tenfold.cpu)/float64(ours.cpu), "x-CPU-at-10x")
			b.ReportMetric(float64(tenfold.peak)/float64(ours.peak), "x-memory-at-10x")
		})
	}
}

type processCost struct {
	wall, cpu time.Duration
	peak      int64 // KiB
}

func (c *processCost) add(b *testing.B, program string, args ...string) {
	cmd, start := exec.Command(program, args...), time.Now()
	if err := cmd.Run(); err != nil {
		b.Fatal(err)
	}
	c.wall += time.Since(start)
	c.cpu += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	c.peak = max(c.peak, int64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss))
}
