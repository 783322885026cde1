package service

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"strconv"
)

// Listening checks that something accepts connections at host:port.
func Listening(ctx context.Context, address string) error {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return err
	}
	return conn.Close()
}

// Answering checks that a URL answers with a status under 400, and with the text in its body.
func Answering(ctx context.Context, client *http.Client, address, text string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return errors.Unwrap(err)
	}
	reply, err := client.Do(request)
	if err != nil {
		return errors.Unwrap(err) // without the URL, which may hold a secret
	}
	defer reply.Body.Close()
	body, err := io.ReadAll(io.LimitReader(reply.Body, 4<<20))
	switch {
	case reply.StatusCode >= 400:
		return fmt.Errorf("%s answered %s", request.URL.Path, reply.Status)
	case err == nil && !bytes.Contains(body, []byte(text)):
		return fmt.Errorf("%s answered without the text of ready-text", request.URL.Path)
	}
	return err
}

// Client returns one that keeps no connection, so that it leaves a server as it was.
func Client(insecure bool) *http.Client {
	config := &tls.Config{InsecureSkipVerify: insecure}
	return &http.Client{Transport: &http.Transport{DisableKeepAlives: true, TLSClientConfig: config}}
}

// Ports hands out free TCP ports of the loopback address. The zero value is ready.
type Ports struct{ untried []int }

// Take returns a port that is free. None comes again until all have had their turn. It
// lies below those that systems pick for outgoing connections, so that none of
// these can take it before its server does.
func (p *Ports) Take() (port int, err error) {
	const lowest, count, tries = 12000, 20000, 1000
	for range tries {
		if len(p.untried) == 0 {
			p.untried = rand.Perm(count)
		}
		port, p.untried = lowest+p.untried[0], p.untried[1:]
		var l net.Listener
		if l, err = net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(port)); err == nil {
			return port, l.Close()
		}
	}
	return 0, fmt.Errorf("find a free port on 127.0.0.1: %w", err)
}
