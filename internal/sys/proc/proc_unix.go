//go:build unix

package proc

import (
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"sync"
	"syscall"

	"github.com/tare/tare/internal/sys/reexec"
)

// Inherit passes file to the program that cmd will start, and returns the
// descriptor or handle by which that program knows it.
func Inherit(cmd *exec.Cmd, file *os.File) (uintptr, error) {
	cmd.ExtraFiles = append(cmd.ExtraFiles, file)
	return uintptr(2 + len(cmd.ExtraFiles)), nil
}

// CanFreeze says that Freeze has an effect.
const CanFreeze = true

// Freeze stops the program with the given id, as started by Start, and the
// children in its process group. Where that cannot be done it does nothing.
func Freeze(pid int) { signalGroup(pid, syscall.SIGSTOP) }

// Thaw undoes Freeze.
func Thaw(pid int) { signalGroup(pid, syscall.SIGCONT) }

func freezeOne(pid int) { _ = syscall.Kill(pid, syscall.SIGSTOP) }
func thawOne(pid int)   { _ = syscall.Kill(pid, syscall.SIGCONT) }

func signalGroup(leader int, signal syscall.Signal) {
	// To kill, 0 means our own group and -1 every process.
	if leader > 1 {
		_ = syscall.Kill(-leader, signal)
	}
}

func start(cmd *exec.Cmd) (kill func(), err error) {
	self, err := reexec.Self()
	if err != nil {
		return nil, err
	}
	theirs, lifeline, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	cmd.ExtraFiles = append(cmd.ExtraFiles, theirs)
	cmd.Args = append(Reaper.Args(strconv.Itoa(2+len(cmd.ExtraFiles)), cmd.Path), cmd.Args...)
	cmd.Path = self
	// In a group of its own, the reaper survives a signal to tare's group.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		lifeline.Close()
		return nil, err
	}
	return sync.OnceFunc(func() { lifeline.Close() }), nil
}

// PeakMemory returns the most resident memory, in bytes, that a process or one
// of the children that it waited for had. It returns 0 where that is unknown.
func PeakMemory(state *os.ProcessState) uint64 {
	usage, ok := state.SysUsage().(*syscall.Rusage)
	switch {
	case !ok:
		return 0
	case runtime.GOOS == "darwin":
		return uint64(usage.Maxrss)
	}
	return uint64(usage.Maxrss) << 10
}

// ReadDisk reports whether a process, or one of the children that it waited for, had to read from a disk.
func ReadDisk(state *os.ProcessState) bool {
	usage, ok := state.SysUsage().(*syscall.Rusage)
	return ok && usage.Inblock > 0
}
