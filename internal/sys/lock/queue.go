package lock

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/gofrs/flock"
)

// A queue is a folder of tickets.
type queue struct{ dir string }

// openQueue returns the queue in dir. A folder that it has to create is
// open to all users; one that exists keeps its mode.
func openQueue(dir string) (queue, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return queue{}, err
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o777); err != nil {
		return queue{}, err
	}
	const shared = 0o777 | fs.ModeSticky
	err = os.Mkdir(dir, shared)
	if err == nil {
		err = os.Chmod(dir, shared) // whatever the umask
	} else if errors.Is(err, fs.ErrExist) {
		err = nil
	}
	return queue{dir}, err
}

// guard returns the lock that is held while a ticket is issued. Without it,
// two could get one number, and a new ticket could be cleared as stale before
// it was flocked.
func (q queue) guard() *flock.Flock {
	if runtime.GOOS == "windows" { // which cannot lock a folder
		return flock.New(filepath.Join(q.dir, "guard"), flock.SetPermissions(0o666))
	}
	return flock.New(q.dir, flock.SetFlag(os.O_RDONLY))
}

// scan returns the tickets that are held, in order, and those that are not.
func (q queue) scan() (live, stale []ticket, err error) {
	files, err := os.ReadDir(q.dir)
	if err != nil {
		return nil, nil, err
	}
	for _, file := range files {
		t, ok := q.ticket(file.Name())
		if !ok || !file.Type().IsRegular() {
			continue
		}
		if held, err := t.held(); err != nil {
			return nil, nil, err
		} else if held {
			live = append(live, t)
		} else {
			stale = append(stale, t)
		}
	}
	slices.SortFunc(live, func(a, b ticket) int { return cmp.Compare(a.number, b.number) })
	return live, stale, nil
}

// join clears stale tickets and issues the next to who.
func (q queue) join(ctx context.Context, who Holder) (*claim, error) {
	guard := q.guard()
	if _, err := guard.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return nil, cmp.Or(context.Cause(ctx), unusable(err))
	}
	defer guard.Unlock()

	ahead, stale, err := q.scan()
	if err != nil {
		return nil, unusable(err)
	}
	for _, t := range stale {
		os.Remove(t.path) // fails, harmlessly, for another user's
	}
	number := 1
	if len(ahead) > 0 {
		number += ahead[len(ahead)-1].number
	}
	// Numbers come round again. The random part keeps a later ticket from
	// being taken for this one by a waiter or by an orphaned child.
	t, _ := q.ticket(fmt.Sprintf("%06d-%s%s", number, rand.Text(), ticketSuffix))
	own, err := t.claim(who)
	if err != nil {
		return nil, unusable(err)
	}
	own.ahead = ahead
	own.blockers = slices.DeleteFunc(slices.Clone(ahead), func(t ticket) bool { return who.Shared && t.holder().Shared })
	return own, nil
}

// holds reports whether name is that of a ticket that is held.
func (q queue) holds(name string) bool {
	t, ok := q.ticket(name)
	if ok {
		ok, _ = t.held()
	}
	return ok
}

// ticket returns the ticket called name, if that is the name of one.
func (q queue) ticket(name string) (ticket, bool) {
	digits, _, _ := strings.Cut(name, "-")
	number, err := strconv.Atoi(digits)
	if err != nil || !strings.HasSuffix(name, ticketSuffix) || name != filepath.Base(name) {
		return ticket{}, false
	}
	return ticket{number: number, name: name, path: filepath.Join(q.dir, name)}, true
}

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
	if err != nil {
		return false, unlessFree(err)
	}
	return !free, probe.Unlock()
}

// unlessFree drops an error that shows a ticket not to be held: it is gone or, since one is
// made readable before it is flocked, cannot be read.
func unlessFree(err error) error {
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
		return nil
	}
	return err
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
		probe := t.flock()
		_, err := probe.TryRLockContext(ctx, pollInterval)
		if err := cmp.Or(unlessFree(err), probe.Unlock()); err != nil {
			return cmp.Or(context.Cause(ctx), err)
		}
	}
	return nil
}

// claim creates t in the name of who, and flocks it.
func (t ticket) claim(who Holder) (*claim, error) {
	f, err := os.OpenFile(t.path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return nil, err
	}
	data, _ := json.Marshal(who) // only a year beyond 9999 could fail
	_, err = fmt.Fprintf(f, "\n%s\n", data)
	c := &claim{ticket: t, lock: t.flock()}
	err = errors.Join(err, f.Chmod(0o644), f.Close())
	if err == nil {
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
