//go:build ignore

package testing

import (
	"runtime"
	"runtime/debug"
	"time"
)

// A tareFootprint is what a run cost the whole process, and what it left behind.
type tareFootprint struct {
	peak       uint64
	goroutines int
	aftermath  time.Duration
	earlier    int // goroutines that were there before the run
}

// begin runs when the timer first starts. That follows runN's collection, during which the goroutines
// that served the run before have ended. Counted any sooner, each of those could hide one that this run leaves.
func (f *tareFootprint) begin() {
	f.earlier = runtime.NumGoroutine()
}

// tareRunThoroughly is runN, and completes the footprint and any recording of the
// call's last run.
func (b *B) tareRunThoroughly(call *tareCall) {
	if tare.lastThorough != b {
		// The memory that earlier benchmarks took is not this one's.
		tare.lastThorough = b
		debug.FreeOSMemory()
		tareForgetPeak()
	}
	first := call.timer.footprint // a call that pauses has one for each run, and only this one precedes its set-up
	b.runN(call.timer.n)
	t := call.timer
	f := t.footprint
	if t.pauses && call.loops {
		return // that run has been reported
	}
	f.peak = tarePeakMemory()
	if t.recorder != nil {
		t.recorder.Finish()
	} else if runtime.NumGoroutine() > first.earlier {
		// Some may only be on their way out.
		start := tareProcessTime()
		time.Sleep(20 * time.Millisecond)
		f.aftermath = tareProcessTime() - start
		f.goroutines = max(runtime.NumGoroutine()-first.earlier, 0)
	}
}
