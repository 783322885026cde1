package http1

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"os"
	"sync/atomic"
	"time"
)

// An Origin is a server.
type Origin struct {
	Address    string // host:port
	ServerName string // for its certificate; empty without TLS
}

// A Conn is a connection to one server, which it opens whenever it needs to.
type Conn struct {
	Origin
	Dial func(ctx context.Context, network, address string) (net.Conn, error)
	TLS  *tls.Config // may be nil

	// KeepRedirects puts each redirect in its Outcome, for the caller to follow.
	KeepRedirects bool

	socket  net.Conn // nil while closed
	stream  net.Conn // the socket, or TLS over it
	release func() bool
	reader  reader
	idle    time.Time // since when
}

// An Outcome is what is known of one exchange.
type Outcome struct {
	Status   int
	Bytes    int64          // of the body, once decompressed
	Redirect *http.Response // without its body
	HTTP2    bool
	Resent   bool

	// Connect includes DNS and the handshake. Delay lasts until the first byte.
	Connect, DNS, Write, Delay, Read time.Duration
}

// trusted is how long a connection may lie idle and be used without a look at it.
const trusted = 5 * time.Millisecond

// Do sends a request, and writes the body of the reply to w, unless that is nil.
// A zero deadline is none. Every call must have the same context.
//
// As in net/http, an idempotent request is sent again if a connection that has
// been used before ends without a byte of the reply.
func (c *Conn) Do(ctx context.Context, request *Request, deadline time.Time, w io.Writer, out *Outcome) error {
	watch := stopwatch{start: time.Now()}
	if c.socket != nil && (!request.idempotent || watch.start.Sub(c.idle) > trusted) && hasSpoken(c.socket) {
		c.Close()
	}
	reused := c.socket != nil
	err := c.ask(ctx, request, deadline, &watch, out)
	if err != nil && reused && request.idempotent && !errors.Is(err, os.ErrDeadlineExceeded) && ctx.Err() == nil {
		c.Close()
		out.Resent = true
		err = c.ask(ctx, request, deadline, &watch, out)
	}
	var reusable bool
	if err == nil {
		reusable, err = c.reader.read(request, c.KeepRedirects, w, out)
		out.Read = watch.lap()
	}
	c.idle = watch.start.Add(watch.last)
	if err != nil || !reusable || request.last || c.reader.buffer.Buffered() > 0 {
		c.Close()
	}
	if err != nil && !deadline.IsZero() && !time.Now().Before(deadline) {
		// A parser may have taken the line that the deadline cut short for a wrong one.
		return os.ErrDeadlineExceeded
	}
	return err
}

// ask sends a request, and waits for the first byte of the reply.
func (c *Conn) ask(ctx context.Context, request *Request, deadline time.Time, watch *stopwatch, out *Outcome) error {
	if c.socket == nil {
		err := c.open(ctx, deadline, out)
		out.Connect += watch.lap()
		if err != nil {
			return err
		}
	}
	c.socket.SetDeadline(deadline)
	_, err := c.stream.Write(request.wire)
	out.Write += watch.lap()
	if err != nil {
		return err
	}
	_, err = c.reader.buffer.Peek(1)
	out.Delay += watch.lap()
	return err
}

func (c *Conn) open(ctx context.Context, deadline time.Time, out *Outcome) error {
	dialing := ctx
	if !deadline.IsZero() {
		var cancel context.CancelFunc
		dialing, cancel = context.WithDeadline(ctx, deadline)
		defer cancel()
	}
	var lookup atomic.Int64
	start := time.Now()
	socket, err := c.Dial(httptrace.WithClientTrace(dialing, &httptrace.ClientTrace{
		DNSDone: func(httptrace.DNSDoneInfo) { lookup.Store(int64(time.Since(start))) },
	}), "tcp", c.Address)
	out.DNS += time.Duration(lookup.Load())
	if err != nil {
		return err
	}
	c.socket, c.stream = socket, quieten(socket)
	c.release = context.AfterFunc(ctx, func() { socket.Close() })
	if c.ServerName != "" {
		config := cmp.Or(c.TLS.Clone(), new(tls.Config))
		config.ServerName, config.NextProtos = c.ServerName, nil
		secure := tls.Client(c.stream, config)
		if err := secure.HandshakeContext(dialing); err != nil {
			return err
		}
		c.stream = secure
	}
	c.reader.reset(c.stream)
	return nil
}

// Close closes the connection, if it is open. The Conn can still be used.
func (c *Conn) Close() {
	if c.socket != nil {
		c.release()
		c.stream.Close()
		c.socket, c.stream = nil, nil
	}
}

// A stopwatch times one stage after another.
type stopwatch struct {
	start time.Time
	last  time.Duration
}

func (s *stopwatch) lap() time.Duration {
	before := s.last
	s.last = time.Since(s.start)
	return s.last - before
}
