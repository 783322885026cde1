// Package lock lets benchmark runs on one machine take turns.
//
// The lock is cooperative: it holds back only those who ask for it. Each
// takes a numbered ticket, a file in a folder that all users share, keeps it
// flocked, and waits until no lower ticket is. So turns are first come, first
// served, and the kernel gives up the place of a process that dies.
//
// Where a daemon is listening, perflock's or tare's, its lock is taken first.
// Tare's daemon has no queue of its own: it takes a ticket for each client.
package lock

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tare/tare/internal/sys/perflock"
	"github.com/tare/tare/internal/sys/proc"
	"github.com/tare/tare/internal/sys/procfs"
	"github.com/tare/tare/internal/sys/settings"
)

// pollInterval is long so that waiting does not disturb the holder.
const pollInterval = 100 * time.Millisecond

// A Request asks for the lock.
type Request struct {
	// Command tells those who come later what they are waiting for.
	Command string
	// Shared lets it overlap other shared holds.
	Shared bool
	// Wraps lends the hold to all descendants, whatever their environment.
	Wraps bool
	// Waiting, if not nil, is called once if there is a wait, with those ahead
	// in the order of their turns. There is at least one.
	Waiting func(ahead []Holder)
}

// A Hold is possession of the lock. It lasts until it is released or the
// process ends.
type Hold struct {
	// Inherited says that the hold is an ancestor's.
	Inherited bool
	// Recovered says that a crashed run's settings were restored on taking it,
	// and Unrecovered why they could not be.
	Recovered   bool
	Unrecovered error

	place Place
	name  string // of the ticket
	own   *claim // nil if the ticket is an ancestor's, or the daemon's

	daemon     *perflock.Client // nil if there is none
	tareDaemon bool
	tuning     *settings.Tuning
}

// Acquire takes the lock of [Here] exclusively, as a measuring command does.
// Its arguments are those of a [Request].
func Acquire(ctx context.Context, command string, waiting func(ahead []Holder)) (*Hold, error) {
	return Here().Take(ctx, Request{Command: command, Waiting: waiting})
}

// Take waits its turn and returns the lock. If ctx ends first, Take gives up
// its place and returns an error that matches ctx's cause.
//
// It shares an ancestor's hold without waiting: one whose [Hold.Env] is in the
// environment, one that wraps, or perflock's.
func (p Place) Take(ctx context.Context, r Request) (*Hold, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	q, err := openQueue(p.Dir)
	if err != nil {
		return nil, unusable(err)
	}
	h := &Hold{place: p}
	h.name, h.Inherited = q.inheritance()
	if h.Inherited {
		return h, nil
	}
	var once sync.Once
	announce := func(ahead []Holder) {
		if r.Waiting != nil && len(ahead) > 0 {
			once.Do(func() { r.Waiting(ahead) })
		}
	}
	who := newHolder(os.Getuid(), os.Getpid(), r)
	// Everyone takes the two in this order, so none waits for another in a circle.
	err = h.askDaemon(ctx, q, who, announce)
	if err == nil && !q.holds(h.name) {
		err = h.takeTicket(ctx, q, who, announce)
	}
	if err != nil {
		if h.daemon != nil {
			h.daemon.Close()
		}
		return nil, fmt.Errorf("wait for the machine lock: %w", err)
	}
	if !p.Private {
		found, err := p.Machine().Recover()
		h.Recovered = found && err == nil
		if err != nil && p.Machine().Abandoned() {
			h.Unrecovered = err
		}
	}
	return h, nil
}

// inheritance returns the ticket of an ancestor, if one has it.
func (q queue) inheritance() (name string, ok bool) {
	name = os.Getenv(holdVariable)
	if q.holds(name) {
		return name, true
	}
	// sudo empties the environment, and perflock sets nothing in it.
	tickets, _, _ := q.scan()
	if len(tickets) == 0 {
		return "", false
	}
	ancestors := proc.Ancestors()
	for _, t := range tickets {
		h := t.holder()
		holds := func(p procfs.Process) bool { return p.PID == h.PID && p.Started == h.Started }
		if h.Started != 0 && slices.ContainsFunc(ancestors, holds) {
			return t.name, true
		}
	}
	return "", false
}

func (h *Hold) askDaemon(ctx context.Context, q queue, who Holder, announce func([]Holder)) error {
	daemon, err := perflock.Dial(h.place.Socket)
	if err != nil {
		return nil // there is none
	}
	h.Inherited = perflock.Above()
	if h.Inherited {
		daemon.Close()
		return nil
	}
	h.daemon = daemon
	err = daemon.Acquire(ctx, who.Command, who.Shared, func(ahead []perflock.Entry) {
		// The folder knows the ids of some.
		tickets, _, _ := q.scan()
		all := merge(holders(tickets), ahead)
		announce(all[len(all)-len(ahead):])
	})
	if err == nil {
		h.tareDaemon, h.name, err = daemon.Greet(ctx)
	}
	return err
}

func (h *Hold) takeTicket(ctx context.Context, q queue, who Holder, announce func([]Holder)) error {
	own, err := q.join(ctx, who)
	if err != nil {
		return err
	}
	if len(own.blockers) > 0 {
		announce(holders(own.ahead))
	}
	if err := own.await(ctx); err != nil {
		own.release()
		return err
	}
	h.name, h.own = own.name, own
	return nil
}

// Env returns a KEY=value that lets a child process share the hold.
func (h *Hold) Env() string { return holdVariable + "=" + h.name }

// Daemon reports whether the lock was taken through a daemon.
func (h *Hold) Daemon() bool { return h.daemon != nil }

// Release restores the settings, and lets the next in line go. It does nothing
// to an ancestor's hold, or to one that is already released.
func (h *Hold) Release() error {
	errs := []error{h.tuning.Restore()}
	if h.own != nil {
		if err := h.own.release(); err != nil {
			errs = append(errs, fmt.Errorf("release the machine lock: %w", err))
		}
	}
	if h.daemon != nil {
		errs = append(errs, h.leaveDaemon())
	}
	h.own, h.daemon = nil, nil
	return errors.Join(errs...)
}

func (h *Hold) leaveDaemon() (err error) {
	defer h.daemon.Release()
	var reply perflock.Tuned
	if h.tareDaemon {
		reply, err = h.daemon.Tune(context.Background(), settings.Request{})
	} else {
		_, err = h.daemon.List(context.Background())
	}
	switch {
	case err != nil:
		return fmt.Errorf("the lock and its settings were lost before the end (%w); measure again", err)
	case reply.Unrestored != "":
		return errors.New(reply.Unrestored)
	}
	return nil
}

func unusable(err error) error {
	return fmt.Errorf("use the lock's queue: %w; set %s to a folder that you can write to", err, dirVariable)
}

// Tune applies settings until the hold is released, through the daemon if there
// is one, and returns those that are not in force. It is for an exclusive hold,
// and may be called once. An error means that the daemon, and so the lock, is gone.
func (h *Hold) Tune(ctx context.Context, s settings.Request) (misses []settings.Miss, err error) {
	switch {
	case h.Inherited:
		return s.Missed("the lock belongs to an outer command", "give the flag to that", true), nil
	case h.tareDaemon:
		reply, err := h.daemon.Tune(ctx, s)
		return reply.Misses, err
	case h.daemon != nil && s.Pin:
		// perflock's daemon can do this much, and the rest is tried here.
		refusal, err := h.daemon.SetGovernor(ctx, s.Percent)
		if err != nil {
			return nil, err
		}
		s.Pin, s.Percent = false, 0
		if refusal != "" {
			// Its protocol has only the text of an error.
			absent := strings.Contains(refusal, "no such file") || strings.Contains(refusal, "no power domains")
			misses = settings.Request{Pin: true}.Missed("perflock's daemon says: "+refusal, "give -governor none", absent)
		}
	}
	if s == (settings.Request{}) {
		return misses, nil
	}
	tuning, others := h.place.Machine().Apply(s, os.Getpid())
	h.tuning = tuning
	return append(misses, others...), nil
}
