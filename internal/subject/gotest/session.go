package gotest

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/benchname"
	"github.com/tare/tare/internal/sys/awake"
	"github.com/tare/tare/internal/sys/proc"
)

// A session is the conversation with one process of a hooked binary.
type session struct {
	timeout  time.Duration
	tree     *proc.Tree
	output   *tail
	commands *os.File
	events   chan string // closed when the process ends
	pid      int
	uses     *processUses

	at    string // the benchmark that awaits a command, if any
	ran   bool   // it has been run
	spent bool   // it uses b.Loop and has returned, so this process must not call it again
	set   func() // returns when the run may start
}

// errFinished is the end of a process that was not running a benchmark.
var errFinished = errors.New("the test binary finished")

func startSession(b *Binary, output *tail, flags ...string) (*session, error) {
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

	s := &session{timeout: b.Timeout, output: output, commands: commands, events: make(chan string, 1)}
	s.uses = b.Uses.process(b.Dir)
	cmd := b.command(flags...)
	cmd.Stdout, cmd.Stderr = output, output
	in, errIn := proc.Inherit(cmd, theirCommands)
	out, errOut := proc.Inherit(cmd, theirEvents)
	cmd.Env = append(cmd.Env, quantilesVariable, fmt.Sprintf("TARE_HOOK=%d %d %d", in, out, b.seed))
	if err = errors.Join(errIn, errOut); err == nil {
		s.tree, err = proc.Start(cmd)
	}
	if err != nil {
		commands.Close()
		events.Close()
		return nil, err
	}
	go func() {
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

// run tells the benchmark that is waiting to run.
func (s *session) run(r result.Request) {
	if !r.Pin {
		r.Core = -1
	}
	s.set = r.Set
	s.send(fmt.Sprintf("run %d %d %t %d %d %d %t %t %t %d %d %t %d\n",
		r.N, r.Procs, r.Watch, r.Core, r.Slice, r.Expect, r.Thorough, r.Record, r.Collects, r.SetAt, r.Nice, r.Pause, r.Fill))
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
func (s *session) next(ctx context.Context) (event, error) {
	ctx, cancel := withTimeout(ctx, s.timeout)
	defer cancel()
	for {
		select {
		case line, ok := <-s.events:
			switch {
			case !ok:
				return event{}, s.await(ctx)
			case line == "set\n":
				s.set()
				_, _ = io.WriteString(s.commands, "go\n")
			case strings.HasPrefix(line, usesPrefix):
				s.uses.read(line)
			default:
				return s.read(line)
			}
		case <-ctx.Done():
			s.kill()
			return event{}, context.Cause(ctx)
		}
	}
}

// read takes in an event that leaves the process waiting for a command.
func (s *session) read(line string) (event, error) {
	e, err := parseEvent(line)
	if err != nil {
		s.kill()
		return e, err
	}
	s.at, s.pid = e.name, max(s.pid, e.pid)
	s.ran = e.state != ""
	s.spent = e.sample.Loop.Used && !e.paused
	s.uses.function = benchname.Function(e.name)
	e.sample.Wrote = e.sample.Wrote || s.uses.wrote
	return e, nil
}

// await waits for a process that has closed its pipe.
func (s *session) await(ctx context.Context) error {
	defer s.kill()
	select {
	case <-s.tree.Done():
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	if err := s.tree.Wait(); err != nil {
		return s.output.died(err)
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
}

// withTimeout returns a context whose cause, after the timeout, is that a benchmark
// hung. A timeout of zero never comes.
func withTimeout(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	if timeout == 0 {
		return ctx, func() {}
	}
	return awake.WithTimeoutCause(ctx, timeout, hung(timeout))
}
