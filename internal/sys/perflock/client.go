package perflock

import (
	"context"
	"debug/buildinfo"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path"
	"slices"
	"time"

	"github.com/tare/tare/internal/sys/awake"
	"github.com/tare/tare/internal/sys/proc"
	"github.com/tare/tare/internal/sys/procfs"
	"github.com/tare/tare/internal/sys/settings"
)

// patience bounds the wait for any reply but the lock itself. Taking hundreds
// of cores offline is the slowest thing that a daemon does.
const patience = time.Minute

// A Client is a connection to a daemon, perflock's or tare's. After an error
// it is good only for closing.
type Client struct {
	socket string
	conn   *net.UnixConn
	out    *gob.Encoder
	in     *gob.Decoder
}

// Dial connects to the daemon at socket.
func Dial(socket string) (*Client, error) {
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Net: "unix", Name: socket})
	if err != nil {
		return nil, err
	}
	return &Client{socket, conn, gob.NewEncoder(conn), gob.NewDecoder(conn)}, nil
}

func (c *Client) call(ctx context.Context, request envelope, reply any) error {
	ctx, cancel := awake.WithTimeoutCause(ctx, patience, errors.New("it does not answer"))
	defer cancel()
	if err := c.out.Encode(request); err != nil {
		return c.failed(err)
	}
	return c.receive(ctx, reply)
}

func (c *Client) receive(ctx context.Context, reply any) error {
	stop := context.AfterFunc(ctx, func() { c.conn.Close() })
	err := c.in.Decode(reply)
	if !stop() {
		err = context.Cause(ctx)
	}
	return c.failed(err)
}

func (c *Client) failed(err error) error {
	if _, broken := errors.AsType[*os.SyscallError](err); broken || errors.Is(err, io.EOF) {
		err = errors.New("it hung up")
	}
	if err != nil {
		return fmt.Errorf("ask the daemon at %s: %w", c.socket, err)
	}
	return nil
}

// Acquire waits for the lock. If it must wait, it first calls waiting with those ahead.
func (c *Client) Acquire(ctx context.Context, command string, shared bool, waiting func(ahead []Entry)) error {
	var taken bool
	var ahead []Entry
	// The holder may leave between the two requests.
	for try := 0; len(ahead) == 0 && try < 3; try++ {
		err := c.call(ctx, envelope{Action: Acquire{shared, true, command}}, &taken)
		if err != nil || taken {
			return err
		}
		if ahead, err = c.List(ctx); err != nil {
			return err
		}
	}
	if err := c.out.Encode(envelope{Action: Acquire{shared, false, command}}); err != nil {
		return c.failed(err)
	}
	if len(ahead) > 0 {
		waiting(ahead)
	}
	if err := c.receive(ctx, &taken); err != nil || taken {
		return err
	}
	return c.failed(errors.New("it refused the lock"))
}

// List returns the holders and then the waiters.
func (c *Client) List(ctx context.Context) ([]Entry, error) {
	var lines []string
	if err := c.call(ctx, envelope{Action: List{}}, &lines); err != nil {
		return nil, err
	}
	entries := make([]Entry, len(lines))
	for i, line := range lines {
		entries[i] = parseEntry(line)
	}
	return entries, nil
}

// Greet reports whether the daemon is tare's and, if so, which ticket it holds
// for this client.
func (c *Client) Greet(ctx context.Context) (tare bool, ticket string, err error) {
	var reply []string
	if err := c.call(ctx, envelope{Action: List{}, Greeting: true}, &reply); err != nil || len(reply) < 2 || reply[0] != greeting {
		return false, "", err
	}
	return true, reply[1], nil
}

// SetGovernor pins the frequency. refusal is why the daemon could not.
func (c *Client) SetGovernor(ctx context.Context, percent int) (refusal string, err error) {
	err = c.call(ctx, envelope{Action: SetGovernor{percent}}, &refusal)
	return refusal, err
}

// Tune is only for tare's daemon.
func (c *Client) Tune(ctx context.Context, s settings.Request) (reply Tuned, err error) {
	err = c.call(ctx, envelope{Action: Tune{s}}, &reply)
	return reply, err
}

// Release hangs up, and waits until the daemon has too. By then it has restored
// the settings and freed the lock.
func (c *Client) Release() {
	if c.conn.CloseWrite() == nil && c.conn.SetReadDeadline(time.Now().Add(patience)) == nil {
		_, _ = io.Copy(io.Discard, c.conn)
	}
	c.Close()
}

// Close hangs up.
func (c *Client) Close() { c.conn.Close() }

// Above reports whether this process runs under perflock, which then holds the
// lock for it. perflock leaves no sign of that in the environment.
func Above() bool {
	return slices.ContainsFunc(proc.Ancestors(), func(p procfs.Process) bool {
		if p.Name == "perflock" {
			return true
		}
		// It may have been installed under another name.
		info, err := buildinfo.ReadFile(fmt.Sprintf("/proc/%d/exe", p.PID))
		return err == nil && path.Base(info.Path) == "perflock"
	})
}
