// Package service supervises servers: it starts them, waits until they are
// ready, reads what they use, and says how they died. Its types are for one
// goroutine at a time.
package service

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/tare/tare/internal/sys/awake"
	"github.com/tare/tare/internal/sys/cgroup"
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

// Usage is what a process has used. A field is zero where the system does not tell.
type Usage struct {
	CPU            time.Duration
	Resident, Peak uint64 // bytes
}

// A Failure is a process that did not do its part.
type Failure struct {
	Name, Reason string
	Log          string
	Ended        bool   // it is not just slow
	Server       string // as in Spec
}

func (f *Failure) Error() string {
	if f.Log == "" {
		return f.Name + " " + f.Reason
	}
	return fmt.Sprintf("%s %s; the end of its log:\n%s", f.Name, f.Reason, f.Log)
}

// Failure returns a failure of p for the given reason.
func (p *Process) Failure(reason string) *Failure {
	return &Failure{Name: p.Name, Server: p.Server, Reason: reason, Log: p.Log()}
}

// Died returns the failure of a process that has ended, and nil while it runs.
func (p *Process) Died(when string) error {
	select {
	case <-p.Done():
	default:
		return nil
	}
	failure := p.Failure(strings.TrimSpace(cmp.Or(p.Ending(), "exited with status 0") + " " + when))
	failure.Ended = true
	return failure
}

// Run runs a command to its end, which must come within limit.
func (l *Local) Run(ctx context.Context, spec Spec, limit time.Duration) error {
	p, err := l.Start(spec)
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

// Await tries the check until it passes, the process ends, or limit has passed. The
// check returns nil if the server is ready, or else what it saw.
func (p *Process) Await(ctx context.Context, limit time.Duration, check func(context.Context) error) error {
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
		if died := p.Died("before it was ready"); died != nil || err == nil {
			return died
		}
		select {
		case <-time.After(pause):
		case <-p.Done():
		case <-limited.Done():
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			return p.Failure(fmt.Sprintf("was not ready after %v (%v); if it is only slow, raise ready-timeout", limit, last))
		}
	}
}

// Listening checks that something accepts connections at host:port.
func Listening(ctx context.Context, address string) error {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return err
	}
	return conn.Close()
}

// Answering checks that a URL answers with a status under 400, and with the text in its body.
func Answering(ctx context.Context, client *http.Client, address, text string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return errors.Unwrap(err)
	}
	reply, err := client.Do(request)
	if err != nil {
		return errors.Unwrap(err) // without the URL, which may hold a secret
	}
	defer reply.Body.Close()
	body, err := io.ReadAll(io.LimitReader(reply.Body, 4<<20))
	switch {
	case reply.StatusCode >= 400:
		return fmt.Errorf("%s answered %s", request.URL.Path, reply.Status)
	case err == nil && !bytes.Contains(body, []byte(text)):
		return fmt.Errorf("%s answered without the text of ready-text", request.URL.Path)
	}
	return err
}

// Client returns one that keeps no connection, so that it leaves a server as it was.
func Client(insecure bool) *http.Client {
	config := &tls.Config{InsecureSkipVerify: insecure}
	return &http.Client{Transport: &http.Transport{DisableKeepAlives: true, TLSClientConfig: config}}
}

// Ports hands out free TCP ports of the loopback address. The zero value is ready.
type Ports struct{ untried []int }

// Take returns a port that is free. None comes again until all have had their turn. It
// lies below those that systems pick for outgoing connections, so that none of
// these can take it before its server does.
func (p *Ports) Take() (port int, err error) {
	const lowest, count, tries = 12000, 20000, 1000
	for range tries {
		if len(p.untried) == 0 {
			p.untried = rand.Perm(count)
		}
		port, p.untried = lowest+p.untried[0], p.untried[1:]
		var l net.Listener
		l, err = net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(port))
		if err == nil {
			return port, l.Close()
		}
	}
	return 0, fmt.Errorf("find a free port on 127.0.0.1: %w", err)
}
