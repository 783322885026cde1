package lock

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"time"

	"github.com/tare/tare/internal/sys/perflock"
	"github.com/tare/tare/internal/sys/proc"
	"github.com/tare/tare/internal/sys/procfs"
	"github.com/tare/tare/internal/sys/settings"
)

// mostConnections is how many one user may have open, so that none can use up
// the daemon's files or memory.
const mostConnections = 256

// A daemon takes tickets and changes settings for clients that it does not trust.
type daemon struct {
	Place
	log func(string)

	mu   sync.Mutex // guards open, and calls of log
	open map[int]int
}

// Serve answers perflock's clients and tare's at the socket until ctx ends, and
// restores the settings before it returns. It tells log when it is listening,
// and of any trouble.
func (p Place) Serve(ctx context.Context, log func(string)) error {
	if _, err := openQueue(p.Dir); err != nil {
		return unusable(err)
	}
	listener, err := perflock.Listen(p.Socket)
	if err != nil {
		return err
	}
	defer listener.Close()
	defer context.AfterFunc(ctx, func() { listener.Close() })()
	d := &daemon{Place: p, log: log, open: make(map[int]int)}
	d.recover()
	d.say("listening at %s", p.Socket)

	var clients sync.WaitGroup
	defer clients.Wait()
	for {
		conn, err := listener.AcceptUnix()
		switch {
		case err == nil:
			clients.Go(func() { d.serve(ctx, conn) })
		case ctx.Err() != nil:
			return nil
		default: // such as a want of files, which passes
			d.say("%v", err)
			time.Sleep(pollInterval)
		}
	}
}

func (d *daemon) say(format string, args ...any) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.log(fmt.Sprintf(format, args...))
}

func (d *daemon) recover() {
	if d.Private {
		return
	}
	if found, err := d.Machine().Recover(); err != nil && !errors.Is(err, settings.ErrInUse) {
		d.say("%v", err)
	} else if found {
		d.say("restored the settings that a crashed run had left")
	}
}

// count adds to a user's open connections, and returns how many there are.
func (d *daemon) count(uid, more int) int {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.open[uid] += more
	return d.open[uid]
}

func (d *daemon) serve(ctx context.Context, conn *net.UnixConn) {
	defer conn.Close()
	peer, err := perflock.Identify(conn)
	if err != nil {
		d.say("identify a client: %v", err)
		return
	}
	defer d.count(peer.UID, -1)
	if d.count(peer.UID, 1) > mostConnections {
		d.say("refused %s, who has %d connections open", userName(peer.UID), mostConnections)
		return
	}
	// A client that reads no replies must not hold up the daemon's end.
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	c := &client{daemon: d, peer: peer}
	c.process, _ = proc.Find(peer.PID)
	defer c.leave()
	if err := c.converse(ctx, perflock.NewSession(conn)); err != nil && !errors.Is(err, io.EOF) && ctx.Err() == nil {
		d.say("dropped process %d of %s: %.200v", peer.PID, userName(peer.UID), err)
	}
}

// A client is what the daemon holds for one connection.
type client struct {
	*daemon
	peer    perflock.Peer
	process procfs.Process // as it was on connecting

	claim  *claim
	shared bool
	tuning *settings.Tuning
}

func (c *client) converse(ctx context.Context, session *perflock.Session) error {
	// Reading goes on during the wait for the lock, to notice a client that left.
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	requests := make(chan any, 1)
	go func() {
		defer close(requests)
		for {
			request, err := session.Next()
			if err != nil {
				cancel(err)
				return
			}
			select {
			case requests <- request:
			default:
				cancel(errors.New("it sent requests without waiting for replies"))
				return
			}
		}
	}()
	for request := range requests {
		reply, err := c.answer(ctx, request)
		if err == nil {
			err = session.Reply(reply)
		}
		if err != nil {
			return err
		}
	}
	return context.Cause(ctx)
}

func (c *client) answer(ctx context.Context, request any) (any, error) {
	switch r := request.(type) {
	case perflock.Acquire:
		return c.acquire(ctx, r)
	case perflock.Greet:
		if c.claim == nil {
			return perflock.Greeting(""), nil
		}
		return perflock.Greeting(c.claim.name), nil
	case perflock.Tune:
		return c.tune(r.Settings), nil
	case perflock.SetGovernor:
		if reply := c.tune(settings.Request{Pin: true, Percent: r.Percent}); len(reply.Misses) > 0 {
			// perflock shows its user none of this.
			if m := reply.Misses[0]; !m.Unavailable {
				c.say("%s not applied for %s: %s", m.Setting, userName(c.peer.UID), m.Reason)
			}
			return reply.Misses[0].Reason, nil
		}
		return "", nil
	}
	q, err := openQueue(c.Dir)
	if err != nil {
		return nil, err
	}
	tickets, _, err := q.scan()
	var lines []string
	for _, h := range holders(tickets) {
		lines = append(lines, h.Line())
	}
	return lines, err
}

func (c *client) acquire(ctx context.Context, r perflock.Acquire) (taken bool, err error) {
	if c.claim != nil {
		return false, errors.New("it asked for the lock twice")
	}
	q, err := openQueue(c.Dir) // which a cleaner of /tmp may have removed
	if err != nil {
		return false, err
	}
	c.claim, err = q.join(ctx, newHolder(c.peer.UID, c.peer.PID, Request{Command: r.Msg, Shared: r.Shared, Wraps: true}))
	if err != nil {
		return false, err
	}
	c.shared = r.Shared
	if r.NonBlocking && len(c.claim.blockers) > 0 {
		c.leave()
		return false, nil
	}
	if err := c.claim.await(ctx); err != nil {
		return false, err
	}
	c.recover()
	return true, nil
}

func (c *client) tune(s settings.Request) (reply perflock.Tuned) {
	reply.Unrestored = c.restore()
	// An id must not lead the daemon to move a stranger who has since been given it.
	now, alive := proc.Find(c.peer.PID)
	switch {
	case s == (settings.Request{}):
	case c.claim == nil || c.shared:
		reply.Misses = s.Missed("settings need the exclusive lock", "leave out -shared", false)
	case s.Cores != "" && (!alive || now.Started != c.process.Started):
		reply.Misses = s.Missed("the daemon cannot see this process, to give it cores", "leave out -cores", false)
	default:
		c.tuning, reply.Misses = c.Machine().Apply(s, c.peer.PID)
	}
	return reply
}

// restore returns an error as text, or nothing.
func (c *client) restore() string {
	if err := c.tuning.Restore(); err != nil {
		c.say("%v", err)
		return err.Error()
	}
	return ""
}

func (c *client) leave() {
	c.restore()
	if c.claim != nil {
		c.claim.release()
		c.claim = nil
	}
}
