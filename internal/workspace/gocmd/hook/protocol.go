//go:build ignore

package testing

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"
	"unsafe"
)

// The hook's side of the protocol that subject/benchmark/protocol.go describes.

// tareFields are words of the form key=value.
type tareFields []string

// get returns a number, which is zero for a key that is missing.
func (f tareFields) get(key string) int64 {
	for _, word := range f {
		name, value, _ := strings.Cut(word, "=")
		if name == key {
			number, _ := strconv.ParseInt(value, 10, 64)
			return number
		}
	}
	return 0
}

// has reports whether a flag is set.
func (f tareFields) has(key string) bool { return slices.Contains(f, key+"=true") }

// tareAwaitRun reads a command, and makes ready for it. It returns nil if that is to leave.
func (b *B) tareAwaitRun() (t *tareTimer, procs int) {
	// Only one command is ever under way, so one read gets all of it.
	var line [512]byte
	size, err := tare.commands.Read(line[:])
	if err != nil {
		os.Exit(2)
	}
	command := tareFields(strings.Fields(string(line[:size])))
	if len(command) == 0 || command[0] != "run" {
		return nil, 0
	}
	t = &tareTimer{b: b, tareRequest: tareRequest{
		n:          int(command.get("n")),
		core:       int(command.get("core")),
		setAt:      int(command.get("set-at")),
		nice:       int(command.get("nice")),
		watch:      command.has("watch"),
		collects:   command.has("collects"),
		pauses:     command.has("pause-loop"),
		freezes:    command.has("freezes"),
		timesEdits: command.has("time-edits"),
		slice:      time.Duration(command.get("slice")),
		fill:       time.Duration(command.get("fill")),
	}}
	procs = int(command.get("procs"))
	if procs == 0 {
		procs = cpuList[0]
	}
	runtime.GOMAXPROCS(procs)
	expect := time.Duration(command.get("expect"))
	if expect > 0 {
		// RunParallel sizes its batches by the previous run. After a
		// short one they would be tiny, and handing them out would be
		// most of what was measured.
		b.previousN, b.previousDuration = t.n, expect
	}
	if command.has("thorough") {
		t.footprint = new(tareFootprint)
	}
	if command.has("record") {
		t.recorder = tare.recorder
	}
	return t, procs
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
	event := append(make([]byte, 0, 512), "ran"...)
	add := func(format string, value any) { event = fmt.Appendf(append(event, ' '), format, value) }
	add("name=%q", b.name)
	add("state=%q", state)
	add("log=%q", b.output)
	add("n=%d", t.call.iterations(b))
	add("procs=%d", procs)
	add("wall=%d", b.duration)
	add("running=%d", t.clocks.thread)
	add("queued=%d", t.clocks.queued)
	add("cpu=%d", t.cpu)
	add("processed=%d", b.bytes)
	add("allocated=%d", b.netBytes)
	add("allocs=%d", b.netAllocs)
	add("collections=%d", t.gcs)
	add("gc-pause=%d", t.pause)
	add("heap-goal=%d", memStats.NextGC)
	add("timer-starts=%d", t.starts)
	add("timer-stops=%d", t.stops)
	add("resident=%d", t.thread.resident())
	add("wrote=%t", t.thread.wrote())
	add("loop-used=%t", t.call.loops)
	add("loop-reports=%t", t.call.reports(b))
	add("loop-paused=%t", t.call.paused)
	add("earlier-n=%d", t.call.earlierN)
	add("earlier-time=%d", t.call.earlierTime)
	if f := t.footprint; f != nil {
		add("peak=%d", f.peak)
		add("goroutines=%d", f.goroutines)
		add("aftermath=%d", f.aftermath)
	}
	if tare.counters != nil {
		add("freezes=%d", t.frozen)
		tare.counters.report(add)
	}
	for unit, value := range b.extra {
		add("metric=%q", fmt.Sprintf("%g %s", value, unit))
	}
	tareSend(append(event, '\n'))
}

func tareSend(event []byte) {
	tare.sent += len(event)
	tare.sends++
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

// tareFrozenWithin returns for how much of an interval that has just ended the process was
// frozen, and how many times. Each freeze is in the log before it ends. It allocates nothing.
func tareFrozenWithin(start time.Time, length time.Duration) (frozen time.Duration, times int) {
	entry := (*[16]byte)(unsafe.Pointer(&tare.freeze))
	for {
		if _, err := tare.freezes.ReadAt(entry[:], tare.freezesRead); err != nil {
			return frozen, times
		}
		tare.freezesRead += int64(len(entry))
		from := time.Duration(tare.freeze.unixNano - start.UnixNano())
		overlap := min(from+tare.freeze.length, length) - max(from, 0)
		if overlap > 0 {
			frozen, times = frozen+overlap, times+1
		}
	}
}
