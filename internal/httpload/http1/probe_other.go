//go:build !unix

package http1

import "net"

// Supported says whether a Conn can tell that a server has closed it while it lay idle.
const Supported = false

func hasSpoken(net.Conn) bool { return false }
