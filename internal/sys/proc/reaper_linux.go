package proc

import (
	"os"
	"syscall"
)

// executable names this program, even if its file has since been replaced.
func executable() (string, error) { return "/proc/self/exe", nil }

// adopt makes this process the parent of its orphaned descendants, and returns
// the attributes for its child.
func adopt() *syscall.SysProcAttr {
	AdoptOrphans()
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}

// children returns the ids of this process's children.
func children() []int {
	var pids []int
	for _, p := range All(os.DirFS("/")) {
		if p.Parent == os.Getpid() {
			pids = append(pids, p.PID)
		}
	}
	return pids
}
