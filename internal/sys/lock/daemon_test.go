//go:build linux || darwin

package lock

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tare/tare/internal/sys/host/hosttest"
	"github.com/tare/tare/internal/sys/perflock"
	"github.com/tare/tare/internal/sys/settings"
)

const aslrFile = "proc/sys/kernel/randomize_va_space"

// serve starts a daemon for a fake laptop.
func serve(t *testing.T) (p Place, stop func()) {
	short, err := os.MkdirTemp("", "") // a socket's path may have about 100 bytes
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(short) })
	p = Place{Dir: isolate(t), Socket: filepath.Join(short, "s"), Root: hosttest.Laptop().Write(t)}
	ctx, cancel := context.WithCancel(context.Background())
	listening, done := make(chan error, 2), make(chan struct{})
	go func() {
		defer close(done)
		ready := sync.OnceFunc(func() { listening <- nil })
		listening <- p.Serve(ctx, func(string) { ready() })
	}()
	if err := <-listening; err != nil {
		t.Fatal(err)
	}
	stop = func() { cancel(); <-done }
	t.Cleanup(stop)
	return p, stop
}

func dial(t *testing.T, p Place) *perflock.Client {
	c, err := perflock.Dial(p.Socket)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Close)
	return c
}

func expectLaptop(t *testing.T, p Place, changed hosttest.Tree) {
	t.Helper()
	if diff := cmp.Diff(hosttest.Laptop().With(changed), hosttest.Read(t, p.Root)); diff != "" {
		t.Errorf("files (-want +got):\n%s", diff)
	}
}

func TestDaemonTunesForItsClient(t *testing.T) {
	p, _ := serve(t)
	client := p
	client.Root = t.TempDir() // it could change nothing itself
	h, err := client.Take(t.Context(), Request{Command: "mine"})
	if err != nil {
		t.Fatal(err)
	}
	if misses, err := h.Tune(t.Context(), settings.Request{NoASLR: true}); len(misses) > 0 || err != nil {
		t.Errorf("Tune = %v, %v", misses, err)
	}
	expectLaptop(t, p, hosttest.Tree{aslrFile: "0"})
	if list, err := client.List(t.Context()); len(list) != 1 || list[0].PID != os.Getpid() || list[0].User != userName(os.Getuid()) {
		t.Errorf("List = %v, %v", list, err)
	}
	if got := peek(t); len(got) != 1 || got[0].Command != "mine" {
		t.Errorf("one who knows of no daemon waits for %v", got)
	}
	if err := h.Release(); err != nil {
		t.Error(err)
	}
	expectLaptop(t, p, nil)
	acquire(t)
}

// A second setting does not become the value to restore.
func TestDaemonRestoresWhenItsClientGoes(t *testing.T) {
	p, _ := serve(t)
	c := dial(t, p)
	c.Acquire(t.Context(), "first", false, nil)
	for _, percent := range []int{90, 10} {
		if refusal, err := c.SetGovernor(t.Context(), percent); refusal != "" || err != nil {
			t.Fatalf("SetGovernor = %q, %v", refusal, err)
		}
	}
	if got := hosttest.Read(t, p.Root)[hosttest.CPU+"cpufreq/policy1/scaling_max_freq"]; got != "800000" {
		t.Errorf("pinned at %s", got)
	}
	if err := dial(t, p).Acquire(t.Context(), "second", false, func([]perflock.Entry) { c.Close() }); err != nil {
		t.Fatal(err)
	}
	expectLaptop(t, p, nil)
}

func TestDaemonRefuses(t *testing.T) {
	p, _ := serve(t)
	refused := func(c *perflock.Client, s settings.Request, why string) {
		t.Helper()
		if reply, err := c.Tune(t.Context(), s); err != nil || len(reply.Misses) == 0 || !strings.Contains(reply.Misses[0].Reason, why) {
			t.Errorf("%+v: %+v, %v", s, reply, err)
		}
		expectLaptop(t, p, nil)
	}
	c := dial(t, p)
	refused(c, settings.Request{NoASLR: true}, "exclusive")
	c.Acquire(t.Context(), "shared", true, nil)
	refused(c, settings.Request{NoASLR: true}, "exclusive")
	if err := c.Acquire(t.Context(), "twice", true, nil); err == nil {
		t.Error("one connection took the lock twice")
	}

	c = dial(t, p)
	c.Acquire(t.Context(), "a\x1b[2J\nb"+strings.Repeat("c", 1e5), false, nil)
	refused(c, settings.Request{Pin: true, Percent: -1}, "not between")
	refused(c, settings.Request{NoASLR: true, Cores: "1\n2"}, "not a list")

	garbage, err := net.Dial("unix", p.Socket)
	if err != nil {
		t.Fatal(err)
	}
	defer garbage.Close()
	garbage.Write([]byte("\x03\xff\xff\xff"))
	io.Copy(io.Discard, garbage) // until the daemon hangs up
	if list, err := dial(t, p).List(t.Context()); len(list) != 1 || len(list[0].Command) != 4096 || !strings.HasPrefix(list[0].Command, "a [2J b") {
		t.Errorf("List = %.80v, %v", list, err)
	}
}

func TestSocketIsNotStolen(t *testing.T) {
	p, _ := serve(t)
	if err := p.Serve(t.Context(), nil); err == nil || !strings.Contains(err.Error(), "already listening") {
		t.Errorf("a second daemon: %v", err)
	}
	p.Socket += "-file"
	os.WriteFile(p.Socket, nil, 0o644)
	if err := p.Serve(t.Context(), nil); err == nil || !strings.Contains(err.Error(), "not a socket") {
		t.Errorf("a daemon on a file: %v", err)
	}
}

func TestWaiterLeavesDaemon(t *testing.T) {
	p, _ := serve(t)
	first := acquire(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := p.Take(ctx, Request{Waiting: func(ahead []Holder) {
		cancel()
		if len(ahead) != 1 || ahead[0].PID != os.Getpid() {
			t.Errorf("ahead: %v", ahead)
		}
	}})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want context.Canceled", err)
	}
	first.Release()
	h, err := p.Take(t.Context(), Request{})
	if err != nil {
		t.Fatal(err)
	}
	h.Release()
}

func TestDaemonStops(t *testing.T) {
	p, stop := serve(t)
	h, err := p.Take(t.Context(), Request{})
	if err != nil {
		t.Fatal(err)
	}
	h.Tune(t.Context(), settings.Request{NoSMT: true})
	stop()
	expectLaptop(t, p, nil)
	if err := h.Release(); err == nil || !strings.Contains(err.Error(), "lost") {
		t.Errorf("Release = %v", err)
	}
}

// TestPerflockIsAskedToPin has a mock of perflock's daemon, which knows no greeting.
func TestPerflockIsAskedToPin(t *testing.T) {
	p, stop := serve(t)
	stop()
	listener, err := perflock.Listen(p.Socket)
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	go func() {
		conn, _ := listener.Accept()
		defer conn.Close()
		for s := perflock.NewSession(conn); ; {
			switch request, _ := s.Next(); r := request.(type) {
			case perflock.Acquire:
				s.Reply(true)
			case perflock.List, perflock.Greet:
				s.Reply([]string{"ann\tJan  2 15:04:05\tgo test"})
			case perflock.SetGovernor:
				s.Reply(fmt.Sprint("cannot set ", r.Percent))
			default:
				return
			}
		}
	}()
	h, err := p.Take(t.Context(), Request{})
	if err != nil {
		t.Fatal(err)
	}
	misses, err := h.Tune(t.Context(), settings.Request{Pin: true, Percent: 70, NoASLR: true})
	if err != nil || len(misses) != 1 || misses[0].Unavailable || !strings.HasSuffix(misses[0].Reason, "cannot set 70") {
		t.Errorf("Tune = %+v, %v", misses, err)
	}
	expectLaptop(t, p, hosttest.Tree{aslrFile: "0"})
	if err := h.Release(); err != nil {
		t.Error(err)
	}
	expectLaptop(t, p, nil)
}
