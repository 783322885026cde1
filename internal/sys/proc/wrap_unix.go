//go:build unix

package proc

import (
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"time"
)

// Keeper is to a wrapped program what a reaper is to others, but it stays in
// tare's process group. Each byte on its lifeline is a signal to pass on.
var Keeper = Mode{Name: "tare-keeper", Main: keep}

func endingSignals() []os.Signal {
	return []os.Signal{
		syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGUSR1, syscall.SIGUSR2, syscall.SIGPIPE,
	}
}

// Run runs cmd, which it modifies, passing signals on to it. It returns the
// exit status as a shell shows it. If tare is killed, so is the program and, on
// Linux, all that it started. What a program leaves running otherwise is left.
func (w *Wrapper) Run(cmd *exec.Cmd) (int, error) {
	self, err := Self()
	if err != nil {
		return 0, err
	}
	pipe, lifeline, err := os.Pipe()
	if err != nil {
		return 0, err
	}
	defer lifeline.Close()
	// ExtraFiles would put it at 3, where the user may have a file of their own.
	theirs, err := syscall.Dup(int(pipe.Fd()))
	pipe.Close()
	if err != nil {
		return 0, err
	}
	cmd.Args = append(Keeper.Args(strconv.Itoa(theirs), cmd.Path), cmd.Args...)
	cmd.Path = self
	err = cmd.Start()
	syscall.Close(theirs)
	if err != nil {
		return 0, err
	}
	done := make(chan error)
	go func() { done <- cmd.Wait() }()
	for {
		select {
		case s := <-w.signals:
			if s != syscall.SIGPIPE { // which is about tare's own output
				_, _ = lifeline.Write([]byte{byte(s.(syscall.Signal))})
			}
		case err := <-done:
			if cmd.ProcessState == nil {
				return 0, err
			}
			return shellStatus(cmd.ProcessState.Sys().(syscall.WaitStatus)), nil
		}
	}
}

// keep takes the same words as reap.
func keep(words []string) int {
	lifeline, _ := strconv.Atoi(words[0])
	path, args := words[1], words[2:]
	syscall.CloseOnExec(lifeline)
	own := make(chan os.Signal, 16)
	catch(own)
	pid, err := spawn(path, args, []uintptr{0, 1, 2}, false)
	if err != nil {
		fmt.Fprintf(os.Stderr, "tare: cannot start %s: %v\n", path, err)
		return 2
	}
	ended, passed := make(chan syscall.WaitStatus, 1), make(chan syscall.Signal)
	go func() { ended <- await(pid) }()
	go func() {
		defer close(passed)
		pipe := os.NewFile(uintptr(lifeline), "lifeline")
		for b := make([]byte, 1); ; passed <- syscall.Signal(b[0]) {
			if _, err := pipe.Read(b); err != nil {
				return
			}
		}
	}()

	var last syscall.Signal
	for {
		select {
		case s, alive := <-passed:
			if !alive {
				_ = syscall.Kill(pid, syscall.SIGKILL)
				killOrphans()
				return 128 + int(syscall.SIGKILL)
			}
			if !typed(s, own) {
				last = s
				_ = syscall.Kill(pid, s)
			}
		case status := <-ended:
			// A shell dies of a signal without passing it on.
			if status.Signaled() && status.Signal() == last {
				signalChildren(last)
			}
			return shellStatus(status)
		}
	}
}

// typed reports whether s, which tare received, came from the keyboard or in
// some other way to the whole process group. Then the keeper has it too, and so
// has the program, to which a second may mean "stop at once".
func typed(s syscall.Signal, own <-chan os.Signal) bool {
	if s != syscall.SIGINT && s != syscall.SIGQUIT {
		return false
	}
	for limit := time.After(200 * time.Millisecond); ; {
		select {
		case got := <-own:
			if got == s {
				return true
			}
		case <-limit:
			return false
		}
	}
}
