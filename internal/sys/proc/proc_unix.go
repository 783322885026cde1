//go:build unix

package proc

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"sync"
	"syscall"
	"time"

	"github.com/tare/tare/internal/sys/procfs"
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

func signalGroup(leader int, signal syscall.Signal) {
	// To kill, 0 means our own group and -1 every process.
	if leader > 1 {
		_ = syscall.Kill(-leader, signal)
	}
}

// Detach puts the program that cmd will start beyond the signals of tare's group and terminal.
func Detach(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} }

func start(cmd *exec.Cmd) (kill func(), err error) {
	self, err := Self()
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

// Reaper is the mode that Start needs.
var Reaper = Mode{Name: "tare-reaper", Main: reap}

// reap takes the descriptor of a lifeline, a path and a command line. It runs that program,
// giving it every descriptor below the lifeline, and returns its status once it and its
// descendants are gone.
func reap(words []string) int {
	lifeline, _ := strconv.Atoi(words[0])
	path, args := words[1], words[2:]
	syscall.CloseOnExec(lifeline)
	files := make([]uintptr, lifeline)
	for fd := range files {
		files[fd] = uintptr(fd)
	}
	pid, err := spawn(path, args, files, true)
	if err != nil {
		fmt.Fprintf(os.Stderr, "cannot start %s: %v\n", path, err)
		return 127
	}
	for fd := 3; fd < lifeline; fd++ {
		syscall.Close(fd)
	}
	go func() {
		_, _ = io.Copy(io.Discard, os.NewFile(uintptr(lifeline), "lifeline"))
		_ = syscall.Kill(pid, syscall.SIGKILL)
	}()

	status := await(pid)
	_ = syscall.Kill(-pid, syscall.SIGKILL)
	killOrphans()

	if status.Signaled() {
		fmt.Fprintf(os.Stderr, "\nsignal: %v\n", status.Signal())
	}
	return shellStatus(status)
}

// await returns how a child ended, and collects any others that end before it.
func await(pid int) (status syscall.WaitStatus) {
	for {
		ended, err := syscall.Wait4(-1, &status, 0, nil)
		if ended == pid || err != nil && err != syscall.EINTR {
			return status
		}
	}
}

func shellStatus(status syscall.WaitStatus) int {
	if status.Signaled() {
		return 128 + int(status.Signal())
	}
	return status.ExitStatus()
}

// killOrphans kills this process's children until it has none: each death may
// hand it more. It gives up on those that it may not kill.
func killOrphans() {
	for deadline := time.Now().Add(5 * time.Second); time.Now().Before(deadline); {
		ended, err := syscall.Wait4(-1, nil, syscall.WNOHANG, nil)
		if err == syscall.ECHILD {
			return
		}
		if ended == 0 {
			signalChildren(syscall.SIGKILL)
			time.Sleep(time.Millisecond)
		}
	}
}

// spawn starts a program that dies with this process, which where it can becomes the
// parent of its orphaned descendants.
func spawn(path string, args []string, files []uintptr, ownGroup bool) (pid int, err error) {
	AdoptOrphans()
	child := &syscall.SysProcAttr{Setpgid: ownGroup}
	dieWithParent(child)
	return syscall.ForkExec(path, args, &syscall.ProcAttr{Env: os.Environ(), Files: files, Sys: child})
}

// signalChildren signals this process's children, on Linux.
func signalChildren(signal syscall.Signal) {
	for _, p := range procfs.All(procfs.Root()) {
		if p.Parent == os.Getpid() {
			_ = syscall.Kill(p.PID, signal)
		}
	}
}
