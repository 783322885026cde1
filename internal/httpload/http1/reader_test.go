package http1

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"io"
	"net/http"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// A reading is what a client makes of a reply.
type reading struct {
	status     int
	body, rest string
	reusable   bool
	failed     bool
}

// reference reads a reply with net/http alone.
func reference(data []byte, request *Request) reading {
	in, asked := bufio.NewReader(bytes.NewReader(data)), &http.Request{Method: "GET"}
	if request.head {
		asked.Method = "HEAD"
	}
	reply, err := http.ReadResponse(in, asked)
	for err == nil && reply.StatusCode/100 == 1 && reply.StatusCode != 101 {
		reply, err = http.ReadResponse(in, asked)
	}
	if err != nil {
		return reading{failed: true}
	}
	body, err := io.ReadAll(reply.Body)
	if err == nil && request.unzip && len(body) > 0 && strings.EqualFold(reply.Header.Get("Content-Encoding"), "gzip") {
		var unzipped *gzip.Reader
		if unzipped, err = gzip.NewReader(bytes.NewReader(body)); err == nil {
			body, err = io.ReadAll(unzipped)
		}
	}
	if err != nil {
		return reading{failed: true}
	}
	rest, _ := io.ReadAll(in)
	return reading{status: reply.StatusCode, body: string(body), rest: string(rest), reusable: !reply.Close && reply.StatusCode >= 200}
}

// agree checks a reply that arrives in two pieces against the reference.
func agree(t interface{ Fatalf(string, ...any) }, data []byte, split int, request *Request) {
	want := reference(data, request)
	split = min(split, len(data))
	for _, keep := range []bool{true, false} {
		var r reader
		var out Outcome
		var body bytes.Buffer
		var w io.Writer
		if keep {
			w = &body
		}
		r.reset(io.MultiReader(bytes.NewReader(data[:split]), bytes.NewReader(data[split:])))
		r.buffer.Peek(1)
		reusable, err := r.read(request, false, w, &out)
		rest, _ := io.ReadAll(r.buffer)
		got := reading{status: out.Status, body: body.String(), rest: string(rest), reusable: reusable}
		if !keep {
			got.body = want.body
		}
		if err != nil {
			got = reading{failed: true}
		}
		if got != want || err == nil && out.Bytes != int64(len(want.body)) {
			t.Fatalf("%q, as %+v:\n got %+v, %d bytes, %v\nwant %+v", data, request, got, out.Bytes, err, want)
		}
	}
}

const zippedNothing = "\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\xff\x03\x00\x00\x00\x00\x00\x00\x00\x00\x00"

func FuzzReply(f *testing.F) {
	for _, seed := range []string{
		"HTTP/1.1 200 OK\r\nContent-Length: 5\r\nConnection: keep-alive\r\n\r\nhelloHTTP",
		"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nab\r\n0\r\nA: b\r\n\r\nmore",
		"HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\nContent-Length: 20\r\n\r\n" + zippedNothing,
		"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 204\r\nConnection: close\r\n\r\n",
		"HTTP/1.0 500 Oh\n\nuntil the end",
	} {
		f.Add([]byte(seed), uint16(1000), false, true)
	}
	f.Fuzz(func(t *testing.T, data []byte, split uint16, head, unzip bool) {
		agree(t, data, int(split), &Request{head: head, unzip: unzip})
	})
}

// TestReplyFromParts reaches the combinations of headers that a fuzzer is slow to find.
func TestReplyFromParts(t *testing.T) {
	status := rapid.SampledFrom([]string{"HTTP/1.1 200 OK", "HTTP/1.1 200 OK", "HTTP/1.1 404", "HTTP/1.1 204 ", "HTTP/1.1 304 x", "HTTP/1.1 302 x", "HTTP/1.0 200 OK", "HTTP/1.1 2000", "HTTP/1.1 101 x"})
	header := rapid.SampledFrom([]string{
		"Content-Length: 0", "content-length:3", "CONTENT-LENGTH: 020\t", "Content-Length: +3", "Content-Length:", "Content-Length : 3",
		"Transfer-Encoding: chunked", "Transfer-Encoding: Chunked", "Transfer-Encoding: gzip, chunked", "Transfer-Encoding: chun\u212Aed",
		"Content-Encoding: gzip", "Content-Encoding: br", "Connection: close", "Connection: keep-alive", "Connection: a, close",
		"Trailer: Content-Length", " folded", "A: b", "A: \x7f", "no colon",
	})
	body := rapid.SampledFrom([]string{
		"", "abc", zippedNothing, "3\r\nabc\r\n0\r\n\r\n", "0\r\n\r\n", "0\r\nA: b\r\n\r\n", "0\r\nA: b\n\n", "0\r\n\n", "0\r\n", "14\r\n" + zippedNothing + "\r\n0\r\n\r\n",
	})
	rapid.Check(t, func(t *rapid.T) {
		for range 20 {
			lines := append([]string{status.Draw(t, "status")}, rapid.SliceOfN(header, 0, 3).Draw(t, "headers")...)
			data := strings.Join(lines, "\r\n") + "\r\n\r\n" + body.Draw(t, "body") + body.Draw(t, "rest")
			agree(t, []byte(data), 200-rapid.IntRange(0, 200).Draw(t, "late"), &Request{head: rapid.Bool().Draw(t, "head"), unzip: rapid.Bool().Draw(t, "unzip")})
		}
	})
}

// The agreement above would mean little if net/http did all the parsing.
func TestPlainReplyDoesNotAllocate(t *testing.T) {
	const reply = "HTTP/1.1 200 OK\r\nDate: Mon, 01 Jan 2024 00:00:00 GMT\r\nContent-Type: text/plain\r\nContent-Length: 2\r\n\r\nok"
	var r reader
	var out Outcome
	source, request := new(strings.Reader), new(Request)
	allocs := testing.AllocsPerRun(100, func() {
		source.Reset(reply)
		r.reset(source)
		r.buffer.Peek(1)
		r.read(request, true, nil, &out)
	})
	if allocs > 0 || out.Bytes != 2 {
		t.Errorf("%v allocations, and %d bytes of body", allocs, out.Bytes)
	}
}
