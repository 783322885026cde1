// Package lock lets benchmark runs on one machine take turns.
//
// The lock is cooperative: it holds back only those who ask for it. Each
// takes a numbered ticket, a file in a folder that all users share, keeps it
// flocked, and waits until no lower ticket is. So turns are first come, first
// served, and the kernel gives up the place of a process that dies.
//
// The folder is /tmp/tare-lock, or %ProgramData%\tare-lock on Windows, unless
// TARE_LOCK_DIR names another.
package lock

import (
	"context"
	"fmt"
	"os"
	"os/user"
	"slices"
	"strconv"
	"time"
)

const (
	dirVariable  = "TARE_LOCK_DIR"
	holdVariable = "TARE_LOCK_HOLD" // the name of an ancestor's ticket

	// pollInterval is long so that waiting does not disturb the holder.
	pollInterval = 100 * time.Millisecond
)

// A Holder is a process that has the lock or is waiting for it.
type Holder struct {
	User    string
	PID     int
	Since   time.Time // when it asked
	Command string
}

// A Hold is possession of the lock. It lasts until it is released or the
// process ends.
type Hold struct {
	name string
	own  *claim // nil if the hold is an ancestor's
}

// Acquire waits its turn and returns the lock. command tells those who come
// later what they are waiting for. waiting, if not nil, is called once if
// Acquire must wait, with those ahead in the order of their turns. If ctx ends
// first, Acquire gives up its place and returns an error that matches ctx.Err().
//
// A process whose environment has the [Hold.Env] of a hold that is still held
// shares that hold and does not wait.
func Acquire(ctx context.Context, command string, waiting func(ahead []Holder)) (*Hold, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	q, err := openQueue()
	if err != nil {
		return nil, unusable(err)
	}
	if t, ok := q.ticket(os.Getenv(holdVariable)); ok {
		if held, _ := t.held(); held {
			return &Hold{name: t.name}, nil
		}
	}

	own, ahead, err := q.join(ctx, Holder{User: userName(), PID: os.Getpid(), Since: time.Now(), Command: command})
	if err != nil {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		return nil, unusable(err)
	}
	h := &Hold{name: own.name, own: own}
	if waiting != nil && len(ahead) > 0 {
		holders := make([]Holder, len(ahead))
		for i, t := range ahead {
			holders[i] = t.holder()
		}
		waiting(holders)
	}
	for _, t := range slices.Backward(ahead) {
		if err := t.wait(ctx); err != nil {
			h.Release()
			return nil, fmt.Errorf("wait for the machine lock: %w", err)
		}
	}
	return h, nil
}

// Env returns a KEY=value that lets a child process share the hold.
func (h *Hold) Env() string { return holdVariable + "=" + h.name }

// Release lets the next in line go. It does nothing to a hold that was
// inherited or is already released.
func (h *Hold) Release() error {
	if h.own == nil {
		return nil
	}
	if err := h.own.release(); err != nil {
		return fmt.Errorf("release the machine lock: %w", err)
	}
	return nil
}

func unusable(err error) error {
	return fmt.Errorf("take the machine lock: %w; set %s to a folder that you can write to", err, dirVariable)
}

func userName() string {
	if u, err := user.Current(); err == nil {
		return u.Username
	}
	return "uid " + strconv.Itoa(os.Getuid())
}
