//go:build ignore

// This file is laid over a package of constants that nothing else in a test binary imports. Of the
// packages that are ready to be initialised, Go takes the first by import path. This one needs less
// than os does, and so hears of every file that any package opens as it is initialised.

package cfg

import (
	"internal/testlog"
	"runtime"
	"sync"
	"syscall"
)

// TareProbing says that tare wants to hear of all files, whatever that costs.
var TareProbing bool

var tareLog tareTouchLog

type tareTouchLog struct {
	mu      sync.Mutex
	touches []string // each a kind, a space and a name
	seen    map[string]bool
}

func init() {
	_, TareProbing = syscall.Getenv("TARE_PROBE")
	if TareProbing {
		syscall.Unsetenv("TARE_PROBE")
		testlog.SetLogger(&tareLog)
	}
}

// TareTouches returns what package os has used since the last call.
func TareTouches() []string {
	tareLog.mu.Lock()
	defer tareLog.mu.Unlock()
	touches := tareLog.touches
	tareLog.touches, tareLog.seen = nil, nil
	return touches
}

func (*tareTouchLog) Getenv(string) {}

func (l *tareTouchLog) Stat(name string) { l.add("stat", name) }

func (l *tareTouchLog) Chdir(dir string) { l.add("chdir", dir) }

func (l *tareTouchLog) Open(name string) {
	kind := "open"
	var callers [2]uintptr
	frames := runtime.CallersFrames(callers[:runtime.Callers(2, callers[:])])
	for more := true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		if frame.Function == "os.StartProcess" {
			kind = "start"
		}
	}
	l.add(kind, name)
}

func (l *tareTouchLog) add(kind, name string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	// A relative name means something new in another folder.
	if l.seen == nil || kind == "chdir" {
		l.seen = make(map[string]bool)
	}
	if touch := kind + " " + name; !l.seen[touch] {
		l.seen[touch] = true
		l.touches = append(l.touches, touch)
	}
}
