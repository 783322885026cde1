//go:build !linux

package host

// Cores returns the cores to which this process may pin a thread, or nothing
// where threads cannot be pinned.
func Cores() []int { return nil }

// Stir does nothing on this system.
func Stir(core int) (stop func()) { return func() {} }
