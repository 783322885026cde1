// Package proc runs programs so that neither they nor their descendants
// outlive tare, even when tare is killed.
//
// On Unix, tare starts a copy of itself as each program's parent. That reaper
// holds one end of a pipe, and ends the program when the other end closes,
// which the kernel sees to however tare dies. On Linux the reaper also adopts
// orphans, so it finds descendants that left the process group. On Windows a
// job object does the same work.
package proc

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tare/tare/internal/sys/procfs"
)

// A Tree is a running program and all that it starts.
type Tree struct {
	cmd  *exec.Cmd
	kill func()
	done chan struct{}
	err  error
}

// Start starts cmd, which it modifies and which must not be used again. The
// tree does not receive the terminal's signals.
func Start(cmd *exec.Cmd) (*Tree, error) {
	if cmd.Err != nil {
		return nil, cmd.Err
	}
	// A descendant that escaped must not hold Wait up by keeping a pipe open.
	cmd.WaitDelay = 2 * time.Second
	kill, err := start(cmd)
	if err != nil {
		return nil, err
	}
	t := &Tree{cmd: cmd, kill: kill, done: make(chan struct{})}
	go func() {
		t.err = cmd.Wait()
		kill()
		close(t.done)
	}()
	return t, nil
}

// Run runs cmd to its end, or until ctx is done, when it returns ctx's cause.
func Run(ctx context.Context, cmd *exec.Cmd) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	t, err := Start(cmd)
	if err != nil {
		return err
	}
	select {
	case <-t.done:
		return t.err
	case <-ctx.Done():
		t.Kill()
		return context.Cause(ctx)
	}
}

// Done is closed when the program has ended and its output has been copied.
func (t *Tree) Done() <-chan struct{} { return t.done }

// Wait returns what exec.Cmd.Wait would. Death by a signal shows as a shell
// shows it, as status 128 plus the signal's number.
func (t *Tree) Wait() error {
	<-t.done
	return t.err
}

// Kill ends the whole tree and waits for that.
func (t *Tree) Kill() {
	t.kill()
	<-t.done
}

// PeakMemory returns the most resident memory, in bytes, that one process of
// the tree had. It waits for the tree to end, and returns 0 where unknown.
func (t *Tree) PeakMemory() uint64 {
	<-t.done
	return PeakMemory(t.cmd.ProcessState)
}

// A Usage is what some processes that have ended took.
type Usage struct {
	User, System time.Duration
	Peak         uint64 // the most resident bytes of any one
}

// Ancestors returns the parent of this process, that one's parent and so on,
// as far as they can be found.
func Ancestors() []procfs.Process {
	var line []procfs.Process
	for pid := os.Getppid(); pid > 0 && len(line) < 256; {
		p, ok := Find(pid)
		if !ok {
			break
		}
		line, pid = append(line, p), p.Parent
	}
	return line
}

// Getenv returns the value that a child would see for a variable, if env were added to tare's own.
func Getenv(env []string, name string) string {
	for _, variable := range slices.Backward(env) {
		if value, ok := strings.CutPrefix(variable, name+"="); ok {
			return value
		}
	}
	return os.Getenv(name)
}

// LookPath finds a program as a shell in dir would.
func LookPath(name, dir string) (string, error) {
	if filepath.Base(name) != name && !filepath.IsAbs(name) {
		name = filepath.Join(dir, name)
	}
	path, err := exec.LookPath(name)
	return path, errors.Unwrap(err) // without the name, which the caller knows
}

// A Wrapper runs a program in tare's place, as time or nice would. The program
// keeps the terminal, the process group and any open files that tare was given.
type Wrapper struct{ signals chan os.Signal }

// Wrap catches the signals that would end tare, until Close. Those that come
// before Run are kept for the program.
func Wrap() *Wrapper {
	w := &Wrapper{make(chan os.Signal, 16)}
	catch(w.signals)
	return w
}

// Close lets signals end tare again.
func (w *Wrapper) Close() { signal.Stop(w.signals) }

func catch(signals chan<- os.Signal) {
	for _, s := range endingSignals() {
		// One that is ignored, as under nohup, stays so for the program.
		if !signal.Ignored(s) {
			signal.Notify(signals, s)
		}
	}
}
