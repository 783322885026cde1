//go:build ignore

// This file is laid over package testing in the binaries that tare builds. It
// lets tare decide, at each benchmark, whether to run it and for how many
// iterations, and it reads more clocks wherever the benchmark's timer moves.
// ../hook.go describes the protocol and the calls patched into benchmark.go.
//
// It must compile with Go 1.22 and later, and import only what testing already
// depends on. It leaves no goroutine running. Without TARE_HOOK in the
// environment it does nothing.

package testing

import (
	"fmt"
	"os"
	"runtime"
	"time"
	"unsafe"
)

var tare struct {
	commands, events *os.File
	sent             int // bytes of events
	word             [8]byte
	current          *tareTimer
	kept             []unsafe.Pointer
	lastThorough     *B
	recorder         tareRecorder // nil unless the binary was built to record
}

// A tareRecorder writes a profile or a trace of the time when a timer runs.
type tareRecorder interface {
	Restart()
	Resume() (allocs, bytes uint64)
	Pause()
	Finish()
}

// tareClocks are the readings that result.Sample calls Running and Queued, and
// the CPU time of the whole process.
type tareClocks struct {
	thread, queued, process time.Duration
}

// A tareRequest is what result.Request asks of one run.
type tareRequest struct {
	n, core, setAt, nice int
	watch, collects      bool
	pauses               bool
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
	gcs, startGCs     uint32
	pause, startPause uint64
	starts, stops     int
	resets            int
	began             time.Time
}

func init() {
	var commands, events uintptr
	var seed uint64
	if n, _ := fmt.Sscan(os.Getenv("TARE_HOOK"), &commands, &events, &seed); n != 3 {
		return
	}
	// Programs that a benchmark starts, this binary among them, are not driven.
	os.Unsetenv("TARE_HOOK")
	tareKeepPrivate(commands)
	tareKeepPrivate(events)
	tare.commands = os.NewFile(commands, "tare commands")
	tare.events = os.NewFile(events, "tare events")
	tareWatchUses()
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
	if t.starts == t.setAt {
		tareAwaitStart()
	}
	if t.recorder != nil {
		allocs, bytes := t.recorder.Resume()
		b.startAllocs += allocs
		b.startBytes += bytes
	}
	t.startGCs, t.startPause = memStats.NumGC, memStats.PauseTotalNs
	if t.footprint != nil {
		t.footprint.startCPU = tareProcessTime()
	}
	if t.thread != nil {
		t.start = t.thread.clocks()
	}
}

func tareSend(event []byte) {
	tare.sent += len(event)
	tare.events.Write(event)
}

var tareSet = []byte("set\n")

// tareAwaitStart lets the sides of a round start together, however long each took
// to collect its garbage and to set up. It allocates nothing.
func tareAwaitStart() {
	tareSend(tareSet)
	if _, err := tare.commands.Read(tare.word[:]); err != nil {
		os.Exit(2)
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
		now := t.thread.clocks()
		t.clocks.thread += now.thread - t.start.thread
		t.clocks.queued += now.queued - t.start.queued
		t.clocks.process += now.process - t.start.process
	}
	if t.footprint != nil {
		t.footprint.cpu += tareProcessTime() - t.footprint.startCPU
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
	t.clocks, t.gcs, t.pause, t.stops = tareClocks{}, 0, 0, 0
	if t.footprint != nil {
		t.footprint.cpu = 0
	}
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

// tareServe runs b as often as tare asks. It reports false when tare is not
// listening, or b belongs to a call of Benchmark.
func (b *B) tareServe() bool {
	if _, nested := b.w.(discard); nested || tare.events == nil {
		return false
	}
	tareSendUses()
	tareSend(fmt.Appendf(nil, "at %q %d\n", b.name, os.Getpid()))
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
		b.tareReport(t, procs)
	}
	if call.paused {
		call.resume <- nil
		b.tareAwaitCall(call)
	}
	return true
}

// tareAwaitRun reads a command, and makes ready for it. It returns nil if that is to leave.
func (b *B) tareAwaitRun() (t *tareTimer, procs int) {
	// Only one command is ever under way, so one read gets all of it.
	var command [256]byte
	size, err := tare.commands.Read(command[:])
	if err != nil {
		os.Exit(2)
	}
	t = &tareTimer{b: b}
	var thorough, record bool
	var pace time.Duration
	_, err = fmt.Sscanf(string(command[:size]), "run %d %d %t %d %d %d %t %t %t %d %d %t %d",
		&t.n, &procs, &t.watch, &t.core, &t.slice, &pace, &thorough, &record, &t.collects, &t.setAt, &t.nice, &t.pauses, &t.fill)
	if err != nil {
		return nil, 0
	}
	if procs == 0 {
		procs = cpuList[0]
	}
	runtime.GOMAXPROCS(procs)
	if pace > 0 {
		// RunParallel sizes its batches by the previous run. After a
		// short one they would be tiny, and handing them out would be
		// most of what was measured.
		b.previousN, b.previousDuration = t.n, pace
	}
	if thorough {
		t.footprint = new(tareFootprint)
	}
	if record {
		t.recorder = tare.recorder
	}
	return t, procs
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

func (b *B) tareReport(t *tareTimer, procs int) {
	state := "runs"
	switch {
	case b.failed:
		state = "failed"
	case b.skipped || b.finished:
		state = "skipped"
	case b.hasSub.Load():
		state = "parent"
	}
	event := fmt.Sprintf("ran %q %s %q %d %d %d %d %d %d %d %d %d %d %d %d", b.name, state, b.output,
		t.call.iterations(b), procs, b.duration, t.clocks.thread, t.clocks.queued, t.clocks.process,
		b.bytes, b.netBytes, b.netAllocs, t.gcs, memStats.NextGC, t.stops)
	var f tareFootprint
	if t.footprint != nil {
		f = *t.footprint
	}
	event += fmt.Sprintf(" %d %d %d %d %d %d %d %t", t.pause, f.cpu, f.peak, f.goroutines, f.aftermath, t.starts, t.thread.resident(), t.thread.wrote())
	event += fmt.Sprintf(" %t %t %t %d %d", t.call.loops, t.call.reports(b), t.call.paused, t.call.earlierN, t.call.earlierTime)
	for unit, value := range b.extra {
		event += fmt.Sprintf(" %q %g", unit, value)
	}
	tareSend([]byte(event + "\n"))
}
