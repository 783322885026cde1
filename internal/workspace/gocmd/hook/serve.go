//go:build ignore

// This file is laid over package testing in the binaries that tare builds. It
// lets tare decide, at each benchmark, whether to run it and for how many
// iterations, and it reads more clocks wherever the benchmark's timer moves.
// ../hook.go has the calls patched into benchmark.go.
//
// It must compile with Go 1.22 and later, and import only what testing already
// depends on. It leaves no goroutine running. Without TARE_HOOK in the
// environment it does nothing.

package testing

import (
	"fmt"
	tarecfg "internal/cfg"
	tarelog "internal/testlog"
	"os"
	"runtime"
	"strings"
	"sync"
	"time"
	"unsafe"
)

var tare struct {
	commands, events *os.File
	sent, sends      int // the bytes of events, and the writes that those took
	word             [8]byte
	current          *tareTimer
	kept             []unsafe.Pointer
	lastThorough     *B
	recorder         tareRecorder  // nil unless the binary was built to record
	counters         *tareCounters // nil unless they were asked for

	freezes     *os.File // tare's log of when it kept this process frozen
	freezesRead int64    // bytes
	freeze      struct { // the entry last read
		unixNano int64
		length   time.Duration
	}
}

// A tareRecorder writes a profile or a trace of the time when a timer runs.
type tareRecorder interface {
	Restart()
	Resume() (allocs, bytes uint64)
	Pause()
	Finish()
}

// tareClocks are the readings that result.Sample calls Running and Queued.
type tareClocks struct {
	thread, queued time.Duration
}

// A tareRequest is what result.Request asks of one run.
type tareRequest struct {
	n, core, setAt, nice int
	watch, collects      bool
	pauses, freezes      bool
	timesEdits           bool
	slice, fill          time.Duration
}

// A tareTimer follows the timer of one run, counting what testing does not.
type tareTimer struct {
	b    *B
	call *tareCall
	tareRequest
	thread            *tareThread    // nil unless the goroutine is locked to one
	footprint         *tareFootprint // nil unless the run is thorough
	recorder          tareRecorder   // nil unless the run is recorded
	clocks, start     tareClocks
	cpu, startCPU     time.Duration // of the whole process
	gcs, startGCs     uint32
	pause, startPause uint64
	starts, stops     int
	resets            int
	frozen            int // times, while it ran
	began             time.Time
	timed             time.Duration // b.duration when the timer last stopped
}

func init() {
	settings := tareFields(strings.Fields(os.Getenv("TARE_HOOK")))
	if settings.get("events") == 0 {
		return
	}
	// Programs that a benchmark starts, this binary among them, are not driven.
	os.Unsetenv("TARE_HOOK")
	inherited := func(key string) *os.File {
		fd := uintptr(settings.get(key))
		tareKeepPrivate(fd)
		return os.NewFile(fd, "tare "+key)
	}
	tare.commands = inherited("commands")
	tare.events = inherited("events")
	if settings.get("freezes") != 0 {
		tare.freezes = inherited("freezes")
		tareKeepAccessTime(tare.freezes)
	}
	tareNoteInherited()
	tare.counters = tareOpenCounters(settings)
	if !tarecfg.TareProbing {
		tarelog.SetLogger(&tareOpens)
	}
	seed := uint64(settings.get("seed"))
	if seed != 0 {
		tareShiftHeap(seed)
	}
}

// tareShiftHeap keeps a few objects of each small size, with and without pointers,
// so that later ones lie elsewhere in their cache lines and pages. Otherwise they
// would lie alike in every process of one side, and that luck would pass for a change.
func tareShiftHeap(seed uint64) {
	for words := 1; words <= 64; words += 1 + words/8 {
		seed = seed*6364136223846793005 + 1442695040888963407
		for i := seed >> 61; i > 0; i-- {
			tare.kept = append(tare.kept, unsafe.Pointer(&make([]uint64, words)[0]))
		}
		for i := seed >> 58 & 7; i > 0; i-- {
			tare.kept = append(tare.kept, unsafe.Pointer(&make([]*byte, words)[0]))
		}
	}
}

// tareTouchHeap faults in the pages of a small heap before a benchmark that
// collects needs them, as the first cycles of a long run would have.
var tareTouchHeap = sync.OnceFunc(func() {
	garbage := make([]byte, 6<<20)
	for i := 0; i < len(garbage); i += 4096 {
		garbage[i] = 1
	}
	runtime.KeepAlive(garbage)
})

func (b *B) tareTimer() *tareTimer {
	if t := tare.current; t != nil && t.b == b {
		return t
	}
	return nil
}

// tareStart runs after memStats is read and before the wall clock is.
func (b *B) tareStart() {
	t := b.tareTimer()
	if t == nil {
		return
	}
	t.starts++
	if t.starts == 1 && t.footprint != nil {
		t.footprint.begin()
	}
	if t.starts == t.setAt {
		tareAwaitStart()
	}
	if t.recorder != nil {
		allocs, bytes := t.recorder.Resume()
		b.startAllocs += allocs
		b.startBytes += bytes
	}
	t.startGCs, t.startPause = memStats.NumGC, memStats.PauseTotalNs
	if tare.counters != nil {
		tare.counters.start()
	}
	t.startCPU = tareProcessTime()
	if t.thread != nil {
		// Reading a CPU clock lets the kernel see that the thread's slice is over. The wait
		// that may follow is outside the timer, so it must be outside queued too.
		t.start.thread = t.thread.running()
		t.start.queued = t.thread.queued()
	}
}

// tareStop runs after the wall clock is read, and reads memStats.
func (b *B) tareStop() {
	t := b.tareTimer()
	if t == nil {
		runtime.ReadMemStats(&memStats)
		return
	}
	if t.thread != nil {
		t.clocks.queued += t.thread.queued() - t.start.queued
		t.clocks.thread += t.thread.running() - t.start.thread
	}
	t.cpu += tareProcessTime() - t.startCPU
	if tare.counters != nil {
		tare.counters.stop(t)
	}
	if t.freezes {
		frozen, times := tareFrozenWithin(b.tareStarted(), b.duration-t.timed)
		b.duration -= frozen
		t.timed, t.frozen = b.duration, t.frozen+times
	}
	runtime.ReadMemStats(&memStats)
	t.gcs += memStats.NumGC - t.startGCs
	t.pause += memStats.PauseTotalNs - t.startPause
	t.stops++
	if t.recorder != nil {
		t.recorder.Pause()
	}
}

// tareReset runs within ResetTimer, after a running timer has started again.
func (b *B) tareReset() {
	t := b.tareTimer()
	if t == nil {
		return
	}
	t.clocks, t.cpu, t.gcs, t.pause, t.stops, t.timed, t.frozen = tareClocks{}, 0, 0, 0, 0, 0, 0
	if tare.counters != nil {
		tare.counters.reset()
	}
	tareProbe.edited.Store(0)
	// A restart is slow, and a faulty benchmark may reset in its loop.
	t.resets++
	if t.recorder != nil && t.resets <= 16 {
		t.recorder.Pause()
		t.recorder.Restart()
		if b.timerOn {
			b.timerOn = false
			b.StartTimer()
		}
	}
}

// tareSpawn starts one of RunParallel's workers. If that is the only one, and the benchmark's
// thread is watched, it runs there: the benchmark is then one busy thread like any other.
func (b *B) tareSpawn(workers int, work func()) {
	if t := b.tareTimer(); t != nil && t.thread != nil && workers == 1 {
		work()
		return
	}
	go work()
}

// tareServe runs b as often as tare asks. It reports false when tare is not
// listening, or b belongs to a call of Benchmark.
func (b *B) tareServe() bool {
	if _, nested := b.w.(discard); nested || tare.events == nil {
		return false
	}
	tareSendUses()
	tareSendStretch(time.Time{})
	tareSend(fmt.Appendf(nil, "at name=%q pid=%d\n", b.name, os.Getpid()))
	call := new(tareCall)
	for {
		t, procs := b.tareAwaitRun()
		if t == nil {
			break
		}
		if !call.paused {
			call = &tareCall{resume: make(chan *tareTimer)}
		}
		t.call = call
		b.tareRun(t)
		if t.fill > 0 && !call.loops {
			t = b.tareFill(t)
		}
		tareSendUses()
		tareSendStretch(t.began)
		b.tareReport(t, procs)
	}
	if call.paused {
		call.resume <- nil
		b.tareAwaitCall(call)
	}
	return true
}

// tareRun calls b's function, or resumes the call that is paused, and waits until
// that returns or pauses.
func (b *B) tareRun(t *tareTimer) {
	outer := tare.current
	tare.current = t
	defer func() { tare.current = outer }()
	b.benchTime = durationOrCountFlag{n: t.n}
	if t.fill > 0 {
		b.benchTime = durationOrCountFlag{d: t.fill} // which only b.Loop heeds
	}
	b.output = b.output[:0]
	if t.call.paused {
		t.call.resume <- t
	} else {
		go b.tareCall(t)
	}
	b.tareAwaitCall(t.call)
}

func (b *B) tareCall(t *tareTimer) {
	call := t.call
	// Deferred, because Fatal and Skip end the goroutine.
	defer func() { b.signal <- true }()
	defer func() { call.timer.thread.unlock() }()
	t.begin()
	if t.footprint != nil {
		b.tareRunThoroughly(call)
	} else {
		b.runN(t.n)
	}
	call.returned = true
}

// begin runs on the benchmark's goroutine, at the start of a run.
func (t *tareTimer) begin() {
	t.call.timer, t.began = t, time.Now()
	if t.collects {
		tareTouchHeap()
	}
	if t.watch {
		t.thread = tareLockThread(t.tareRequest)
	}
}

func (b *B) tareAwaitCall(call *tareCall) {
	<-b.signal
	if !call.returned && !call.paused && !b.finished {
		// A panic ended the goroutine, and is about to end the process. Going on
		// would put the blame on the next benchmark.
		time.Sleep(10 * time.Second)
		b.Error("the benchmark called runtime.Goexit")
	}
}

// tareFill follows a run of one iteration that was quick with another that lasts
// about t.fill, and returns the timer of the last.
func (b *B) tareFill(t *tareTimer) *tareTimer {
	// Neither go test's second count nor a slow set-up is exceeded or repeated.
	const mostIterations, slowCall = 100, 20 * time.Millisecond
	n := min(int(t.fill/max(b.duration, 1)), mostIterations)
	if n < 2 || b.failed || b.finished || b.hasSub.Load() || time.Since(t.began) > slowCall {
		return t
	}
	again := &tareTimer{b: b, call: new(tareCall), tareRequest: tareRequest{n: n}}
	b.tareRun(again)
	return again
}
