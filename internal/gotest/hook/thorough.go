//go:build ignore

package testing

import (
	"runtime"
	"runtime/debug"
	"time"
)

// A tareFootprint is what a run cost the whole process, and what it left behind.
type tareFootprint struct {
	cpu, startCPU time.Duration
	peak          uint64
	goroutines    int
	aftermath     time.Duration
}

// tareRunThoroughly is runN, and completes t's footprint and any recording.
func (b *B) tareRunThoroughly(t *tareTimer) {
	f := t.footprint
	if tare.lastThorough != b {
		// The memory that earlier benchmarks took is not this one's.
		tare.lastThorough = b
		debug.FreeOSMemory()
		tareForgetPeak()
	}
	before := runtime.NumGoroutine()
	b.runN(t.n)
	f.peak = tarePeakMemory()
	if t.recorder != nil {
		t.recorder.Finish()
	} else if runtime.NumGoroutine() > before {
		// Some may only be on their way out.
		start := tareProcessTime()
		time.Sleep(20 * time.Millisecond)
		f.aftermath = tareProcessTime() - start
		f.goroutines = max(runtime.NumGoroutine()-before, 0)
	}
}
