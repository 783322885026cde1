package prof_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/tare/tare/prof"
)

// TestMain is also the program that TestSignals signals. Its arguments are its steps.
func TestMain(m *testing.M) {
	dir := os.Getenv("PROF_TEST_DIR")
	if dir == "" {
		os.Exit(m.Run())
	}
	opts := options{prof.CPUProfile, prof.MemProfile, prof.ClockProfile, prof.BlockProfile, prof.ProfilePath(dir)}
	var session interface{ Stop() }
	ctx, stop := context.Background(), func() {}
	signals := make(chan os.Signal, 2)
	steps := map[string]func(){
		"flush":   func() { opts = append(opts, prof.FlushOnSignal) },
		"nohook":  func() { opts = append(opts, prof.NoShutdownHook) },
		"start":   func() { session = prof.Start(opts...) },
		"stop":    func() { session.Stop() },
		"notify":  func() { signal.Notify(signals, os.Interrupt, syscall.SIGTERM) },
		"hangup":  func() { signal.Notify(signals, syscall.SIGHUP) },
		"ignore":  func() { signal.Ignore(os.Interrupt, syscall.SIGTERM) },
		"reset":   func() { signal.Reset(os.Interrupt) },
		"context": func() { ctx, stop = signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM) },
		"cancel":  func() { stop() },
		"done":    func() { <-ctx.Done() },
		"receive": func() { <-signals },
		"ready":   func() { allocate(); fmt.Println("ready") },
		"hang":    func() { io.Copy(io.Discard, os.Stdin) },
		"drain":   func() { prof.AwaitWithdrawal(); drain() },
		"self":    func() { allocate(); syscall.Kill(os.Getpid(), syscall.SIGINT); fmt.Println("ready") },
	}
	for _, name := range os.Args[1:] {
		steps[name]()
	}
	os.Exit(7 + len(signals))
}

//go:noinline
func drain() { kept = make([]byte, 1<<20) }

func TestSignals(t *testing.T) {
	// The children would inherit an ignored SIGINT, as in a background job.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	defer signal.Reset(os.Interrupt)

	const interrupted, terminated, finished = "signal: interrupt", "signal: terminated", "exit status 7"
	for _, test := range []struct {
		steps    string
		signal   syscall.Signal
		end      string
		recorded string // a function in mem.pprof; empty if nothing is written
	}{
		{"start ready hang", syscall.SIGINT, interrupted, "allocate"},
		{"start ready hang", syscall.SIGTERM, terminated, "allocate"},
		{"hangup start ready hang", syscall.SIGINT, interrupted, "allocate"},
		{"start stop start ready hang", syscall.SIGINT, interrupted, "allocate"},
		{"nohook start ready hang", syscall.SIGTERM, terminated, ""},
		{"flush nohook start ready hang", syscall.SIGTERM, terminated, "allocate"},
		{"flush start context cancel ready hang", syscall.SIGINT, interrupted, "allocate"},

		// A second delivery would show in the status.
		{"notify start ready receive drain stop", syscall.SIGINT, finished, "drain"},
		{"start notify ready receive drain stop", syscall.SIGTERM, finished, "drain"},
		{"flush start notify ready receive drain stop", syscall.SIGTERM, finished, "drain"},
		{"start notify ready receive reset drain stop", syscall.SIGINT, finished, "drain"},
		{"start context ready done cancel drain stop", syscall.SIGINT, finished, "drain"},
		{"context start ready done cancel drain stop", syscall.SIGTERM, finished, "drain"},
		{"start notify ready receive drain", syscall.SIGINT, finished, "allocate"},
		{"start context ready done cancel drain self hang", syscall.SIGINT, interrupted, "allocate"},

		{"ignore start self stop", 0, finished, "allocate"},
		{"start ignore self stop", 0, finished, "allocate"},
		{"start start", 0, "exit status 1", ""},
	} {
		t.Run(test.steps+" "+test.signal.String(), func(t *testing.T) {
			dir := t.TempDir()
			os.WriteFile(filepath.Join(dir, "mem.pprof"), []byte("old"), 0o644)
			cmd := exec.Command(os.Args[0], strings.Fields(test.steps)...)
			cmd.Env = append(os.Environ(), "PROF_TEST_DIR="+dir)
			cmd.StdinPipe()
			out, _ := cmd.StdoutPipe()
			if err := cmd.Start(); err != nil {
				t.Fatal(err)
			}
			bufio.NewReader(out).ReadString('\n')
			cmd.Process.Signal(test.signal)
			cmd.Wait()
			if got := cmd.ProcessState.String(); got != test.end {
				t.Errorf("ended with %s, want %s", got, test.end)
			}
			if test.recorded == "" {
				if data, _ := os.ReadFile(filepath.Join(dir, "mem.pprof")); string(data) != "old" {
					t.Error("the earlier profile is lost")
				}
				return
			}
			parse(t, dir, "cpu.pprof")
			parse(t, dir, "clock.pprof")
			if !strings.Contains(parse(t, dir, "mem.pprof").String(), "prof_test."+test.recorded) {
				t.Errorf("mem.pprof lacks %s", test.recorded)
			}
		})
	}
}

func TestFullDisk(t *testing.T) {
	dir := t.TempDir()
	if err := os.Symlink("/dev/full", filepath.Join(dir, "trace.out")); err != nil {
		t.Fatal(err)
	}
	p, err := prof.Begin(prof.TraceProfile, prof.GoroutineProfile, prof.ProfilePath(dir), prof.Quiet)
	if err != nil {
		t.Fatal(err)
	}
	if err := p.Close(); !errors.Is(err, syscall.ENOSPC) {
		t.Errorf("Close returned %v", err)
	}
	parse(t, dir, "goroutine.pprof")
}
