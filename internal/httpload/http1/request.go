// Package http1 sends the same HTTP/1.1 request many times, for a fraction of the
// processor time of net/http. A request is encoded once, and a connection is used
// by the goroutine that waits for it.
//
// It has no opinions of its own: net/http encodes the request, and parses any
// reply that is not of the plainest kind.
package http1

import (
	"bytes"
	"net/http"
	"slices"
	"strings"
)

// mostBytes is the size of a request that a socket takes without its peer reading.
// A server may answer a longer one early, which needs a second goroutine to notice.
const mostBytes = 32 << 10

// A Request is ready to be sent any number of times, on any connections.
type Request struct {
	wire       []byte
	head       bool // the reply has no body
	unzip      bool // gzip was asked for on the user's behalf
	last       bool // it asks to close the connection
	idempotent bool
}

// Prepare encodes r, consuming its body, and asks for gzip if compress is set and
// net/http would. It returns nil for a request that is better left to net/http.
func Prepare(r *http.Request, compress bool) *Request {
	has := func(name string) bool { return r.Header.Get(name) != "" }
	foreign := strings.ContainsFunc(r.URL.Host, func(c rune) bool { return c > '~' })
	if r.ContentLength > mostBytes || r.Method == http.MethodConnect || has("Expect") || has("Upgrade") || foreign {
		return nil
	}
	prepared := &Request{
		head: r.Method == http.MethodHead,
		last: r.Close || strings.Contains(strings.ToLower(r.Header.Get("Connection")), "close"),
		idempotent: slices.Contains([]string{"GET", "HEAD", "OPTIONS", "TRACE"}, r.Method) ||
			has("Idempotency-Key") || has("X-Idempotency-Key"),
	}
	prepared.unzip = compress && !prepared.head && !has("Accept-Encoding") && !has("Range")
	if prepared.unzip {
		r = r.Clone(r.Context())
		r.Header.Set("Accept-Encoding", "gzip")
	}
	var wire bytes.Buffer
	if r.Write(&wire) != nil || wire.Len() > mostBytes {
		return nil
	}
	prepared.wire = wire.Bytes()
	return prepared
}

// IsToken reports whether text can be the name of a header.
func IsToken[Text string | []byte](text Text) bool {
	for i := range len(text) {
		c := text[i]
		if !('a' <= c|0x20 && c|0x20 <= 'z' || c == '-' || '0' <= c && c <= '9' || strings.IndexByte("!#$%&'*+.^_`|~", c) >= 0) {
			return false
		}
	}
	return len(text) > 0
}

// IsValue reports whether text can be the value of a header.
func IsValue[Text string | []byte](text Text) bool {
	for i := range len(text) {
		if c := text[i]; c < ' ' && c != '\t' || c == 0x7f {
			return false
		}
	}
	return true
}
