package prof_test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/tare/tare/prof"
)

// TestMain is also the program that TestSignals signals.
func TestMain(m *testing.M) {
	dir := os.Getenv("PROF_TEST_DIR")
	if dir == "" {
		os.Exit(m.Run())
	}
	opts := options{prof.CPUProfile, prof.MemProfile, prof.ProfilePath(dir)}
	for _, name := range os.Args[1:] {
		if name == "again" {
			prof.Start(opts...)
			continue
		}
		opts = append(opts, map[string]func(*prof.Profile){"flush": prof.FlushOnSignal, "nohook": prof.NoShutdownHook}[name])
	}
	prof.Start(opts...)
	allocate()
	fmt.Println("ready")
	io.Copy(io.Discard, os.Stdin)
	os.Exit(9)
}

// Case 47.
func TestSignals(t *testing.T) {
	for _, test := range []struct {
		args    string
		signal  syscall.Signal
		end     string
		written bool
	}{
		{"flush", syscall.SIGTERM, "signal: terminated", true},
		{"flush nohook", syscall.SIGTERM, "signal: terminated", true},
		{"", syscall.SIGTERM, "signal: terminated", false},
		{"", syscall.SIGINT, "exit status 0", true},
		{"again", 0, "exit status 1", false},
	} {
		t.Run(test.args+" "+test.signal.String(), func(t *testing.T) {
			dir := t.TempDir()
			cmd := exec.Command(os.Args[0], strings.Fields(test.args)...)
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
			if test.written {
				parse(t, dir, "cpu.pprof")
				if !strings.Contains(parse(t, dir, "mem.pprof").String(), "prof_test.allocate") {
					t.Error("mem.pprof lacks the allocation")
				}
			} else if info, _ := os.Stat(filepath.Join(dir, "mem.pprof")); info.Size() > 0 {
				t.Error("the profiles were written")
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
