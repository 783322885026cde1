package latencytest

import (
	"reflect"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tare/tare/latency"
)

// RunParallel is b.RunParallel, and then reports the percentiles of the
// iterations of all its goroutines:
//
//	latencytest.RunParallel(b, func(pb *latencytest.PB) {
//		for pb.Next() {
//			work()
//		}
//	})
//
// A lap includes any time that its goroutine waits for a core.
func RunParallel(b *testing.B, body func(*PB)) {
	b.StopTimer()
	b.Helper()
	latency.Now() // calibrate
	shards := make([]shard, runtime.GOMAXPROCS(0))
	ready := make([]PB, len(shards)*parallelism(b))
	var taken atomic.Int64
	run := func(inner *testing.PB) {
		var pb *PB
		i := int(taken.Add(1) - 1)
		if i < len(ready) {
			pb = &ready[i]
		} else {
			pb = new(PB)
		}
		pb.inner, pb.shard = inner, &shards[i%len(shards)]
		clear(pb.laps[:]) // a page fault would otherwise fall within a lap
		defer pb.file()
		body(pb)
	}

	b.StartTimer()
	b.RunParallel(run)
	b.StopTimer()

	all := &shards[0].laps
	for i := range shards[1:] {
		all.Merge(&shards[1+i].laps)
	}
	report(b, all, nil)
	b.StartTimer()
}

// parallelism returns what b.SetParallelism set, for which there is no method.
// Should the field go, the only harm is a few allocations while the timer runs.
func parallelism(b *testing.B) int {
	if field := reflect.ValueOf(b).Elem().FieldByName("parallelism"); field.CanInt() {
		return int(field.Int())
	}
	return 1
}

// A shard gathers the laps of some goroutines. There is one for each core, so
// its lock is seldom wanted twice, and thousands of goroutines take little memory.
type shard struct {
	sync.Mutex
	laps latency.Distribution
}

// A PB is a testing.PB that times each iteration.
type PB struct {
	inner   *testing.PB
	shard   *shard
	running bool
	start   time.Duration
	n       int
	laps    [256]time.Duration
}

// Next ends the lap under way, and starts another if there are iterations left.
func (pb *PB) Next() bool {
	if !timed {
		return pb.inner.Next()
	}
	now := latency.Now()
	if pb.running {
		pb.laps[pb.n] = now - pb.start
		pb.n++
		if pb.n == len(pb.laps) {
			pb.file()
			now = latency.Now()
		}
	}
	pb.start, pb.running = now, pb.inner.Next()
	return pb.running
}

func (pb *PB) file() {
	pb.shard.Lock()
	defer pb.shard.Unlock()
	for _, lap := range pb.laps[:pb.n] {
		pb.shard.laps.Record(lap)
	}
	pb.n = 0
}
