//go:build ignore

package testing

import (
	"fmt"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
)

// The hook tells tare what this process uses that another could use too: files, ports
// and other programs. From that, subject/benchmark decides whether the sides can live together.

// tareOpens hears of each file that package os opens, and each program that it starts.
// That may be while a timer runs, so it allocates nothing, and it passes over a name
// that it has seen a few times. It holds no pointers for the collector to scan.
var tareOpens tareOpenLog

type tareOpenLog struct {
	sightings [1 << 13]atomic.Uint32 // by the hash of a name
	chdirs    atomic.Uint32          // a relative name means something new after each

	mu      sync.Mutex
	entries [1 << 12]tareOpen
	count   int
	names   [1 << 18]byte
	size    int
}

type tareOpen struct {
	callers [4]uintptr // none for a change of folder
	end     int        // of its name
}

// tareSightings allows for a file that is looked for and read before it is written.
const tareSightings = 4

func (*tareOpenLog) Getenv(string) {}

func (*tareOpenLog) Stat(string) {}

func (l *tareOpenLog) Chdir(dir string) {
	l.chdirs.Add(1)
	l.add(dir, tareOpen{})
}

func (l *tareOpenLog) Open(name string) {
	hash := l.chdirs.Load()
	for i := 0; i < len(name); i++ {
		hash = hash*31 + uint32(name[i])
	}
	sightings := &l.sightings[hash%uint32(len(l.sightings))]
	if sightings.Load() >= tareSightings {
		return
	}
	sightings.Add(1)
	var open tareOpen
	runtime.Callers(3, open.callers[:])
	l.add(name, open)
}

func (l *tareOpenLog) add(name string, open tareOpen) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.count == len(l.entries) || l.size+len(name) > len(l.names) {
		return
	}
	l.size += copy(l.names[l.size:], name)
	open.end = l.size
	l.entries[l.count] = open
	l.count++
}

// drain appends an event for each entry, and forgets the entries.
func (l *tareOpenLog) drain(events []byte) []byte {
	l.mu.Lock()
	defer l.mu.Unlock()
	start := 0
	for _, open := range l.entries[:l.count] {
		if kind := open.kind(); kind != "" {
			events = tareUse(events, kind, string(l.names[start:open.end]))
		}
		start = open.end
	}
	l.count, l.size = 0, 0
	return events
}

// kind says why a file was opened, or nothing if that cannot concern another process.
// Package os does not tell the flags, so its functions on the stack must.
func (o tareOpen) kind() string {
	if o.callers[0] == 0 {
		return "folder"
	}
	frames := runtime.CallersFrames(o.callers[:])
	for {
		frame, more := frames.Next()
		function, inOS := strings.CutPrefix(frame.Function, "os.")
		switch {
		case !inOS:
			return "write"
		case function == "StartProcess":
			return "program"
		case function == "CreateTemp":
			return "temporary"
		case function == "removeAll" || function == "Chdir":
			return ""
		case function == "Open" || function == "openDir" || function == "ReadFile" || function == "OpenRoot" ||
			function == "(*Root).Open" || function == "(*Root).ReadFile":
			return "read"
		case !more:
			return "write"
		}
	}
}

func tareUse(events []byte, kind, name string) []byte {
	return fmt.Appendf(events, "uses kind=%q name=%q\n", kind, name)
}

// tareSendUses reports what was opened since the last time, and what is open now.
func tareSendUses() {
	if events := tareHeld(tareOpens.drain(nil)); len(events) > 0 {
		tareSend(events)
	}
}
