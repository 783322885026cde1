//go:build unix

package program

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/tare/tare/internal/result"
)

func shell(t *testing.T, script string) Command {
	return Command{Path: "/bin/sh", Args: []string{"-c", script}, Dir: t.TempDir()}
}

func (c Command) read(name string) string {
	data, _ := os.ReadFile(filepath.Join(c.Dir, name))
	return string(data)
}

func finish(ctx context.Context, c Command, n int) (*result.Sample, error) {
	r, err := c.Start(ctx, result.Request{N: n})
	if err == nil {
		_, err = r.Advance(ctx, 0)
	}
	if err != nil {
		return nil, err
	}
	return r.Sample()
}

func TestEachRunGetsItsInput(t *testing.T) {
	c := shell(t, `read word; echo $word$MARK >> log; test -p /dev/stdout`)
	c.Env, c.Stdin = []string{"MARK=!"}, filepath.Join(c.Dir, "input")
	os.WriteFile(c.Stdin, []byte("hi\n"), 0o644)
	s, err := finish(t.Context(), c, 3)
	if err != nil || s.N != 3 || s.Wall <= 0 || s.Wall > s.Total || s.PeakMemory == 0 || c.read("log") != "hi!\nhi!\nhi!\n" {
		t.Errorf("logged %q, and gave %+v, %v", c.read("log"), s, err)
	}
}

func TestOutcomes(t *testing.T) {
	for script, want := range map[string]string{
		"echo first >&2; echo last >&2; exit 3":        "failed: exit status 3: last",
		"printf 'panic: oops\\ngoroutine' >&2; exit 2": "failed: exit status 2: panic: oops",
		"exec sleep 60": "hung: still running after 100ms",
	} {
		c := shell(t, script)
		if strings.HasPrefix(want, "hung") {
			c.Timeout = 100 * time.Millisecond
		}
		_, err := finish(t.Context(), c, 2)
		if _, own := errors.AsType[*result.Outcome](err); !own || err.Error() != want {
			t.Errorf("%s: %v", script, err)
		}
	}
}

func TestBackgroundWorkCounts(t *testing.T) {
	c := shell(t, "(sleep 0.05; echo done > log) &")
	trial, err := c.Try(t.Context())
	if err != nil || trial.Daemon || trial.Wall < 50*time.Millisecond || c.read("log") == "" {
		t.Errorf("logged %q, and gave %+v, %v", c.read("log"), trial.Sample, err)
	}
	c = shell(t, "sleep 600 &")
	c.Daemon = true
	if _, err := finish(t.Context(), c, 1); err != nil {
		t.Errorf("with a daemon: %v", err)
	}
}

func TestPause(t *testing.T) {
	const count = "for i in 1 2 3 4 5 6 7 8 9 10; do printf . >> log; sleep 0.005; done"
	scripts := []string{count}
	if runtime.GOOS == "linux" {
		scripts = append(scripts, "setsid sh -c '"+count+"'")
	}
	for _, script := range scripts {
		c := shell(t, script)
		r, err := c.Start(t.Context(), result.Request{N: 3})
		if err != nil {
			t.Fatal(err)
		}
		began := time.Now()
		var paused time.Duration
		for {
			done, err := r.Advance(t.Context(), 15*time.Millisecond)
			if err != nil {
				t.Fatal(err)
			}
			if done {
				break
			}
			pausedAt, before := time.Now(), c.read("log")
			time.Sleep(30 * time.Millisecond)
			if c.read("log") != before {
				t.Errorf("%s: while paused it went from %q to %q", script, before, c.read("log"))
			}
			paused += time.Since(pausedAt)
		}
		most := time.Since(began) - paused
		s, err := r.Sample()
		if err != nil || paused == 0 || s.N != 3 || len(c.read("log")) != 30 || s.Wall <= 0 || s.Wall > s.Total || s.Total > most {
			t.Errorf("%s: logged %q in at most %v, and gave %+v, %v", script, c.read("log"), most, s, err)
		}
	}
}

func TestAbandon(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	r, _ := shell(t, "sleep 600").Start(ctx, result.Request{N: 1})
	if done, err := r.Advance(ctx, time.Millisecond); done || err != nil {
		t.Fatalf("done %t, %v", done, err)
	}
	cancel()
	<-r.tree.Done()
	if _, err := r.Advance(t.Context(), 0); !errors.Is(err, context.Canceled) {
		t.Errorf("afterwards: %v", err)
	}
}
