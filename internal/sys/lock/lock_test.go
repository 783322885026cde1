package lock

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tare/tare/internal/sys/settings"
)

const childVariable = "TARE_LOCK_TEST_CHILD"

// TestMain doubles as a child process that says whether it had to wait, and
// then holds the lock until its input ends.
func TestMain(m *testing.M) {
	if os.Getenv(childVariable) == "" {
		os.Exit(m.Run())
	}
	h, err := Acquire(context.Background(), "child", func([]Holder) { fmt.Println("waiting") })
	if err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
	fmt.Println("held")
	io.Copy(io.Discard, os.Stdin)
	h.Release()
}

type child struct {
	*exec.Cmd
	in  io.Closer
	out *bufio.Scanner
}

func start(t *testing.T, env ...string) child {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), os.Args[0])
	cmd.Env = append(append(os.Environ(), childVariable+"=1"), env...)
	in, _ := cmd.StdinPipe()
	out, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { cmd.Wait() })
	return child{cmd, in, bufio.NewScanner(out)}
}

func (c child) expect(t *testing.T, want string) {
	t.Helper()
	c.out.Scan()
	if c.out.Text() != want {
		t.Fatalf("child said %q, want %q", c.out.Text(), want)
	}
}

// isolate gives the test a lock of its own, and returns its folder.
func isolate(t *testing.T) string {
	dir := filepath.Join(t.TempDir(), "new", "lock")
	t.Setenv(dirVariable, dir)
	for _, name := range []string{holdVariable, socketVariable, rootVariable} {
		t.Setenv(name, "")
	}
	return dir
}

// acquire takes a lock that must be free.
func acquire(t *testing.T) *Hold {
	t.Helper()
	h, err := Acquire(t.Context(), "test", func(ahead []Holder) { t.Fatalf("waiting for %v", ahead) })
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { h.Release() })
	return h
}

// peek returns who is ahead, and leaves the queue.
func peek(t *testing.T) (holders []Holder) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := Acquire(ctx, "peek", func(ahead []Holder) { holders = ahead; cancel() })
	if !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v, want context.Canceled", err)
	}
	return holders
}

func tickets(dir string) []string {
	names, _ := filepath.Glob(filepath.Join(dir, "*"+ticketSuffix))
	return names
}

func TestFirstComeFirstServed(t *testing.T) {
	isolate(t)
	first := acquire(t)
	var wg sync.WaitGroup
	served := make(chan int, 4)
	for i := range cap(served) {
		queued := make(chan int)
		wg.Go(func() {
			h, err := Acquire(t.Context(), "test", func(ahead []Holder) { queued <- len(ahead) })
			if err != nil {
				t.Error(err)
				close(queued)
				return
			}
			served <- i
			h.Release()
		})
		if n := <-queued; n != i+1 {
			t.Errorf("waiter %d has %d ahead", i, n)
		}
	}
	first.Release()
	wg.Wait()
	if got := []int{<-served, <-served, <-served, <-served}; !slices.IsSorted(got) {
		t.Errorf("served in the order %v", got)
	}
}

func TestExclusion(t *testing.T) {
	isolate(t)
	var inside atomic.Int32
	var wg sync.WaitGroup
	for range 6 {
		wg.Go(func() {
			for range 3 {
				h, err := Acquire(t.Context(), "test", nil)
				if err != nil {
					t.Error(err)
					return
				}
				if inside.Add(1) > 1 {
					t.Error("two holders at once")
				}
				time.Sleep(2 * time.Millisecond)
				inside.Add(-1)
				h.Release()
			}
		})
	}
	wg.Wait()
}

func TestShared(t *testing.T) {
	isolate(t)
	served := make(chan string, 2)
	var wg sync.WaitGroup
	defer wg.Wait()
	var holds []*Hold
	for range 2 {
		h, err := Here().Take(t.Context(), Request{Shared: true, Waiting: func([]Holder) { t.Fatal("a shared hold waited for another") }})
		if err != nil {
			t.Fatal(err)
		}
		holds = append(holds, h)
	}
	// The second may not pass the first, or shared holds could starve it.
	for _, r := range []Request{{Command: "exclusive"}, {Command: "shared", Shared: true}} {
		queued := make(chan struct{})
		r.Waiting = func([]Holder) { close(queued) }
		wg.Go(func() {
			h, err := Here().Take(t.Context(), r)
			served <- r.Command
			if err == nil {
				h.Release()
			}
		})
		select {
		case <-queued:
		case name := <-served:
			t.Fatalf("%s did not wait", name)
		}
	}
	if list, err := Here().List(t.Context()); len(list) != 4 || list[2].Command != "exclusive" || !list[3].Shared {
		t.Errorf("List = %v, %v", list, err)
	}
	for _, h := range holds {
		h.Release()
	}
	if first := <-served; first != "exclusive" {
		t.Errorf("%s was served first", first)
	}
}

func TestHere(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the paths are Unix's")
	}
	for _, test := range []struct {
		dir, socket, root string
		want              Place
	}{
		{want: Place{Dir: "/tmp/tare-lock", Socket: "/var/run/perflock.socket", Root: "/"}},
		{dir: "/tmp/tare-lock/", want: Place{Dir: "/tmp/tare-lock", Socket: "/var/run/perflock.socket", Root: "/"}},
		{dir: "/q", want: Place{Dir: "/q", Socket: "/q/socket", Root: "/", Private: true}},
		{root: "/r", want: Place{Dir: "/r/tmp/tare-lock", Socket: "/r/var/run/perflock.socket", Root: "/r"}},
		{"/q", "@s", "/r", Place{Dir: "/q", Socket: "@s", Root: "/r"}},
	} {
		t.Setenv(dirVariable, test.dir)
		t.Setenv(socketVariable, test.socket)
		t.Setenv(rootVariable, test.root)
		if got := Here(); got != test.want {
			t.Errorf("got %+v, want %+v", got, test.want)
		}
	}
}

// With no daemon and no cpufreq the lock works, in files that any system can name.
func TestPlainMachine(t *testing.T) {
	dir := isolate(t)
	t.Setenv(rootVariable, t.TempDir())
	h := acquire(t)
	if misses, err := h.Tune(t.Context(), settings.Request{Pin: true}); err != nil || len(misses) != 1 || !misses[0].Unavailable {
		t.Errorf("Tune = %v, %v", misses, err)
	}
	if names := tickets(dir); len(peek(t)) != 1 || strings.ContainsAny(filepath.Base(names[0]), `:<>"\|?*`) {
		t.Errorf("tickets: %v", names)
	}
}

func TestKilledHolder(t *testing.T) {
	dir := isolate(t)
	holder := start(t)
	holder.expect(t, "held")
	got := peek(t)
	if len(got) != 1 || got[0].PID != holder.Process.Pid || got[0].Command != "child" || got[0].User == "" || got[0].Since.IsZero() {
		t.Errorf("ahead: %+v", got)
	}
	next := start(t)
	next.expect(t, "waiting")
	holder.Process.Kill()
	next.expect(t, "held")
	next.in.Close()
	next.Wait()

	acquire(t).Release()
	if left := tickets(dir); len(left) > 0 {
		t.Errorf("tickets left: %v", left)
	}
}

func TestInheritance(t *testing.T) {
	isolate(t)
	h := acquire(t)
	heir := start(t, h.Env())
	heir.expect(t, "held")
	heir.in.Close()
	heir.Wait()
	if len(peek(t)) != 1 {
		t.Error("a child's release ended its parent's hold")
	}

	h.Release()
	acquire(t) // takes the same number
	start(t, h.Env()).expect(t, "waiting")
}

func TestOpenToOtherUsers(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("no Unix modes")
	}
	dir := isolate(t)
	cmd := exec.Command("sh", "-c", `umask 077; exec "$0"`, os.Args[0])
	cmd.Env = append(os.Environ(), childVariable+"=1")
	in, _ := cmd.StdinPipe()
	out, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	defer cmd.Wait()
	defer in.Close()
	child{out: bufio.NewScanner(out)}.expect(t, "held")
	for path, want := range map[string]fs.FileMode{dir: fs.ModeDir | fs.ModeSticky | 0o777, tickets(dir)[0]: 0o644} {
		if info, err := os.Stat(path); err != nil || info.Mode() != want {
			t.Errorf("%s: got %v, %v; want mode %v", path, info, err, want)
		}
	}
}

func TestUnusableFolder(t *testing.T) {
	isolate(t)
	t.Setenv(dirVariable, filepath.Join(os.Args[0], "lock"))
	if _, err := Acquire(t.Context(), "test", nil); err == nil || !strings.Contains(err.Error(), dirVariable) {
		t.Errorf("got %v, want advice to set %s", err, dirVariable)
	}
}
