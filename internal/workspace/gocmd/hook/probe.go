//go:build ignore

package testing

import (
	"fmt"
	tarecfg "internal/cfg"
	"sync"
	"sync/atomic"
	"time"
)

// A binary that is built with counters calls the exported functions here, which no other does.
// They read what other goroutines write, where a stale value costs only a second call or a little time.

// tarePassed says which counters were passed in this stretch; ../hook.go has the same limit. It
// stands apart from any pointer, or it would count toward the collector's goal in every binary.
var tarePassed [1 << 20]bool

var tareProbe struct {
	mu       sync.Mutex
	counters []int
	latest   time.Time // when the last of those was first passed

	// The calls of edited functions that are under way, since when there has been one, and their time so far.
	depth, since, edited atomic.Int64
}

// TareCount notes that a place in the source was passed.
//
//go:norace
func TareCount(counter int) {
	if !tarePassed[counter] {
		tarePass(counter)
	}
}

//go:norace
func tarePass(counter int) {
	tareProbe.mu.Lock()
	defer tareProbe.mu.Unlock()
	tarePassed[counter] = true
	tareProbe.counters = append(tareProbe.counters, counter)
	tareProbe.latest = time.Now()
}

// TareEnter begins the call of an edited function, and reports whether that is timed.
//
//go:norace
func TareEnter() bool {
	if t := tare.current; t == nil || !t.timesEdits || !t.b.timerOn {
		return false
	}
	if tareProbe.depth.Add(1) == 1 {
		tareProbe.since.Store(time.Now().UnixNano())
	}
	return true
}

// TareLeave ends what TareEnter began.
func TareLeave(timed bool) {
	if timed && tareProbe.depth.Add(-1) == 0 {
		tareProbe.edited.Add(time.Now().UnixNano() - tareProbe.since.Load())
	}
}

// tareSendStretch reports what was counted and opened since the last time, which was in a run
// that began at the given moment, or else in none.
//
//go:norace
func tareSendStretch(began time.Time) {
	if !tarecfg.TareProbing {
		return
	}
	tareProbe.mu.Lock()
	defer tareProbe.mu.Unlock()
	event := fmt.Appendf(nil, "saw latest=%d edited=%d", tareProbe.latest.Sub(began), tareProbe.edited.Swap(0))
	for _, counter := range tareProbe.counters {
		event = fmt.Appendf(event, " counter=%d", counter)
		tarePassed[counter] = false
	}
	tareProbe.counters = nil
	for _, touch := range tarecfg.TareTouches() {
		event = fmt.Appendf(event, " touch=%q", touch)
	}
	tareSend(append(event, '\n'))
}
