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

// openQueue returns the machine's queue. A folder that it has to create is
// open to all users; one that exists keeps its mode.
func openQueue() (queue, error) {
	dir, err := filepath.Abs(cmp.Or(os.Getenv(dirVariable), defaultDir()))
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

// defaultDir avoids os.TempDir where it can, as that differs between users.
func defaultDir() string {
	parent := "/tmp"
	if runtime.GOOS == "windows" {
		parent = os.Getenv("ProgramData")
	}
	if info, err := os.Stat(parent); err != nil || !info.IsDir() {
		parent = os.TempDir()
	}
	return filepath.Join(parent, "tare-lock")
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

// join clears stale tickets and issues the next to who. It also returns the
// tickets that are ahead of it, in order.
func (q queue) join(ctx context.Context, who Holder) (own *claim, ahead []ticket, err error) {
	guard := q.guard()
	if _, err := guard.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return nil, nil, err
	}
	defer guard.Unlock()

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
			ahead = append(ahead, t)
		} else {
			os.Remove(t.path) // fails, harmlessly, for another user's
		}
	}
	slices.SortFunc(ahead, func(a, b ticket) int { return cmp.Compare(a.number, b.number) })

	number := 1
	if len(ahead) > 0 {
		number += ahead[len(ahead)-1].number
	}
	// Numbers come round again. The random part keeps a later ticket from
	// being taken for this one by a waiter or by an orphaned child.
	t, _ := q.ticket(fmt.Sprintf("%06d-%s%s", number, rand.Text(), ticketSuffix))
	own, err = t.claim(who)
	return own, ahead, err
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
