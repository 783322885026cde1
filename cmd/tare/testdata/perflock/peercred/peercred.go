// Package peercred stands in for perflock's one dependency, which not every
// module proxy serves. perflock uses it only to name users in its list.
package peercred

import (
	"net"
	"os"
	"strconv"
)

// Creds are a client's. In the tests, all clients run as the daemon's own user.
type Creds struct{}

func Get(net.Conn) (*Creds, error) { return new(Creds), nil }

func (*Creds) UserID() (string, bool) { return strconv.Itoa(os.Getuid()), true }
