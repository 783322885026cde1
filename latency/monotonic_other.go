//go:build !windows

package latency

import "time"

// monotonic is the system's clock, in nanoseconds.
type monotonic struct{ start time.Time }

func newMonotonic() (m monotonic, nanosPerTick float64) { return monotonic{time.Now()}, 1 }

func (m *monotonic) read() int64 { return int64(time.Since(m.start)) }
