//go:build unix

package proc

import (
	"fmt"
	"io"
	"os"
	"strconv"
	"syscall"
	"time"
)

// reaperName, as the first argument, turns any program that links this package
// into a reaper. That happens at init so that it holds for test binaries too.
const reaperName = "tare-reaper"

func init() {
	if len(os.Args) >= 4 && os.Args[0] == reaperName {
		lifeline, _ := strconv.Atoi(os.Args[1])
		os.Exit(reap(lifeline, os.Args[2], os.Args[3:]))
	}
}

// reap runs a program, giving it every descriptor below lifeline, and returns
// its status once it and its descendants are gone.
func reap(lifeline int, path string, args []string) int {
	syscall.CloseOnExec(lifeline)
	files := make([]uintptr, lifeline)
	for fd := range files {
		files[fd] = uintptr(fd)
	}
	pid, err := syscall.ForkExec(path, args, &syscall.ProcAttr{Env: os.Environ(), Files: files, Sys: adopt()})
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
			for _, pid := range children() {
				_ = syscall.Kill(pid, syscall.SIGKILL)
			}
			time.Sleep(time.Millisecond)
		}
	}
}
