package lock

import (
	"context"
	"fmt"
	"os/user"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/tare/tare/internal/sys/perflock"
	"github.com/tare/tare/internal/sys/proc"
)

// A Holder is a process that has the lock or is waiting for it.
type Holder struct {
	perflock.Entry
	PID int // zero if only perflock's daemon knows it

	// Started is the start time of a process that holds the lock for its
	// descendants, and zero for any other.
	Started int64 `json:",omitempty"`
}

func newHolder(uid, pid int, r Request) Holder {
	h := Holder{PID: pid, Entry: perflock.Entry{User: userName(uid), Since: time.Now(), Command: r.Command, Shared: r.Shared}}
	if p, ok := proc.Find(pid); ok && r.Wraps {
		h.Started = p.Started
	}
	return h.tidy()
}

// String describes h in a sentence.
func (h Holder) String() string {
	if h.PID == 0 {
		return fmt.Sprintf("%s (run by %s)", h.Command, h.User)
	}
	return fmt.Sprintf("%s (process %d of %s)", h.Command, h.PID, h.User)
}

// tidy makes h, which another user may have written, fit to print.
func (h Holder) tidy() Holder {
	const most = 4096
	clean := func(text string) string {
		if len(text) > most {
			text = strings.ToValidUTF8(text[:most-3], "") + "..."
		}
		return strings.Map(func(r rune) rune {
			if unicode.IsControl(r) {
				return ' '
			}
			return r
		}, strings.ToValidUTF8(text, "?"))
	}
	h.User, h.Command = clean(h.User), clean(h.Command)
	return h
}

func userName(uid int) string {
	u, err := user.LookupId(strconv.Itoa(uid))
	if uid < 0 { // on Windows
		u, err = user.Current()
	}
	if err != nil {
		return "uid " + strconv.Itoa(uid)
	}
	return u.Username
}

// List returns the holders and then the waiters, the daemon's among them.
func (p Place) List(ctx context.Context) ([]Holder, error) {
	q, err := openQueue(p.Dir)
	if err != nil {
		return nil, unusable(err)
	}
	var entries []perflock.Entry
	if daemon, err := perflock.Dial(p.Socket); err == nil {
		defer daemon.Close()
		if entries, err = daemon.List(ctx); err != nil {
			return nil, err
		}
	}
	tickets, _, err := q.scan()
	if err != nil {
		return nil, unusable(err)
	}
	return merge(holders(tickets), entries), nil
}

// merge returns one queue from a folder's and a daemon's. A holder may be in
// both. One that is only in the folder came before the daemon did.
func merge(local []Holder, entries []perflock.Entry) []Holder {
	var known []Holder
	for _, e := range entries {
		h := Holder{Entry: e}.tidy()
		same := func(l Holder) bool { return l.User == h.User && l.Command == h.Command && l.Shared == h.Shared }
		if i := slices.IndexFunc(local, same); i >= 0 {
			h.PID = local[i].PID
			local = slices.Delete(local, i, i+1)
		}
		known = append(known, h)
	}
	return append(local, known...)
}
