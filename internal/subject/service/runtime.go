package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"text/tabwriter"
	"time"

	"github.com/tare/tare/internal/sys/awake"
	"github.com/tare/tare/internal/sys/cgroup"
	"github.com/tare/tare/internal/sys/container"
	"github.com/tare/tare/internal/sys/proc"
	"github.com/tare/tare/internal/text/secret"
)

// A Spec says what to start.
type Spec struct {
	Name   string // for messages
	Server string // the name of the server that it is or is run for, if any
	Words  []string
	Dir    string
	Env    []string // added to tare's own
	Limits cgroup.Limits

	LogFile string
	Stdout  io.Writer // if not nil, gets standard output in place of the log
}

// A Runtime starts processes, none of which outlives its own. The zero value is ready.
type Runtime struct {
	Env     []string   // for every process of a Stack
	Secrets secret.Set // gains the values of {{env.NAME}}

	Progress func(line string) // if not nil, is told how a pull is going

	ports      Ports
	owners     map[int]*Process  // the servers that listen on them, as far as is known
	stopping   sync.Mutex        // guards that while several stacks stop
	engine     *container.Engine // nil until it is needed
	groups     *cgroup.Tree
	unconfined error
}

// Start starts a program. If the limits cannot be applied, it goes on without them.
func (r *Runtime) Start(spec Spec) (*Process, error) {
	path, err := proc.LookPath(spec.Words[0], spec.Dir)
	if err != nil {
		return nil, fmt.Errorf("%s cannot run %s: %w; install it, or give its path", spec.Name, spec.Words[0], err)
	}
	// The process writes its log itself, so that tare spends no time on it.
	log, err := os.Create(spec.LogFile)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd := &exec.Cmd{Path: path, Args: spec.Words, Dir: spec.Dir, Stdout: cmp.Or(spec.Stdout, io.Writer(log)), Stderr: log}
	cmd.Env = append(cmd.Environ(), spec.Env...)
	group, unconfined := r.group(spec.Limits)
	r.unconfined = cmp.Or(r.unconfined, unconfined)
	p := &Process{Spec: spec, group: group}
	if p.group != nil {
		p.group.Confine(cmd)
	}
	if p.tree, err = proc.Start(cmd); err != nil {
		p.release()
		return nil, fmt.Errorf("start %s: %w", spec.Name, err)
	}
	p.reaper = cmd.Process.Pid
	return p, nil
}

// group returns a group with as many of the limits as can be applied, or nil, and why that is not all of them.
func (r *Runtime) group(limits cgroup.Limits) (_ *cgroup.Group, err error) {
	if limits == (cgroup.Limits{}) {
		return nil, nil
	}
	if r.groups == nil {
		if r.groups, err = cgroup.Open("/"); err != nil {
			return nil, err
		}
		if err := r.groups.Guard(); err != nil {
			return nil, err
		}
	}
	granted, withheld := r.groups.Grant(limits)
	g, err := r.groups.New(granted)
	return g, cmp.Or(err, withheld)
}

// Unconfined returns why limits were not applied, or nil if all have been since the last outermost stack was made.
func (r *Runtime) Unconfined() error { return r.unconfined }

// Close frees the control groups and all that was made in the engine, once the processes have been stopped.
func (r *Runtime) Close() (err error) {
	if r.engine != nil {
		err = r.engine.Close()
	}
	if r.groups != nil {
		err = errors.Join(err, r.groups.Close())
	}
	r.engine, r.groups = nil, nil
	return err
}

// Run runs a command to its end, which must come within limit.
func (r *Runtime) Run(ctx context.Context, spec Spec, limit time.Duration) error {
	p, err := r.Start(spec)
	if err != nil {
		return err
	}
	defer p.Stop()
	limited, cancel := awake.WithTimeout(ctx, limit)
	defer cancel()
	select {
	case <-limited.Done():
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		return p.Failure(fmt.Sprintf("did not finish in %v", limit))
	case <-p.Done():
	}
	if p.Ending() != "" {
		return p.Died("")
	}
	return nil
}

// NoteSecrets adds those in a plan's arguments and variables to the runtime's, since its log may repeat them.
func (r *Runtime) NoteSecrets(plan Plan) {
	r.Secrets.AddWords(plan.Run)
	for name, value := range plan.Env {
		r.Secrets.AddEnv([]string{name + "=" + value})
	}
}

// Scrub returns what a process printed, or a text that may quote that, without any secret.
func (r *Runtime) Scrub(text string) string {
	r.Secrets.AddInherited(os.Environ(), nil)
	return r.Secrets.Output(text)
}

// Tabulate writes what stacks have listed, in columns and without any secret.
func (r *Runtime) Tabulate(w io.Writer, listing string) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprint(table, r.Scrub(listing))
	return table.Flush()
}
