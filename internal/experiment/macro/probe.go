package macro

import (
	"bufio"
	"bytes"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"net"
	"strings"
	"sync"
	"time"

	"github.com/tare/tare/internal/sys/awake"
)

//go:embed probe/probe.go
var probeFile []byte

// probeSource returns the file that is added to every service.
func probeSource() []byte { return bytes.TrimPrefix(probeFile, []byte("//go:build ignore")) }

// probeTimeout allows for two collections of a large heap on a busy machine.
const probeTimeout = time.Minute

// A probe is tare's end of the connection that a service makes as it starts.
type probe struct {
	listener *net.TCPListener

	mu      sync.Mutex
	conn    net.Conn
	replies *bufio.Reader
}

// runtimeState is what a probe reads. The first four fields count from the start.
type runtimeState struct {
	bytes, allocations, collections uint64
	collecting                      time.Duration // CPU time, as the runtime estimates it
	heap, goal                      uint64
	goroutines, procs               int
}

func newProbe() (*probe, error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	return &probe{listener: listener}, err
}

func (p *probe) env() string { return "TARE_PROBE=" + p.listener.Addr().String() }

// connect is a check that the service has called.
func (p *probe) connect(context.Context) (err error) {
	if p.conn != nil {
		return nil
	}
	_ = p.listener.SetDeadline(time.Now().Add(20 * time.Millisecond))
	if p.conn, err = p.listener.Accept(); err != nil {
		return errors.New("its packages were still being initialised")
	}
	p.replies = bufio.NewReader(p.conn)
	return p.listener.Close()
}

func (p *probe) close() {
	p.listener.Close()
	if p.conn != nil {
		p.conn.Close()
	}
}

// tell sends each command in turn, and returns the last reply.
func (p *probe) tell(ctx context.Context, commands ...string) (reply string, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	ctx, cancel := awake.WithTimeout(ctx, probeTimeout)
	defer cancel()
	defer context.AfterFunc(ctx, func() { p.conn.Close() })()
	for _, command := range commands {
		if _, err = fmt.Fprintln(p.conn, command); err == nil {
			reply, err = p.replies.ReadString('\n')
		}
		if err != nil {
			return "", fmt.Errorf("%w: %w", errSilent, err)
		}
		if complaint, failed := strings.CutPrefix(reply, "error "); failed {
			return "", fmt.Errorf("the service could not record: %s", strings.TrimSpace(complaint))
		}
	}
	return reply, nil
}

var errSilent = errors.New("stopped answering tare's probe")

// read returns the state of the runtime, after any other commands.
func (p *probe) read(ctx context.Context, first ...string) (s runtimeState, err error) {
	reply, err := p.tell(ctx, append(first, "read")...)
	if err == nil {
		_, err = fmt.Sscan(reply, &s.bytes, &s.allocations, &s.heap, &s.goal, &s.collections, &s.collecting, &s.goroutines, &s.procs)
	}
	return s, err
}
