package proc

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
)

func TestStatusAndOutput(t *testing.T) {
	for script, want := range map[string]int{"echo hi; exit 3": 3, "echo hi; kill -9 $$": 137} {
		var out strings.Builder
		cmd := exec.Command("sh", "-c", script)
		cmd.Stdout = &out
		exit, ok := errors.AsType[*exec.ExitError](Run(t.Context(), cmd))
		if !ok || exit.ExitCode() != want || out.String() != "hi\n" {
			t.Errorf("%s: %v, output %q", script, exit, &out)
		}
	}
}

// TestMain lets the test binary stand in for a daemon, which leaves its parent's
// session, and for the program that starts one.
func TestMain(m *testing.M) {
	Dispatch(Reaper)
	if os.Getenv("PROC_TEST_DAEMON") == "" {
		os.Exit(m.Run())
	}
	daemon := exec.Command("sleep", "60")
	daemon.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	daemon.Start()
	fmt.Println(daemon.Process.Pid)
	if os.Getenv("PROC_TEST_DAEMON") == "wait" {
		daemon.Wait()
	}
}

func TestNoDescendantSurvives(t *testing.T) {
	for _, mode := range []string{"exit", "wait"} {
		ctx, cancel := context.WithCancel(t.Context())
		r, w, _ := os.Pipe()
		defer r.Close()
		defer w.Close()
		cmd := exec.Command(os.Args[0])
		cmd.Env, cmd.Stdout = append(os.Environ(), "PROC_TEST_DAEMON="+mode), w
		pids := make(chan int, 1)
		go func() {
			var pid int
			fmt.Fscan(bufio.NewReader(r), &pid)
			pids <- pid
			if mode == "wait" {
				cancel()
			}
		}()
		err := Run(ctx, cmd)
		cancel()
		if (mode == "wait") != errors.Is(err, context.Canceled) {
			t.Errorf("%s: Run = %v", mode, err)
		}
		if pid := <-pids; pid < 2 || syscall.Kill(pid, 0) != syscall.ESRCH {
			t.Errorf("%s: process %d is still there", mode, pid)
		}
	}
}
