package benchmark

import (
	"bufio"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync/atomic"
	"time"

	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/benchname"
	"github.com/tare/tare/internal/sys/awake"
	"github.com/tare/tare/internal/sys/proc"
	"github.com/tare/tare/internal/workspace/gocmd"
)

// A session is the conversation with one process of a hooked binary.
type session struct {
	timeout  time.Duration
	tree     *proc.Tree
	output   *gocmd.Output
	commands *os.File
	events   chan string // closed when the process ends
	closed   atomic.Bool // and then this is set
	freezes  *os.File    // the log of freezes; nil if a run cannot be frozen
	pid      int
	uses     *processUses
	watcher  *watcher // nil unless the binary has a Probe

	at    string // the benchmark that awaits a command, if any
	ran   bool   // it has been run
	spent bool   // it uses b.Loop and has returned, so this process must not call it again
	set   func() // returns when the run may start
}

// errFinished is the end of a process that was not running a benchmark.
var errFinished = errors.New("the test binary finished")

func startSession(b *Binary, output *gocmd.Output, flags ...string) (*session, error) {
	theirCommands, commands, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirCommands.Close()
	events, theirEvents, err := os.Pipe()
	if err != nil {
		commands.Close()
		return nil, err
	}
	defer theirEvents.Close()

	s := &session{timeout: b.Timeout, output: output, commands: commands, events: make(chan string, 1), uses: newProcessUses(b)}
	cmd := b.Command(flags...)
	cmd.Stdout, cmd.Stderr = output, output
	in, errIn := proc.Inherit(cmd, theirCommands)
	out, errOut := proc.Inherit(cmd, theirEvents)
	hook := fmt.Sprintf("TARE_HOOK=commands=%d events=%d freezes=%d seed=%d", in, out, s.shareFreezes(cmd), b.seed)
	cmd.Env = append(cmd.Env, quantilesVariable, hook+counterSettings(b.counters))
	if b.Probe != nil {
		cmd.Env, s.watcher = append(cmd.Env, probeVariable), &watcher{Probe: b.Probe, dir: b.Dir}
	}
	err = errors.Join(errIn, errOut)
	if err == nil {
		s.tree, err = proc.Start(cmd)
	}
	if err != nil {
		commands.Close()
		s.freezes.Close()
		events.Close()
		return nil, err
	}
	go func() {
		defer s.closed.Store(true)
		defer close(s.events)
		defer events.Close()
		for lines := bufio.NewReader(events); ; {
			line, err := lines.ReadString('\n')
			if err != nil {
				return
			}
			s.events <- line
		}
	}()
	return s, nil
}

// shareFreezes creates the log of freezes, and returns the descriptor by which cmd will know
// it. That is zero if there can be none.
func (s *session) shareFreezes(cmd *exec.Cmd) uintptr {
	if !proc.CanFreeze {
		return 0
	}
	file, err := os.CreateTemp("", "tare-freezes")
	if err != nil {
		return 0
	}
	os.Remove(file.Name())
	s.freezes = file
	fd, _ := proc.Inherit(cmd, file) // which cannot fail where a process can be frozen
	return fd
}

func (s *session) logFreeze(start time.Time, length time.Duration) error {
	return binary.Write(s.freezes, binary.NativeEndian, []int64{start.UnixNano(), int64(length)})
}

// run tells the benchmark that is waiting to run, and whether it may be frozen meanwhile.
func (s *session) run(r result.Request, freezes bool) {
	s.set = r.Set
	if s.watcher != nil {
		s.watcher.running = append(s.watcher.running, s.at)
	}
	s.send(runCommand(r, freezes))
}

// leave tells the process to go on to the next benchmark.
func (s *session) leave() {
	if s.at != "" {
		s.send("leave\n")
	}
}

func (s *session) send(command string) {
	s.at = ""
	proc.Thaw(s.pid)
	// If the process is gone, next says so.
	_, _ = io.WriteString(s.commands, command)
}

// next returns the next event. After an error the process is gone: the error is
// ctx's cause, an outcome for whatever was running, or errFinished.
func (s *session) next(ctx context.Context) (event, error) { return s.nextWithin(ctx, 0, 0) }

// errSliceOver says that a process has not yet answered, and is still running.
var errSliceOver = errors.New("the slice is over")

// nextWithin is next for a run that has already spent some of its timeout. Unless the slice is
// zero, it returns errSliceOver once that has passed.
func (s *session) nextWithin(ctx context.Context, slice, spent time.Duration) (event, error) {
	sliceEnd, left := time.Now().Add(slice), cmp.Or(s.timeout, awake.Never)-spent
	if slice == 0 || left < slice {
		// Setting a timer may wake a thread of tare's, which is too much for each slice.
		var cancel context.CancelFunc
		ctx, cancel = awake.WithTimeoutCause(ctx, left, gocmd.Hung(s.timeout))
		defer cancel()
		slice = 0
	}
	ready := func() bool { return len(s.events) > 0 || s.closed.Load() || ctx.Err() != nil }
	for {
		if slice > 0 && proc.Doze(sliceEnd, ready) {
			return event{}, errSliceOver
		}
		select {
		case <-ctx.Done():
			s.kill()
			return event{}, context.Cause(ctx)
		case line, ok := <-s.events:
			if !ok {
				return event{}, s.await(ctx, left)
			}
			if line == "set\n" { // the other sides may be starting, so it is not parsed
				s.set()
				_, _ = io.WriteString(s.commands, "go\n")
				continue
			}
			e, err := parseEvent(line)
			if err != nil {
				s.kill()
				return e, err
			}
			switch e.verb {
			case "uses":
				s.uses.add(e.kind, e.name)
			case "saw":
				s.watcher.saw = e
			default:
				return s.note(e), nil
			}
		}
	}
}

// note takes in an event that leaves the process waiting for a command.
func (s *session) note(e event) event {
	if s.watcher != nil {
		s.watcher.end(e)
	}
	s.at, s.pid = e.name, max(s.pid, e.pid)
	s.ran = e.state != ""
	s.spent = e.sample.Loop.Used && !e.paused
	s.uses.function = benchname.Function(e.name)
	e.sample.Wrote = e.sample.Wrote || s.uses.wrote
	return e
}

// await waits for a process that has closed its pipe, for what is left of its timeout.
func (s *session) await(ctx context.Context, left time.Duration) error {
	ctx, cancel := awake.WithTimeoutCause(ctx, left, gocmd.Hung(s.timeout))
	defer cancel()
	defer s.kill()
	select {
	case <-s.tree.Done():
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	if err := s.tree.Wait(); err != nil {
		return s.output.Died(err)
	}
	return errFinished
}

// finish lets the process run to its end, past all remaining benchmarks, so
// that their parents and TestMain clean up as they would under go test.
func (s *session) finish(ctx context.Context) {
	for {
		s.leave()
		if _, err := s.next(ctx); err != nil {
			return
		}
	}
}

func (s *session) kill() {
	s.tree.Kill()
	s.commands.Close()
	s.freezes.Close()
}
