package load

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"strings"

	"github.com/tare/tare/internal/command"
	"github.com/tare/tare/internal/httpload"
	"github.com/tare/tare/internal/judge/capacity"
	"github.com/tare/tare/internal/schedule"
	"github.com/tare/tare/internal/text/limit"
	"github.com/tare/tare/internal/text/secret"
)

type options struct {
	httpload.Options
	output heyOutput
	cpus   int

	limits   capacity.Limits
	capacity bool

	request              httpload.Request // what every request has, unless its own table says otherwise
	headers              []string
	accept, contentType  string
	agent, auth, host    string
	file                 string
	insecure             bool
	authority, cert, key string

	// mistake is the first value that was wrong. The parser would quote it in
	// full, and it may be the URL, taken for the value that was left out.
	mistake error
}

func declare(flags *command.Flags) command.Action {
	l := new(options)
	value := func(name, usage string, set func(string) error) {
		flags.Func(name, usage, func(text string) error {
			if err := set(text); err != nil && l.mistake == nil {
				l.mistake = fmt.Errorf("-%s cannot be %q: %w", name, secret.URL(text), err)
			}
			return nil
		})
	}
	l.Workers = schedule.DefaultWorkers
	value("n", "stop after `count` requests (default 200, or no limit with -z)", countTo(&l.Count, 0, mostRequests))
	value("c", "the `count` of workers, and so of requests in flight (default 50)", countTo(&l.Workers, 1, schedule.MostWorkers))
	value("z", "stop after `duration`", command.DurationTo(&l.Duration))
	value("q", "limit each worker to `n` requests a second", rateTo(&l.WorkerRate))
	value("rate", "send `n` requests a second in all, and time each from when it was due", rateTo(&l.Rate))
	value("think", "rest each worker for `duration` after each reply", command.DurationTo(&l.Think))
	value("warmup", "first send the same load for `duration`, and leave that out", command.DurationTo(&l.Warmup))
	value("t", "fail a request after `seconds`, or a duration such as 500ms; 0 is never (default 20)", timeoutTo(&l.Timeout))
	value("cpus", "use `count` cores (default all)", countTo(&l.cpus, 1, limit.Procs))

	value("limit", "exit 1 beyond a `limit`: p99=20ms, mean=5ms, max=1s, failed=0.1% or rate=500; may be repeated", l.limits.Add)
	flags.BoolVar(&l.capacity, "capacity", false, "find the highest rate that holds the limits, within -z (default 1m) and up to -rate")

	flags.StringVar(&l.request.Method, "m", "", "the HTTP `method` (default GET)")
	value("H", "add a `header`, as \"Name: value\"; may be repeated, and the last of a name wins", command.AppendTo(&l.headers))
	flags.StringVar(&l.accept, "A", "", "the Accept header's `value`")
	flags.StringVar(&l.contentType, "T", "text/html", "the Content-Type header's `value` (default text/html)")
	flags.StringVar(&l.agent, "U", "", "the User-Agent header's `value` (default tare)")
	flags.StringVar(&l.host, "host", "", "the Host header's `value`, which is also the name that a certificate must have")
	flags.StringVar(&l.auth, "a", "", "basic authentication, as `user:password`")
	flags.StringVar(&l.request.Body, "d", "", "the `body` of the request")
	flags.StringVar(&l.request.BodyFile, "D", "", "take the body from `file`")
	flags.StringVar(&l.file, "requests", "", "send the weighted [[request]] tables of a TOML `file`, whose URLs may be relative to URL")

	value("expect-status", "pass only these `codes`, such as 200,404 or 2xx (default any under 400)", statusesTo(&l.request.Status))
	flags.StringVar(&l.request.Contains, "expect-body", "", "pass only a body that contains `text`")
	flags.StringVar(&l.request.Matches, "expect-match", "", "pass only a body that matches `regexp`")

	flags.StringVar(&l.Proxy, "x", "", "send through a `proxy`, as host:port or a URL")
	flags.BoolVar(&l.HTTP2, "h2", false, "use HTTP/2: negotiated for https, and assumed for http")
	flags.BoolVar(&l.insecure, "insecure", false, "accept any certificate, as hey does")
	flags.StringVar(&l.authority, "cacert", "", "also trust the certificates in a PEM `file`")
	flags.StringVar(&l.cert, "cert", "", "present the client certificate in a PEM `file`")
	flags.StringVar(&l.key, "key", "", "the PEM `file` of its private key (default the same file)")
	flags.BoolVar(&l.DisableCompression, "disable-compression", false, "do not ask for gzip")
	flags.BoolVar(&l.DisableKeepAlive, "disable-keepalive", false, "open a connection for each request")
	flags.BoolVar(&l.DisableRedirects, "disable-redirects", false, "do not follow redirects")

	flags.DeclareOutput("csv")
	o := flags.Lookup("o")
	l.output.format = &flags.Output.Format
	o.Value, o.Usage = &l.output, "write the report to `file`; but -o csv is -format csv, as in hey"
	return l.run
}

// A heyOutput is the value of -o, which hey uses for a format. Its file may be the URL, taken
// for the value that was left out, so it becomes the output only once the rest is in order.
type heyOutput struct {
	format *string
	file   string
}

func (o *heyOutput) String() string { return o.file }

func (o *heyOutput) Set(text string) error {
	if text == "csv" {
		*o.format = text
	} else {
		o.file = text
	}
	return nil
}

// complete turns the flags into options, and checks them.
func (l *options) complete(c *command.Call) (err error) {
	switch {
	case l.mistake != nil:
		return l.mistake
	case len(c.Args) > 1:
		return fmt.Errorf("load takes one URL, and got %d arguments; quote any value that has spaces, and list several requests with -requests", len(c.Args))
	case len(c.Args) == 0 && l.file == "":
		return errors.New("no URL given; try tare load http://localhost:8080/")
	case strings.Contains(l.output.file, "{{"):
		return errors.New("-o takes csv or a file, and no template; pick fields from -format json")
	case c.Given("n") && l.Count == 0 && l.Duration == 0:
		return errors.New("-n 0 is no limit on the count, so it needs -z to end the run")
	case l.Rate > 0 && (l.WorkerRate > 0 || l.Think > 0):
		return errors.New("with -rate the clock decides when to send, so workers cannot -think or keep a rate of -q; give one")
	case len(c.Args) == 1:
		l.URL = c.Args[0]
	}
	if err := l.checkLimits(c); err != nil {
		return err
	}
	c.Output.File = l.output.file
	if err := c.GuardOutput(); err != nil {
		return err
	}
	if l.request.BodyFile != "" {
		l.request.Body = "" // as in hey
	}
	if l.request.Headers, err = l.header(); err != nil {
		return err
	}
	if l.TLS, err = l.tlsConfig(); err != nil {
		return err
	}
	l.Requests = make([]httpload.Request, 1)
	if l.file != "" {
		if l.Requests, err = httpload.ReadRequests(l.file); err != nil {
			return err
		}
	}
	for i := range l.Requests {
		inherit(&l.Requests[i], l.request)
		if command.SameFile(l.Requests[i].BodyFile, c.Output.File) {
			return command.ReplacesInput("-o", c.Output.File)
		}
	}
	l.Options, err = l.WithBodies()
	if err == nil {
		err = l.Check()
	}
	if err != nil && l.file != "" {
		return fmt.Errorf("%s: %w", l.file, err)
	}
	return err
}

// header gathers the flags that set headers, which override each other as in hey.
func (l *options) header() (map[string]string, error) {
	headers := make(map[string]string)
	set := func(name, value string) {
		if value != "" {
			headers[name] = value
		}
	}
	set("Content-Type", l.contentType)
	for _, line := range l.headers {
		name, value, ok := strings.Cut(line, ":")
		if !ok {
			return nil, errors.New(`-H has no colon; write a header as -H "Name: value"`)
		}
		headers[http.CanonicalHeaderKey(strings.TrimSpace(name))] = strings.TrimSpace(value)
	}
	set("Accept", l.accept)
	set("User-Agent", l.agent)
	set("Host", l.host)
	if l.auth != "" {
		if !strings.Contains(l.auth, ":") {
			return nil, errors.New("-a has no colon; write -a user:password")
		}
		set("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(l.auth)))
	}
	return headers, nil
}

// inherit fills in what r leaves out.
func inherit(r *httpload.Request, common httpload.Request) {
	headers := maps.Clone(common.Headers)
	for name, value := range r.Headers {
		headers[http.CanonicalHeaderKey(name)] = value
	}
	r.Headers, r.Method = headers, cmp.Or(r.Method, common.Method)
	r.Contains, r.Matches = cmp.Or(r.Contains, common.Contains), cmp.Or(r.Matches, common.Matches)
	if r.Body == "" && r.BodyFile == "" {
		r.Body, r.BodyFile = common.Body, common.BodyFile
	}
	if r.Status == nil {
		r.Status = common.Status
	}
}

func (l *options) tlsConfig() (*tls.Config, error) {
	config := &tls.Config{InsecureSkipVerify: l.insecure}
	if l.authority != "" {
		data, err := limit.File.ReadFile(l.authority)
		if err != nil {
			return nil, fmt.Errorf("-cacert: %w", err)
		}
		system, _ := x509.SystemCertPool()
		config.RootCAs = cmp.Or(system, x509.NewCertPool())
		if !config.RootCAs.AppendCertsFromPEM(data) {
			return nil, fmt.Errorf("-cacert %s holds no certificate; give a file in PEM form", l.authority)
		}
	}
	if l.cert == "" && l.key != "" {
		return nil, errors.New("-key needs the certificate that goes with it; add -cert FILE")
	}
	if l.cert != "" {
		pair, err := readKeyPair(l.cert, cmp.Or(l.key, l.cert))
		if err != nil {
			return nil, fmt.Errorf("-cert and -key must be a certificate and its private key in PEM form: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

func readKeyPair(certFile, keyFile string) (tls.Certificate, error) {
	cert, err := limit.File.ReadFile(certFile)
	if err != nil {
		return tls.Certificate{}, err
	}
	key, err := limit.File.ReadFile(keyFile)
	if err != nil {
		return tls.Certificate{}, err
	}
	return tls.X509KeyPair(cert, key)
}
