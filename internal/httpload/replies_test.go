package httpload

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// A rawServer answers with the bytes that it is given, and keeps what it was sent.
type rawServer struct {
	url      string
	mu       sync.Mutex
	requests []string
}

// hangUp, at the end of a reply, closes the connection.
const hangUp = "<hang up>"

func serveRaw(t *testing.T, reply func(*http.Request) string) *rawServer {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	s := &rawServer{url: "http://" + listener.Addr().String()}
	serve := func(conn net.Conn) {
		defer conn.Close()
		for in := bufio.NewReader(conn); ; {
			request, err := http.ReadRequest(in)
			if err != nil {
				return
			}
			dump, _ := httputil.DumpRequest(request, true)
			s.mu.Lock()
			s.requests = append(s.requests, string(dump))
			s.mu.Unlock()
			text, last := strings.CutSuffix(reply(request), hangUp)
			io.WriteString(conn, text)
			if last {
				return
			}
		}
	}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go serve(conn)
		}
	}()
	return s
}

// take returns the requests so far, and forgets them.
func (s *rawServer) take() (requests []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	requests, s.requests = s.requests, nil
	return requests
}

func zipped(text string) string {
	var data bytes.Buffer
	w := gzip.NewWriter(&data)
	io.WriteString(w, text)
	w.Close()
	return data.String()
}

func sized(headers, body string) string {
	return fmt.Sprintf("HTTP/1.1 200 OK\r\n%sContent-Length: %d\r\n\r\n%s", headers, len(body), body)
}

func redirect(status int, to string) string {
	return fmt.Sprintf("HTTP/1.1 %d Moved\r\nLocation: %s\r\nContent-Length: 5\r\n\r\nmoved", status, to)
}

// bothWays runs a test with package http1, and with net/http alone.
func bothWays(t *testing.T, test func(*testing.T, world)) {
	plain := realWorld()
	plain.direct = false
	t.Run("http1", func(t *testing.T) { test(t, realWorld()) })
	t.Run("net-http", func(t *testing.T) { test(t, plain) })
}

// TestReplies holds package http1 and net/http to the same outcome, and to
// sending the same requests.
func TestReplies(t *testing.T) {
	const chunked, gzipped = "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n", "Content-Encoding: gzip\r\n"
	huge, zip := strings.Repeat("x", 20<<20)+"needle", zipped("hello, world")
	post := Request{Method: "post", Body: "data", Headers: map[string]string{"x-a": "1", "Host": "example.test"}}
	for name, test := range map[string]struct {
		reply   string
		request Request
		options Options
		status  int
		bytes   int64
		kind    Kind
	}{
		"sized":               {reply: sized("", "hello"), status: 200, bytes: 5},
		"posted":              {reply: sized("", "hello"), request: post, status: 200, bytes: 5},
		"posted much":         {reply: sized("", ""), request: Request{Method: "PUT", Body: huge[:1<<20]}, status: 200},
		"posted nothing":      {reply: sized("", ""), request: Request{Method: "POST"}, status: 200},
		"empty":               {reply: sized("", ""), status: 200},
		"no content":          {reply: "HTTP/1.1 204 No Content\r\n\r\n", status: 204},
		"not modified":        {reply: "HTTP/1.1 304 \r\nContent-Length: 9\r\n\r\n", status: 304},
		"head":                {reply: "HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\n", request: Request{Method: "HEAD"}, status: 200},
		"huge":                {reply: sized("", huge), request: Request{Contains: "xneedle"}, status: 200, bytes: int64(len(huge))},
		"huge head":           {reply: sized("X-Big: "+huge[:1<<20]+"\r\n", "a"), status: 200, bytes: 1},
		"endless head":        {reply: sized("X-Big: "+huge[:11<<20]+"\r\n", "a"), options: Options{Count: 1}, kind: BadReply},
		"chunked":             {reply: chunked + "\r\n3;a=b\r\nhel\r\n2\r\nlo\r\n0\r\n\r\n", request: Request{Contains: "ello", Matches: "^h.*o$"}, status: 200, bytes: 5},
		"trailers":            {reply: chunked + "\r\n1\r\na\r\n0\r\nX-Sum: 1\r\n\r\n", status: 200, bytes: 1},
		"declared trailers":   {reply: chunked + "Trailer: X-Sum\r\n\r\n1\r\na\r\n0\r\nX-Sum: 1\r\n\r\n", status: 200, bytes: 1},
		"compressed":          {reply: sized(gzipped, zip), request: Request{Contains: "world"}, status: 200, bytes: 12},
		"compressed chunks":   {reply: fmt.Sprintf("%s%s\r\n%x\r\n%s\r\n0\r\n\r\n", chunked, gzipped, len(zip), zip), status: 200, bytes: 12},
		"compressed unasked":  {reply: sized(gzipped, zip), options: Options{DisableCompression: true}, status: 200, bytes: int64(len(zip))},
		"compressed by order": {reply: sized(gzipped, zip), request: Request{Headers: map[string]string{"Accept-Encoding": "gzip"}}, status: 200, bytes: int64(len(zip))},
		"compressed nothing":  {reply: sized(gzipped, ""), status: 200},
		"not gzip":            {reply: sized(gzipped, "this is not gzip"), kind: BadReply},
		"until the end":       {reply: "HTTP/1.0 200 OK\r\n\r\nhello" + hangUp, status: 200, bytes: 5},
		"closing":             {reply: sized("Connection: close\r\n", "a") + hangUp, request: post, status: 200, bytes: 1},
		"no keep-alive":       {reply: sized("", "a") + hangUp, request: post, options: Options{DisableKeepAlive: true}, status: 200, bytes: 1},
		"bare line feeds":     {reply: "HTTP/1.1 200 OK\nContent-Length: 1\n\na", status: 200, bytes: 1},
		"early hints":         {reply: "HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n" + sized("", "a"), status: 200, bytes: 1},
		"redirected":          {reply: redirect(302, "/final"), status: 200, bytes: 5},
		"redirected to get":   {reply: redirect(303, "/final"), request: post, status: 200, bytes: 5},
		"redirected post":     {reply: redirect(307, "/final"), request: post, status: 200, bytes: 5},
		"not followed":        {reply: redirect(302, "/final"), options: Options{DisableRedirects: true}, status: 302, bytes: 5},
		"redirected for ever": {reply: redirect(302, "/"), kind: BadReply},
		"cut before":          {reply: hangUp, kind: CutOff},
		"cut in the head":     {reply: "HTTP/1.1 200 OK\r\nContent-Length: 5\r\n" + hangUp, kind: CutOff},
		"cut in the body":     {reply: "HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nhel" + hangUp, kind: CutOff},
		"cut in a chunk":      {reply: chunked + "\r\n5\r\nhel" + hangUp, kind: CutOff},
		"cut between chunks":  {reply: chunked + "\r\n1\r\na\r\n" + hangUp, kind: CutOff},
		"cut in gzip":         {reply: sized(gzipped, zip[:len(zip)-4]), kind: CutOff},
		"bad chunk":           {reply: chunked + "\r\nzz\r\n", kind: BadReply},
		"two lengths":         {reply: sized("Content-Length: 2\r\n", "a"), kind: BadReply},
		"not http":            {reply: "SSH-2.0-x\r\n", kind: BadReply},
		"silent":              {reply: "", options: Options{Timeout: 20 * ms}, kind: Timeout},
		"stalled body":        {reply: "HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nhel", options: Options{Timeout: 20 * ms}, kind: Timeout},
		"error":               {reply: "HTTP/1.1 400 Bad\r\nContent-Length: 0\r\n\r\n", status: 400, kind: BadStatus},
		"expected error":      {reply: "HTTP/1.1 404 No\r\nContent-Length: 0\r\n\r\n", request: Request{Status: []int{404}}, status: 404},
		"unexpected success":  {reply: sized("", ""), request: Request{Status: []int{201}}, status: 200, kind: BadStatus},
		"wrong text":          {reply: sized("", "hello"), request: Request{Contains: "bye"}, status: 200, bytes: 5, kind: FailedCheck},
		"wrong pattern":       {reply: sized("", "hello"), request: Request{Matches: "^ello"}, status: 200, bytes: 5, kind: FailedCheck},
	} {
		t.Run(name, func(t *testing.T) {
			server := serveRaw(t, func(r *http.Request) string {
				if r.URL.Path == "/final" {
					return sized("", "final")
				}
				return test.reply
			})
			var sent [][]string
			bothWays(t, func(t *testing.T, w world) {
				o := test.options
				o.URL, o.Requests, o.Workers = server.url, []Request{test.request}, 1
				o.Count, o.Timeout = cmp.Or(o.Count, 3), cmp.Or(o.Timeout, time.Minute)
				o.Each = func(x Exchange) {
					if x.Status != test.status || x.Bytes != test.bytes || x.Cause.Kind != test.kind {
						t.Errorf("status %d, %d bytes, cause %v; want %d, %d, %q", x.Status, x.Bytes, x.Cause, test.status, test.bytes, test.kind)
					}
				}
				if r, err := run(t.Context(), o, w); err != nil || r.Requests != o.Count || r.Resent > 0 {
					t.Fatalf("error %v, or not %d requests once each", err, o.Count)
				}
				sent = append(sent, server.take())
			})
			if len(sent) == 2 && test.kind != Timeout && !slices.Equal(sent[0], sent[1]) {
				t.Errorf("http1 sent\n%.500q\nand net/http\n%.500q", sent[0], sent[1])
			}
		})
	}
}

// A kept connection that is dropped costs a GET a second try, and fails a POST.
func TestDroppedConnection(t *testing.T) {
	bothWays(t, func(t *testing.T, w world) {
		for method, want := range map[string][2]int64{"GET": {1, 0}, "POST": {0, 1}} {
			replies := make(chan string, 3)
			replies <- sized("", "a")
			replies <- hangUp
			replies <- sized("", "a")
			server := serveRaw(t, func(*http.Request) string { return <-replies })
			r, _ := run(t.Context(), Options{URL: server.url, Requests: []Request{{Method: method, Body: "a"}}, Workers: 1, Count: 2}, w)
			if got := [2]int64{r.Resent, r.Failed}; got != want || warns(r, "sent again") != (r.Resent > 0) {
				t.Errorf("%s: resent and failed %v, want %v; warnings %v", method, got, want, r.Warnings)
			}
		}
	})
}
