package load

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tare/tare/internal/httpload"
	"github.com/tare/tare/internal/judge/capacity"
	"github.com/tare/tare/internal/report/document"
	"github.com/tare/tare/latency"
)

const ms = time.Millisecond

func example() *httpload.Result {
	r := &httpload.Result{
		Elapsed: time.Second, Workers: 2, Offered: 6, Requests: 5, Failed: 1, Unsent: 1, Bytes: 80,
		Statuses: map[int]int64{503: 1, 200: 4},
		Failures: []httpload.Failure{{Cause: httpload.Cause{Kind: httpload.BadStatus, Message: "503 Service Unavailable"}, Count: 1}},
		Series:   []httpload.Interval{{End: 0.5}, {Start: 0.5, End: 1, Requests: 5, Failed: 1, P50: 0.01, P90: 0.11, P99: 0.11, Max: 0.11}},
	}
	for _, d := range []time.Duration{10 * ms, 10 * ms, 10 * ms, 110 * ms} {
		r.Latency.Record(d)
		r.Wait.Record(d - 10*ms)
		r.Service.Record(10 * ms)
	}
	r.ByRequest = []httpload.Part{{Name: "read", Requests: 4, Latency: &r.Latency}, {Name: "<b>\x1b", Requests: 1, Failed: 1, Latency: new(latency.Distribution)}}
	return r
}

func TestText(t *testing.T) {
	const want = `
Summary:
  Total:	1.0000 secs
  Slowest:	0.1100 secs
  Fastest:	0.0100 secs
  Average:	0.0350 secs
  Requests/sec:	4.0000
  Succeeded:	4
  Failed:	1
  Method:	6 requests a second, each timed from when it was due, at most 2 at once

  Total data:	80 bytes
  Size/request:	20 bytes

Response time histogram:
  0.0100 [1]	|■■■■■■■■■■■■■■■■■■■■
  0.0200 [2]	|■■■■■■■■■■■■■■■■■■■■■■■■■■■■■■■■■■■■■■■■
  0.0300 [0]	|
  0.0400 [0]	|
  0.0500 [0]	|
  0.0600 [0]	|
  0.0700 [0]	|
  0.0800 [0]	|
  0.0900 [0]	|
  0.1000 [0]	|
  0.1100 [1]	|■■■■■■■■■■■■■■■■■■■■

Latency distribution:
  10% in 0.0100 secs
  25% in 0.0100 secs
  50% in 0.0100 secs
  75% in 0.0100 secs
  90% in 0.1100 secs
  95% in 0.1100 secs
  99% in 0.1100 secs

Details (average, fastest, slowest):
  DNS+dialup:	0.0000 secs, 0.0000 secs, 0.0000 secs
  DNS-lookup:	0.0000 secs, 0.0000 secs, 0.0000 secs
  req write:	0.0000 secs, 0.0000 secs, 0.0000 secs
  resp wait:	0.0000 secs, 0.0000 secs, 0.0000 secs
  resp read:	0.0000 secs, 0.0000 secs, 0.0000 secs

Status code distribution:
  [200]	4 responses
  [503]	1 responses

Error distribution:
  [1]	status: 503 Service Unavailable

Fixed rate:
  Offered rate:	6/sec
  Achieved rate:	4.0000/sec
  Never sent:	1
  Queue wait:	mean 0.0250, p50 0.0000, p99 0.1000, max 0.1000 secs
  Service time:	mean 0.0100, p50 0.0100, p99 0.0100, max 0.0100 secs

By request:
  read
  	4 sent, 0 failed; mean 0.0350, p50 0.0100, p99 0.1100, max 0.1100 secs
  <b>\x1b
  	1 sent, 1 failed
`
	if d := cmp.Diff(want, string(heyText(example(), nil))); d != "" {
		t.Error(d)
	}
}

func TestPage(t *testing.T) {
	page := string(document.HTML(newDocument(example(), nil)))
	for _, want := range []string{`aria-label="Latency"`, `aria-label="Rate"`, "queue wait", "service time", "offered", "&lt;b&gt;"} {
		if !strings.Contains(page, want) {
			t.Errorf("the page has no %s", want)
		}
	}
}

func TestRatePlotLeavesOutASliver(t *testing.T) {
	r := example()
	r.Series = append(r.Series, httpload.Interval{Start: 1, End: 1.001, Requests: 1})
	if d := cmp.Diff([]float64{0, 8}, rateChart(r).Series[0].Y); d != "" {
		t.Error(d)
	}
}

// A row counts from when its request was due.
func TestCSV(t *testing.T) {
	var out strings.Builder
	rows := newCSV(&out)
	rows.Add(httpload.Exchange{Start: time.Second, Wait: 100 * ms, Service: 15 * ms, Stages: httpload.Stages{2 * ms, ms, 3 * ms, 4 * ms, 6 * ms}, Status: 500})
	rows.Add(httpload.Exchange{Cause: httpload.Cause{Kind: httpload.Timeout}})
	const want = "response-time,DNS+dialup,DNS,Request-write,Response-delay,Response-read,status-code,offset\n" +
		"0.115000,0.002000,0.001000,0.003000,0.004000,0.006000,500,0.900000\n"
	if err := rows.Flush(); err != nil || out.String() != want {
		t.Errorf("got %q, %v", &out, err)
	}
}

func TestProgress(t *testing.T) {
	p := httpload.Progress{Elapsed: 1200 * ms, Requests: 5, Failed: 1, Latest: example().Series[1]}
	if got, want := progress(p), "1s: 5 requests, 1 failed; now 8/s, p50 10.00ms, p99 110.0ms"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestSearchPage(t *testing.T) {
	limits, _ := capacity.ParseLimits([]string{"p95=20ms"})
	search := capacity.Search{Limits: limits, Length: time.Second, Time: time.Minute}
	found, _ := search.Run(func() time.Time { return time.Time{} }, func(p capacity.Plan) (*capacity.Load, error) {
		load := &capacity.Load{Offered: p.Rate, Requests: 100, Latency: new(latency.Distribution), Bottleneck: "it was busy"}
		load.Latency.Record(time.Duration(p.Rate * float64(ms) / 10))
		return load, nil
	})
	page := string(document.HTML(newSearchDocument(limits, found, example())))
	for _, want := range []string{
		`aria-label="Latency against rate"`, "limit p95=20ms", "at least 198.7 requests", "At 207.5 a second, p95=20ms is broken", "bottleneck: it was busy",
		">p95</button>",
	} {
		if !strings.Contains(page, want) {
			t.Errorf("the page has no %s", want)
		}
	}
}
