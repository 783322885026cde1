package perflock

import (
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
)

// Listen opens a socket to all users. It takes over one that a dead daemon
// left, but not a live daemon's, nor any other kind of file.
func Listen(socket string) (*net.UnixListener, error) {
	if runtime.GOOS != "linux" && runtime.GOOS != "darwin" {
		return nil, errors.New("the daemon needs Linux or macOS; tare lock queues without it")
	}
	other, err := Dial(socket)
	if err == nil {
		other.Close()
		return nil, fmt.Errorf("a daemon is already listening at %s; stop it, or give another -socket", socket)
	}
	abstract := runtime.GOOS == "linux" && strings.HasPrefix(socket, "@")
	if info, absent := os.Lstat(socket); !abstract && absent == nil {
		if info.Mode().Type() != fs.ModeSocket {
			return nil, fmt.Errorf("%s exists and is not a socket; give another -socket", socket)
		}
		if errors.Is(err, syscall.ECONNREFUSED) {
			_ = os.Remove(socket)
		}
	} else if !abstract {
		_ = os.MkdirAll(filepath.Dir(socket), 0o755)
	}
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Net: "unix", Name: socket})
	if err != nil {
		return nil, fmt.Errorf("%w; run the daemon as root, or give as -socket a short path that you can write to", err)
	}
	if !abstract {
		if err := os.Chmod(socket, 0o666); err != nil {
			listener.Close()
			return nil, err
		}
	}
	return listener, nil
}

// A Peer is who the kernel says made a connection.
type Peer struct{ UID, PID int }

// Identify returns the peer of conn.
func Identify(conn *net.UnixConn) (peer Peer, err error) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return Peer{}, err
	}
	if err := raw.Control(func(fd uintptr) { peer, err = identify(int(fd)) }); err != nil {
		return Peer{}, err
	}
	return peer, err
}

// mostBytes bounds all that one client may send. perflock sends its command
// twice, and little else.
const mostBytes = 1 << 20

// A Session is the daemon's end of a connection.
type Session struct {
	in  *gob.Decoder
	out *gob.Encoder
}

// NewSession starts reading from conn.
func NewSession(conn io.ReadWriter) *Session {
	return &Session{gob.NewDecoder(io.LimitReader(conn, mostBytes)), gob.NewEncoder(conn)}
}

// Next returns the next request, or io.EOF when the client has hung up.
func (s *Session) Next() (any, error) {
	var e envelope
	if err := s.in.Decode(&e); err != nil {
		return nil, err
	}
	switch e.Action.(type) {
	case List:
		if e.Greeting {
			return Greet{}, nil
		}
	case Acquire, SetGovernor, Tune:
	default:
		return nil, errors.New("unknown request")
	}
	return e.Action, nil
}

// Reply answers the last request.
func (s *Session) Reply(value any) error { return s.out.Encode(value) }
