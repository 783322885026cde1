//go:build !darwin

package proc

import "os"

// Find returns the process with an id, if the system tells of it.
func Find(pid int) (Process, bool) { return readStat(os.DirFS("/"), pid) }
