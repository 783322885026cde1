package perflock

import (
	"debug/buildinfo"
	"fmt"
	"path"
	"slices"

	"github.com/tare/tare/internal/sys/proc"
	"github.com/tare/tare/internal/sys/procfs"
)

// Above reports whether this process runs under perflock, which then holds the
// lock for it. perflock leaves no sign of that in the environment.
func Above() bool {
	return slices.ContainsFunc(proc.Ancestors(), func(p procfs.Process) bool {
		if p.Name == "perflock" {
			return true
		}
		// It may have been installed under another name.
		info, err := buildinfo.ReadFile(fmt.Sprintf("/proc/%d/exe", p.PID))
		return err == nil && path.Base(info.Path) == "perflock"
	})
}
