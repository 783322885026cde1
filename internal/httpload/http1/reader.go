package http1

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"math"
	"net/http"
	"net/http/httputil"
	"net/textproto"
	"strings"
	"sync"
)

// mostHead bounds the headers of a reply, as a net/http Transport does.
const mostHead = 10 << 20

var errLongHead = errors.New("the headers of the reply exceed 10 MiB")

// A reader takes replies from one connection.
type reader struct {
	source io.LimitedReader
	buffer *bufio.Reader    // of source
	fixed  io.LimitedReader // of buffer, for a body of a known length
}

func (r *reader) reset(source io.Reader) {
	r.source = io.LimitedReader{R: source, N: math.MaxInt64}
	if r.buffer == nil {
		r.buffer = bufio.NewReader(nil)
	}
	r.buffer.Reset(&r.source)
}

// read takes one reply, and writes its body to w, which may be nil. If it is a
// redirect, and keep is set, it goes into out instead. Only if there is no error
// and reusable is true can another reply follow.
func (r *reader) read(request *Request, keep bool, w io.Writer, out *Outcome) (reusable bool, err error) {
	buffered, _ := r.buffer.Peek(r.buffer.Buffered())
	h, size := parseHead(buffered)
	if size == 0 {
		return r.readAny(request, keep, w, out)
	}
	r.buffer.Discard(size)
	out.Status = h.status
	switch unzip := h.zipped && request.unzip; {
	case request.head || !hasBody(h.status) || h.length == 0:
	case h.chunked:
		out.Bytes, err = decode(w, httputil.NewChunkedReader(r.buffer), unzip)
		if err == nil {
			err = r.skipTrailers()
		}
	case w == nil && !unzip && h.length <= int64(r.buffer.Buffered()):
		r.buffer.Discard(int(h.length))
		out.Bytes = h.length
	default:
		r.fixed = io.LimitedReader{R: r.buffer, N: h.length}
		out.Bytes, err = decode(w, &r.fixed, unzip)
		if err == nil && r.fixed.N > 0 {
			err = io.ErrUnexpectedEOF
		}
	}
	return !h.last, err
}

// readAny is read for whatever parseHead declines.
func (r *reader) readAny(request *Request, keep bool, w io.Writer, out *Outcome) (reusable bool, err error) {
	reply, err := r.finalHead(request)
	if err != nil {
		return false, err
	}
	out.Status = reply.StatusCode
	reusable = !reply.Close && reply.StatusCode >= 200
	if keep && isRedirect(reply.StatusCode) && reply.Header.Get("Location") != "" {
		out.Redirect, reply.Body = reply, http.NoBody
		return false, nil
	}
	unzip := request.unzip && reply.Body != http.NoBody && strings.EqualFold(reply.Header.Get("Content-Encoding"), "gzip")
	out.Bytes, err = decode(w, reply.Body, unzip)
	return reusable, err
}

// finalHead reads heads up to one that is not merely informational.
func (r *reader) finalHead(request *Request) (*http.Response, error) {
	asked := &http.Request{Method: http.MethodGet}
	if request.head {
		asked.Method = http.MethodHead
	}
	r.source.N = mostHead
	defer func() { r.source.N = math.MaxInt64 }()
	for {
		switch reply, err := http.ReadResponse(r.buffer, asked); {
		case err != nil && r.source.N == 0:
			return nil, errLongHead
		case err != nil || reply.StatusCode/100 != 1 || reply.StatusCode == http.StatusSwitchingProtocols:
			return reply, err
		}
	}
}

// skipTrailers reads what follows the last chunk. As in net/http, that must fit the buffer.
func (r *reader) skipTrailers() error {
	for size := 2; ; size++ {
		switch ahead, err := r.buffer.Peek(size); {
		case err != nil:
			return err
		case string(ahead) == "\r\n":
			_, err = r.buffer.Discard(size)
			return err
		case bytes.HasSuffix(ahead, []byte("\r\n\r\n")):
			_, err = textproto.NewReader(r.buffer).ReadMIMEHeader()
			return err
		}
	}
}

// An unzipper is reused, since making one costs more than most bodies do.
type unzipper struct {
	buffer bufio.Reader
	gzip   gzip.Reader
}

var (
	unzippers = sync.Pool{New: func() any { return new(unzipper) }}
	blocks    = sync.Pool{New: func() any { return new([32 << 10]byte) }}
)

// decode is Drain for a body that may need decompressing.
func decode(w io.Writer, body io.Reader, unzip bool) (int64, error) {
	if !unzip {
		return Drain(w, body)
	}
	u := unzippers.Get().(*unzipper)
	defer unzippers.Put(u)
	u.buffer.Reset(body)
	switch err := u.gzip.Reset(&u.buffer); {
	case err == io.EOF:
		return 0, nil
	case err != nil:
		return 0, err
	}
	return Drain(w, &u.gzip)
}

// Drain reads a body to its end and returns its size. If w is not nil, it gets a copy.
func Drain(w io.Writer, body io.Reader) (int64, error) {
	if w == nil {
		w = discard{}
	}
	block := blocks.Get().(*[32 << 10]byte)
	defer blocks.Put(block)
	return io.CopyBuffer(w, body, block[:])
}

// discard is io.Discard without its ReadFrom, which reads in small pieces.
type discard struct{}

func (discard) Write(p []byte) (int, error) { return len(p), nil }
