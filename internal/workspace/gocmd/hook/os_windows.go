//go:build ignore

package testing

import (
	"syscall"
	"time"
)

// tareKeepPrivate keeps a pipe from the programs that a benchmark starts.
func tareKeepPrivate(handle uintptr) { syscall.CloseOnExec(syscall.Handle(handle)) }

// tareProcessTime returns the CPU time of all threads. It allocates nothing.
func tareProcessTime() time.Duration {
	var creation, exit, kernel, user syscall.Filetime
	process, _ := syscall.GetCurrentProcess()
	syscall.GetProcessTimes(process, &creation, &exit, &kernel, &user)
	ticks := func(t syscall.Filetime) time.Duration {
		return time.Duration(t.HighDateTime)<<32 | time.Duration(t.LowDateTime)
	}
	return 100 * (ticks(kernel) + ticks(user))
}

// Peak memory is not measured on Windows.

func tareForgetPeak() {}

func tarePeakMemory() uint64 { return 0 }

func tareNoteInherited() {}

// tareHeld adds nothing, and so on Windows the sides are always kept apart.
func tareHeld(events []byte) []byte { return events }
