//go:build !darwin

package proc

import "github.com/tare/tare/internal/sys/procfs"

// Find returns the process with an id, if the system tells of it.
func Find(pid int) (procfs.Process, bool) { return procfs.Stat(procfs.Root(), pid) }
