//go:build !linux

package host

import "time"

// Cores returns the cores to which this process may pin a thread, or nothing
// where threads cannot be pinned.
func Cores() []int { return nil }

// Preempt does nothing on this system.
func Preempt(core int) (stop func()) { return func() {} }

// Occupy does nothing on this system.
func Occupy(core int) (release func()) { return func() {} }

// Slices reports whether a thread can choose how long it runs at a time.
func Slices() bool { return false }

// Watch calls work. A thread's clocks cannot be read on this system.
func Watch(core int, work func()) (running, queued time.Duration) {
	work()
	return 0, 0
}
