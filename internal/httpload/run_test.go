package httpload

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func protocolServer(t *testing.T) *httptest.Server {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { io.WriteString(w, r.Proto) }))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	t.Cleanup(server.Close)
	return server
}

func TestTLS(t *testing.T) {
	server := protocolServer(t)
	server.EnableHTTP2, server.TLS = true, &tls.Config{NextProtos: []string{"h2", "http/1.1"}}
	server.StartTLS()
	trust := &tls.Config{RootCAs: x509.NewCertPool()}
	trust.RootCAs.AddCert(server.Certificate())
	bothWays(t, func(t *testing.T, w world) {
		for name, test := range map[string]struct {
			config   *tls.Config
			host     string
			protocol string // empty if the handshake must fail
		}{
			"unknown issuer": {},
			"trusted":        {trust, "", "HTTP/1.1"},
			"http2":          {trust, "", "HTTP/2.0"},
			"insecure":       {&tls.Config{InsecureSkipVerify: true}, "other.test", "HTTP/1.1"},
			"its own name":   {trust, "example.com:8443", "HTTP/1.1"},
			"another name":   {trust, "other.test", ""},
		} {
			request := Request{Contains: test.protocol, Headers: map[string]string{"Host": test.host}}
			r, _ := run(t.Context(), Options{URL: server.URL, Requests: []Request{request}, TLS: test.config, HTTP2: name == "http2", Workers: 1, Count: 2}, w)
			if test.protocol == "" && r.failedByKind()[BadTLS] != 2 || test.protocol != "" && (r.Failed > 0 || r.Stages[0].Max() == 0 || r.Stages[0].Min() > 0) {
				t.Errorf("%s: failures %v, connecting from %v to %v", name, r.Failures, r.Stages[0].Min(), r.Stages[0].Max())
			}
		}
	})
}

func TestHTTP2(t *testing.T) {
	cleartext, old := protocolServer(t), protocolServer(t)
	cleartext.Config.Protocols = new(http.Protocols)
	cleartext.Config.Protocols.SetUnencryptedHTTP2(true)
	cleartext.Start()
	old.StartTLS()
	if r, _ := Run(t.Context(), Options{URL: cleartext.URL, HTTP2: true, Count: 20, Workers: 4}); r.HTTP2 != 20 || r.Resent > 0 {
		t.Errorf("without TLS: %d replies in HTTP/2, %d resent, failures %v", r.HTTP2, r.Resent, r.Failures)
	}
	if r, _ := Run(t.Context(), Options{URL: old.URL, HTTP2: true, Count: 1, TLS: &tls.Config{InsecureSkipVerify: true}}); r.Failed > 0 || !warns(r, "chose HTTP/1.1") {
		t.Errorf("to a server without it: failures %v, warnings %v", r.Failures, r.Warnings)
	}
}

func TestProxy(t *testing.T) {
	origin := serveRaw(t, func(*http.Request) string { return hangUp })
	proxy := serveRaw(t, func(*http.Request) string { return sized("", "") })
	r, _ := Run(t.Context(), Options{URL: origin.url + "/a", Proxy: "u:p@" + strings.TrimPrefix(proxy.url, "http://"), Count: 1})
	if got := fmt.Sprint(proxy.take()); r.Failed > 0 || !strings.Contains(got, "GET "+origin.url+"/a ") || !strings.Contains(got, "Basic dTpw") {
		t.Errorf("failures %v; the proxy got %s", r.Failures, got)
	}
}

// A server that ends idle connections must not fail requests that cannot be resent.
func TestIdleConnectionClosed(t *testing.T) {
	server := protocolServer(t)
	server.Start()
	r, _ := Run(t.Context(), Options{URL: server.URL, Requests: []Request{{Method: "POST"}}, Workers: 1, Count: 3, Each: func(Exchange) { server.CloseClientConnections() }})
	if r.Failed > 0 && realWorld().direct {
		t.Errorf("failures: %v", r.Failures)
	}
}

func TestInterrupt(t *testing.T) {
	bothWays(t, func(t *testing.T, w world) {
		ctx, interrupt := context.WithCancel(t.Context())
		var served atomic.Int64
		server := serveRaw(t, func(*http.Request) string {
			if served.Add(1) <= 5 {
				return sized("", "a")
			}
			interrupt()
			return ""
		})
		r, err := run(ctx, Options{URL: server.url, Workers: 1, Count: 10, Timeout: -1}, w)
		if err != nil || !r.Interrupted || r.Requests != 5 || r.Failed != 0 {
			t.Errorf("error %v, interrupted %v, %d requests, failures %v", err, r.Interrupted, r.Requests, r.Failures)
		}
	})
}

// The alarm of this system must never ring early, and must yield to an interrupt.
func TestRealPacing(t *testing.T) {
	server := serveRaw(t, func(*http.Request) string { return sized("", "a") })
	var starts []time.Duration
	Run(t.Context(), Options{URL: server.url, Rate: 200, Count: 10, Each: func(x Exchange) { starts = append(starts, x.Start) }})
	slices.Sort(starts)
	if len(starts) != 10 || starts[9] < 45*ms {
		t.Errorf("requests started at %v", starts)
	}
	ctx, interrupt := context.WithCancel(t.Context())
	r, _ := Run(ctx, Options{URL: server.url, Rate: 1.0 / 3600, Count: 5, Each: func(Exchange) { interrupt() }})
	if r.Requests != 1 || r.Unsent != 0 {
		t.Errorf("%d requests, %d unsent", r.Requests, r.Unsent)
	}
}

func TestCausesHoldNoSecretAndNoPort(t *testing.T) {
	closed := protocolServer(t)
	closed.Start()
	closed.Close()
	plain := protocolServer(t)
	plain.Start()
	echo := func(format string) string {
		return serveRaw(t, func(r *http.Request) string { return fmt.Sprintf(format, r.URL.RawQuery) + hangUp }).url
	}
	bothWays(t, func(t *testing.T, w world) {
		for url, kind := range map[string]Kind{
			closed.URL: NoConnect,
			strings.Replace(plain.URL, "http", "https", 1): BadTLS,
			echo("%s\r\n"):                                   BadReply,
			echo("HTTP/1.1 200 OK\r\n%s\r\n\r\n"):            BadReply,
			echo("HTTP/1.1 200 OK\r\n %s\r\n\r\n"):           BadReply,
			echo("HTTP/1.1 200 OK\r\nA\x00: %s\r\n\r\n"):     BadReply,
			echo("HTTP/1.1 302 \r\nLocation: :%s\r\n\r\n"):   BadReply,
			echo("HTTP/1.1 302 \r\nLocation: x:?%s\r\n\r\n"): BadReply,
		} {
			r, _ := run(t.Context(), Options{URL: strings.Replace(url, "//", "//me:hunter2@", 1) + "/?token=hunter2", Count: 3, Workers: 1}, w)
			if told := fmt.Sprint(r.Failures, r.ByRequest[0].Name); len(r.Failures) != 1 || r.Failures[0].Kind != kind || strings.Contains(told, "hunter2") {
				t.Errorf("want one failure of kind %s, got %s", kind, told)
			}
		}
	})
}

func TestMix(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		weights := append(rapid.SliceOfN(rapid.IntRange(0, 60), 0, 8).Draw(t, "weights"), rapid.IntRange(1, 60).Draw(t, "last"))
		m, first := newMix(weights), rapid.Int64Range(0, 1<<60).Draw(t, "first")
		var total int64
		for _, w := range weights {
			total += int64(w)
		}
		got := make([]int, len(weights))
		for i := range total {
			got[m.choice(first+i)]++
		}
		if !slices.Equal(got, weights) {
			t.Errorf("a round of %v has %v", weights, got)
		}
	})
}

func TestRequestsFromFile(t *testing.T) {
	server := serveRaw(t, func(r *http.Request) string { return sized("", r.Method) })
	dir := t.TempDir()
	write := func(name, text string) string {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
		return filepath.Join(dir, name)
	}
	write("body.json", "from a file")
	requests, err := ReadRequests(write("mix.toml", `
[[request]]
url = "/read?page=2"
weight = 3
[[request]]
name = "write"
method = "PUT"
body-file = "body.json"
contains = "GET"
[[request]]
url = "never"
weight = 0
`))
	if err != nil {
		t.Fatal(err)
	}
	r, _ := Run(t.Context(), Options{URL: server.url, Requests: requests, Count: 40, Workers: 3})
	var got []string
	for _, part := range r.ByRequest {
		got = append(got, fmt.Sprint(part.Name, " ", part.Requests, part.Failed, part.Latency.Count()))
	}
	if want := []string{"GET " + server.url + "/read?page=2 30 0 30", "write 10 10 0", "GET " + server.url + "/never 0 0 0"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if n := strings.Count(fmt.Sprint(server.take()), "from a file"); n != 10 {
		t.Errorf("the body arrived %d times", n)
	}
	for text, want := range map[string]string{
		"":                            "has no requests",
		"version = 2\nnew = 1":        "has version 2",
		"[[request]]\nwieght = 1":     `bad.toml:2: unknown key "request.wieght"`,
		"[[request]]\nweight = 'two'": "bad.toml:2: ",
		"GET /?token=hunter2":         "bad.toml:1: ",
	} {
		if _, err := ReadRequests(write("bad.toml", text)); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestBadOptions(t *testing.T) {
	const url = "http://me:hunter2@a.test"
	one := func(r Request) Options { return Options{URL: url, Requests: []Request{r}} }
	for want, o := range map[string]Options{
		"there is no URL":       {},
		"must start with http":  {URL: "me:hunter2@a.test:80"},
		"ftp://":                {URL: "ftp://me:hunter2@a.test"},
		"names no host":         {URL: "http:///?key=hunter2"},
		"malformed: invalid po": {URL: "http://me:hunter2/x@a.test"},
		"malformed: invalid UR": {URL: "http://me:hunter2%zz@a.test"},
		"from 1 to 65535":       {URL: url + ":70000"},
		"space in its query":    {URL: url + "/?a=b c"},
		"is only a path":        {Requests: []Request{{URL: "/a"}}},
		"the proxy":             {URL: url, Proxy: "ftp://me:hunter2@a.test"},
		"workers":               {URL: url, Workers: -1},
		"a rate must":           {URL: url, Rate: -1},
		"no room":               {URL: url, Rate: 1, Think: 1},
		"request 2: the method": {URL: url, Requests: []Request{{}, {Method: "a b"}}},
		"weight must":           one(Request{Weight: new(-1)}),
		"nothing to send":       one(Request{Weight: new(0)}),
		"20 is not a status":    one(Request{Status: []int{20}}),
		"regular expression":    one(Request{Matches: "hunter2("}),
		"both a body":           one(Request{Body: "a", BodyFile: "b"}),
		"read the body":         one(Request{BodyFile: "absent"}),
		"name of a header":      one(Request{Headers: map[string]string{"Bearer hunter2": ""}}),
		"line break":            one(Request{Headers: map[string]string{"A": "hunter2\r\nB: c"}}),
		"only a host":           one(Request{Headers: map[string]string{"Host": "http://a.test"}}),
	} {
		if err := o.Check(); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
