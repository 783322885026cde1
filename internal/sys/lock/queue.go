package lock

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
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
	if err = os.Mkdir(dir, shared); err == nil {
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
