// Package service supervises servers: it starts them, waits until they are
// ready, reads what they use, and says how they died.
package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/tare/tare/internal/sys/awake"
	"github.com/tare/tare/internal/sys/cgroup"
)

// A Spec says what to start.
type Spec struct {
	Name   string // for messages
	Words  []string
	Dir    string
	Env    []string // added to tare's own
	Limits cgroup.Limits

	LogFile string
	Stdout  io.Writer // if not nil, gets standard output in place of the log
}

// Usage is what a process has used. A field is zero where the system does not tell.
type Usage struct {
	CPU            time.Duration
	Resident, Peak uint64 // bytes
}

// A Failure is a process that did not do its part.
type Failure struct {
	Name, Reason string
	Log          string
	Ended        bool // it is not just slow

	// Server, which the caller may set, is the server that the process is or was run for.
	Server string
}

func (f *Failure) Error() string {
	if f.Log == "" {
		return f.Name + " " + f.Reason
	}
	return fmt.Sprintf("%s %s; the end of its log:\n%s", f.Name, f.Reason, f.Log)
}

// Died returns the failure of a server that has ended, and nil while it runs.
func Died(name string, p *Process, when string) error {
	select {
	case <-p.Done():
	default:
		return nil
	}
	ending := cmp.Or(p.Ending(), "exited with status 0")
	return &Failure{Name: name, Reason: strings.TrimSpace(ending + " " + when), Log: p.Log(), Ended: true}
}

// Run runs a command to its end, which must come within limit.
func Run(ctx context.Context, r *Local, spec Spec, limit time.Duration) error {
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
		return &Failure{Name: spec.Name, Reason: fmt.Sprintf("did not finish in %v", limit), Log: p.Log()}
	case <-p.Done():
	}
	if p.Ending() != "" {
		return Died(spec.Name, p, "")
	}
	return nil
}

// A Check returns nil if a server is ready, or else what it saw.
type Check func(context.Context) error

// Await tries the check until it passes, the process ends, or limit has passed.
func Await(ctx context.Context, name string, p *Process, limit time.Duration, check Check) error {
	limited, cancel := awake.WithTimeout(ctx, limit)
	defer cancel()
	last := errors.New("it gave no answer")
	for pause := 5 * time.Millisecond; ; pause = min(pause*5/4, 100*time.Millisecond) {
		// One attempt that hangs must not use up all the time.
		attempt, stop := awake.WithTimeout(limited, max(limit/4, time.Second))
		err := check(attempt)
		if attempt.Err() == nil {
			last = err
		}
		stop()
		if died := Died(name, p, "before it was ready"); died != nil || err == nil {
			return died
		}
		select {
		case <-time.After(pause):
		case <-p.Done():
		case <-limited.Done():
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			reason := fmt.Sprintf("was not ready after %v (%v); if it is only slow, raise ready-timeout", limit, last)
			return &Failure{Name: name, Reason: reason, Log: p.Log()}
		}
	}
}
