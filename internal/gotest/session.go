package gotest

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/tare/tare/internal/proc"
	"github.com/tare/tare/internal/result"
)

// A session is the conversation with one process of a hooked binary.
type session struct {
	timeout  time.Duration
	tree     *proc.Tree
	output   *tail
	commands *os.File
	events   chan string // closed when the process ends
	pid      int

	at  string // the benchmark that awaits a command, if any
	ran bool   // it has been run
	set func() // returns when the run may start
}

// errFinished is the end of a process that was not running a benchmark.
var errFinished = errors.New("the test binary finished")

func startSession(b *Binary, benchFlag string, output *tail) (*session, error) {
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
	cmd := b.command(benchFlag)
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
	s.send(fmt.Sprintf("run %d %d %t %d %d %d %t %t %t %d %d\n", r.N, r.Procs, r.Watch, r.Core, r.Slice, r.Expect, r.Thorough, r.Record, r.Collects, r.SetAt, r.Nice))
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
	select {
	case line, ok := <-s.events:
		if !ok {
			return event{}, s.await(ctx)
		}
		if line == "set\n" {
			s.set()
			_, _ = io.WriteString(s.commands, "go\n")
			return s.next(ctx)
		}
		e, err := parseEvent(line)
		if err != nil {
			s.kill()
			return e, err
		}
		s.at, s.ran, s.pid = e.name, e.state != "", max(s.pid, e.pid)
		return e, nil
	case <-after(s.timeout):
		s.kill()
		return event{}, hung(s.timeout)
	case <-ctx.Done():
		s.kill()
		return event{}, context.Cause(ctx)
	}
}

// await waits for a process that has closed its pipe.
func (s *session) await(ctx context.Context) error {
	defer s.kill()
	select {
	case <-s.tree.Done():
	case <-after(s.timeout):
		return hung(s.timeout)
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

// after is time.After, except that a timeout of zero never comes.
func after(timeout time.Duration) <-chan time.Time {
	if timeout == 0 {
		return nil
	}
	return time.After(timeout)
}
