package cli

import (
	"context"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"runtime"
	"strings"

	"github.com/tare/tare/internal/httpload"
	"github.com/tare/tare/internal/report/document"
	"github.com/tare/tare/internal/report/loadreport"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/sys/host"
)

func loadCommand() command {
	return command{
		name:    "load",
		usage:   "[flags] URL",
		summary: "send HTTP load to a URL; stands in for hey",
		help: `Load takes hey's flags, and prints its report and its CSV.

By default each worker sends its next request when its last is answered, so a
server that stalls is sent less. With -rate, requests fall due at a fixed rate
whatever the server does, and each is timed from when it was due.

It stops after -n requests or after -z, whichever comes first; -z alone has no
limit on the count. An interrupt prints what is known.

A request fails on a transport error, a timeout, a failed check, or a status of
400 or more. Failures are counted by kind, and left out of the latencies and the
rate. It exits 0 if none failed, 1 if any did, 2 if it could not start, and 130 if
interrupted. Credentials reach neither the report nor the saved run.

Examples:

  tare load http://localhost:8080/                  200 requests from 50 workers
  tare load -z 30s -rate 500 -warmup 5s URL         a fixed rate
  tare load -m POST -T application/json -D body.json -expect-status 201 URL
  tare load -z 1m -requests mix.toml URL            several weighted requests
  tare load -z 1m -format html -o load.html URL     latency and rate over time
  tare load -o csv URL > requests.csv               a row for each request
`,
		setUp: func(flags *flag.FlagSet) action {
			l := new(loadFlags)
			l.declare(flags)
			return l.run
		},
	}
}

func (l *loadFlags) run(ctx context.Context, c *call) error {
	if err := l.complete(c); err != nil {
		return err
	}
	if l.cpus > 0 {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(l.cpus))
	}
	if l.WorkerRate > 0 && l.Workers > 1 {
		c.stderr.Say(fmt.Sprintf("-q limits each of %d workers, so up to %g requests go each second; -rate sets a total", l.Workers, l.WorkerRate*float64(l.Workers)))
	}
	l.Progress = func(p httpload.Progress) { c.stderr.Status(loadreport.Progress(p)) }

	send := l.sendAndReport
	if l.output.format.name == "csv" {
		send = l.sendAndList
	}
	r, err := send(ctx, c)
	if err == nil && r.Failed > 0 {
		l.explain(c, r)
		return errNo
	}
	return err
}

func (l *loadFlags) sendAndReport(ctx context.Context, c *call) (*httpload.Result, error) {
	r, err := httpload.Run(ctx, l.Options)
	if err != nil {
		return nil, err
	}
	saved := loadSave(c, r)
	defer sayWhere(c, saved)
	return r, l.output.write(c, rendering{
		document: func() *document.Document { return loadreport.New(r) },
		json:     func() any { return loadreport.JSON(r, saved) },
		others:   map[string]func() ([]byte, error){"text": func() ([]byte, error) { return loadreport.Text(r), nil }},
		warnings: r.Warnings,
	})
}

// sendAndList writes rows as the requests end, since there may be too many to hold.
func (l *loadFlags) sendAndList(ctx context.Context, c *call) (r *httpload.Result, err error) {
	list := func(w io.Writer) (err error) {
		rows := loadreport.NewCSV(w)
		l.Each = rows.Add
		if terminalWidth(w) > 0 {
			l.Progress = nil
		}
		if r, err = httpload.Run(ctx, l.Options); err != nil {
			return err
		}
		return rows.Flush()
	}
	if l.output.file == "" {
		err = list(c.stdout)
	} else {
		err = c.target.Replace(list)
	}
	if r != nil {
		saved := loadSave(c, r)
		for _, w := range r.Warnings {
			c.stderr.Warn(w)
		}
		sayWhere(c, saved)
	}
	return r, err
}

// explain says how many requests failed and, where a flag would help, which.
func (l *loadFlags) explain(c *call, r *httpload.Result) {
	first := r.Failures[0]
	c.stderr.Say(fmt.Sprintf("%d of %d requests failed, %d with %s: %s", r.Failed, r.Requests, first.Count, first.Kind, first.Message))
	switch {
	case first.Kind == httpload.BadTLS && strings.Contains(first.Message, "certificate was not accepted"):
		c.stderr.Say("trust its issuer with -cacert FILE, or skip the check with -insecure")
	case first.Kind == httpload.Timeout:
		c.stderr.Say("-t allows more seconds for each")
	case l.HTTP2 && len(r.Statuses) == 0 && (first.Kind == httpload.BadReply || first.Kind == httpload.CutOff):
		c.stderr.Say("without TLS, -h2 needs a server that takes HTTP/2 unannounced; try without it")
	}
}

// loadSave stores a result as a run of one sample, and returns its path.
func loadSave(c *call, r *httpload.Result) string {
	sample := r.Sample()
	if sample == nil {
		return ""
	}
	benchmark := &result.Benchmark{
		Name: result.LoadBenchmark, Procs: 1, Method: result.Unpaired, Seconds: r.Elapsed.Seconds(),
		Outcomes: []result.Outcome{{State: result.Runs}},
		Rounds:   []result.Round{{Role: result.Counted, Method: result.Unpaired, Order: []int{0}, Samples: []*result.Sample{sample}}},
	}
	if r.Interrupted {
		benchmark.End = result.Cut
	}
	run := &result.Run{
		Version: result.Version, Seed: rand.Uint64(), // which names its file
		Tare: version(), Command: loadRedacted(c), Title: loadreport.Title(r), Started: r.Started, Seconds: r.Elapsed.Seconds(),
		Machine: host.Describe(os.DirFS("/")), Sides: []result.Side{{Label: "load"}}, Rules: result.Rules{Directions: result.LoadDirections()},
		Benchmarks: []*result.Benchmark{benchmark}, Remarks: []string{loadreport.Method(r)}, Warnings: r.Warnings,
	}
	saved := save(run)
	r.Warnings = run.Warnings
	return saved
}
