package http1

import (
	"bytes"
	"strconv"
)

// A head is what matters of a reply's status line and headers.
type head struct {
	status  int
	length  int64 // of the body, unless that is chunked
	chunked bool
	zipped  bool
	last    bool // the server will close the connection
}

// parseHead reads a plain head from the start of data, and returns its size. That
// is zero if the head is incomplete, unusual or wrong, or that of a redirect.
func parseHead(data []byte) (h head, size int) {
	line, rest, ok := cutLine(data)
	const version = "HTTP/1.1 "
	const end = len(version) + 3
	if !ok || len(line) < end || string(line[:len(version)]) != version || len(line) > end && line[end] != ' ' {
		return h, 0
	}
	h.status, h.length = int(number(line[len(version):end])), -1
	if h.status < 200 || isRedirect(h.status) {
		return h, 0
	}
	for encodings := 0; ; {
		line, rest, ok = cutLine(rest)
		if !ok {
			return h, 0
		} else if len(line) == 0 {
			break
		}
		name, value, ok := bytes.Cut(line, []byte(":"))
		if !ok || !IsToken(name) || !IsValue(value) {
			return h, 0
		}
		switch {
		case is(name, "content-length"):
			ok = h.length < 0
			h.length = number(trim(value))
			ok = ok && h.length >= 0
		case is(name, "transfer-encoding"):
			ok, h.chunked = !h.chunked && is(trim(value), "chunked"), true
		case is(name, "content-encoding"):
			encodings++
			ok, h.zipped = encodings == 1, is(trim(value), "gzip")
		case is(name, "connection"):
			h.last = h.last || is(trim(value), "close")
			ok = h.last || is(trim(value), "keep-alive")
		case is(name, "trailer"):
			ok = false
		}
		if !ok {
			return h, 0
		}
	}
	if framed := h.length >= 0; framed && h.chunked || !framed && !h.chunked && hasBody(h.status) {
		return h, 0
	}
	return h, len(data) - len(rest)
}

func hasBody(status int) bool { return status >= 200 && status != 204 && status != 304 }

func isRedirect(status int) bool {
	return status >= 301 && status <= 303 || status == 307 || status == 308
}

// cutLine cuts data at its first line break, which must be CRLF.
func cutLine(data []byte) (line, rest []byte, ok bool) {
	i := bytes.IndexByte(data, '\n')
	if i < 1 || data[i-1] != '\r' {
		return nil, nil, false
	}
	return data[:i-1], data[i+1:], true
}

// is reports whether text is lower, but for its case. Of the same length, it can
// hold no letter beyond ASCII that folds to one within.
func is(text []byte, lower string) bool {
	return len(text) == len(lower) && bytes.EqualFold(text, []byte(lower))
}

func trim(value []byte) []byte { return bytes.Trim(value, " \t") }

// number returns the value of decimal digits, or else -1.
func number(digits []byte) int64 {
	n, err := strconv.ParseUint(string(digits), 10, 63)
	if err != nil {
		return -1
	}
	return int64(n)
}
