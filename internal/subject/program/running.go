package program

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/sys/proc"
)

// A Running is a sample that has been started. A pause freezes the process tree, and is taken
// out of the sample's times and of the timeout. The program's own sleeps still expire.
type Running struct {
	command     Command
	life        context.Context // ends the launcher even while it is paused
	n           int
	descendants policy
	stderr      io.Writer

	slices  *proc.Slicer // nil until the first Advance
	tree    *proc.Tree
	release func() bool // parts the tree from life
	report  report
	last    lastBytes
	pauses  []proc.Interval

	usage  usage
	sample *result.Sample
}

// Start holds ready a sample of request.N runs. To abandon it, end ctx.
func (c Command) Start(ctx context.Context, request result.Request) (*Running, error) {
	return &Running{command: c, life: ctx, n: max(request.N, 1), descendants: c.policy(), stderr: io.Discard}, context.Cause(ctx)
}

// Advance lets the sample run for about d more, or to its end if d is zero, and leaves it paused.
// On Windows it runs to its end. If any run fails or hangs, the error is a *result.Outcome.
// After an error the sample is over.
func (r *Running) Advance(ctx context.Context, d time.Duration) (done bool, err error) {
	if r.sample != nil {
		return true, nil
	}
	if r.tree == nil {
		if err := r.launch(ctx); err != nil {
			return false, err
		}
	}
	_ = r.slices.Resume(func(pause proc.Interval) error {
		r.pauses = append(r.pauses, pause)
		return nil
	})
	limited, sliceEnd, cancel := r.slices.Limit(ctx, d)
	defer cancel()
	var started <-chan struct{} // is watched once the slice is over
	for {
		select {
		case <-sliceEnd:
			if proc.CanFreeze {
				started = r.report.started
			}
		case <-started:
			r.slices.Pause(r.report.pid)
			return false, nil
		case <-limited.Done():
			r.release()
			r.tree.Kill()
			return false, context.Cause(limited)
		case <-r.tree.Done():
			if !r.release() && r.life.Err() != nil {
				return false, context.Cause(r.life)
			}
			err := r.conclude()
			return err == nil, err
		}
	}
}

// Sample returns the result once Advance has reported done: the mean cost of one run.
func (r *Running) Sample() (*result.Sample, error) {
	if r.sample == nil {
		return nil, errors.New("the sample is not done")
	}
	return r.sample, nil
}

func (r *Running) launch(ctx context.Context) error {
	c := r.command
	self, err := os.Executable()
	if err != nil || ctx.Err() != nil {
		return cmp.Or(err, context.Cause(ctx))
	}
	env, err := json.Marshal(c.Env)
	if err != nil {
		return err
	}
	args := Launcher.Args(strconv.Itoa(r.n), c.Stdin, string(env), string(r.descendants), c.Path)
	cmd := &exec.Cmd{Path: self, Args: append(args, c.Args...), Dir: c.Dir}
	r.report.started = make(chan struct{})
	cmd.Stdout, cmd.Stderr = &r.report, io.MultiWriter(&r.last, r.stderr)
	r.slices = proc.NewSlicer(c.Timeout, &result.Outcome{State: result.Hung, Reason: fmt.Sprintf("still running after %v", c.Timeout)})
	r.tree, err = proc.Start(cmd)
	if err == nil {
		r.release = context.AfterFunc(r.life, r.tree.Kill)
	}
	return err
}

// conclude reads the report of a launcher that has ended.
func (r *Running) conclude() error {
	err := r.tree.Wait()
	_, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case err != nil && !exited:
		return err
	case json.Unmarshal(r.report.text, &r.usage) != nil:
		return fmt.Errorf("launch %s: %v\n%s", r.command.Path, err, r.last)
	case r.usage.Failure != "":
		return failure(r.usage.Failure, strings.TrimSpace(strings.ToValidUTF8(string(r.last), "")))
	}
	r.sample = r.usage.sample(r.slices.Began, r.slices.Elapsed(), r.pauses...)
	return nil
}

// A report is a writer for what a launcher prints: a line with its id at once, and a usage at its end.
type report struct {
	started chan struct{} // closed when pid is known
	pid     int
	text    []byte // after the id
}

func (r *report) Write(p []byte) (int, error) {
	r.text = append(r.text, p...)
	line, rest, complete := bytes.Cut(r.text, []byte("\n"))
	if complete && r.pid == 0 {
		r.pid, _ = strconv.Atoi(string(line))
		if r.pid > 0 {
			r.text = rest
			close(r.started)
		}
	}
	return len(p), nil
}
