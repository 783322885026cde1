package lock

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"time"
	"unicode"

	"github.com/gofrs/flock"
)

const ticketSuffix = ".ticket"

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
	return flock.New(t.path, flock.SetFlag(os.O_RDONLY))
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
			return ctx.Err()
		case <-time.After(pollInterval):
		}
	}
}

// holder returns who has t, or as much as can be read. Another user may have
// written it, so it is made safe to print.
func (t ticket) holder() Holder {
	var h Holder
	if f, err := os.Open(t.path); err == nil {
		defer f.Close()
		json.NewDecoder(io.NewSectionReader(f, 1, 1<<20)).Decode(&h)
	}
	printable := func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}
	h.User, h.Command = strings.Map(printable, h.User), strings.Map(printable, h.Command)
	return h
}

// A claim is a ticket that this process holds.
type claim struct {
	ticket
	lock *flock.Flock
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
	c := &claim{t, t.flock()}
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
