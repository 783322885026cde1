package lock

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"syscall"
	"time"

	"github.com/gofrs/flock"
)

const ticketSuffix = ".ticket"

// readOnly opens a ticket without hanging if its owner has made it a named pipe.
const readOnly = os.O_RDONLY | syscall.O_NONBLOCK

// A ticket is a place in a queue, good for as long as its file is flocked.
//
// The file holds a newline and then a Holder in JSON. Readers skip the first
// byte, because on Windows that is the one locked, and cannot be read.
type ticket struct {
	number     int
	name, path string
}

// flock returns a lock on t that does not create its file. Linux refuses
// O_CREAT on another user's file in a sticky folder.
func (t ticket) flock() *flock.Flock {
	return flock.New(t.path, flock.SetFlag(readOnly))
}

// held reports whether t's owner still has it.
func (t ticket) held() (bool, error) {
	probe := t.flock()
	free, err := probe.TryRLock() // shared, so that one probe does not fool another
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, fs.ErrPermission):
		// A ticket is made readable before it is flocked.
		return false, nil
	case err != nil:
		return false, err
	}
	return !free, probe.Unlock()
}

// wait returns when t is no longer held.
func (t ticket) wait(ctx context.Context) error {
	for {
		if held, err := t.held(); !held {
			return err
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(pollInterval):
		}
	}
}

// holder returns who has t, or as much as can be read.
func (t ticket) holder() Holder {
	var h Holder
	if f, err := os.OpenFile(t.path, readOnly, 0); err == nil {
		defer f.Close()
		json.NewDecoder(io.NewSectionReader(f, 1, 1<<20)).Decode(&h)
	}
	return h.tidy()
}

// holders leaves out those who have left since the tickets were found.
func holders(tickets []ticket) []Holder {
	var all []Holder
	for _, t := range tickets {
		h := t.holder()
		if held, _ := t.held(); held {
			all = append(all, h)
		}
	}
	return all
}

// A claim is a ticket that this process holds.
type claim struct {
	ticket
	lock *flock.Flock

	// ahead were in the queue when it joined, and blockers are those of them
	// that it may not overlap.
	ahead, blockers []ticket
}

// await returns when it is c's turn.
func (c *claim) await(ctx context.Context) error {
	for _, t := range slices.Backward(c.blockers) {
		if err := t.wait(ctx); err != nil {
			return err
		}
	}
	return nil
}

// claim creates t in the name of who, and flocks it.
func (t ticket) claim(who Holder) (*claim, error) {
	data, err := json.Marshal(who)
	if err != nil {
		return nil, err
	}
	f, err := os.OpenFile(t.path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return nil, err
	}
	_, err = fmt.Fprintf(f, "\n%s\n", data)
	c := &claim{ticket: t, lock: t.flock()}
	if err = errors.Join(err, f.Chmod(0o644), f.Close()); err == nil {
		err = c.lock.Lock()
	}
	if err != nil {
		os.Remove(t.path)
		return nil, err
	}
	return c, nil
}

func (c *claim) release() error {
	err := c.lock.Unlock()
	// On Windows this fails while a waiter has the file open.
	// The next to join the queue clears it then.
	os.Remove(c.path)
	return err
}
