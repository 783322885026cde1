//go:build !linux

package http1

import "net"

func quieten(conn net.Conn) net.Conn { return conn }
