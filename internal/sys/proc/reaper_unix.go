//go:build unix

package proc

import (
	"fmt"
	"io"
	"os"
	"strconv"
	"syscall"
	"time"

	"github.com/tare/tare/internal/sys/procfs"
	"github.com/tare/tare/internal/sys/reexec"
)

// Reaper is the mode that Start needs.
var Reaper = reexec.Mode{Name: "tare-reaper", Main: reap}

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
