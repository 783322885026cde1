package load

import (
	"time"

	"github.com/tare/tare/internal/httpload"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/latency"
)

// The tags here are a contract: fields may only be added. Times are in seconds.
type jsonReport struct {
	Schema      int       `json:"schema"`
	Title       string    `json:"title"`
	Started     time.Time `json:"started"`
	Seconds     float64   `json:"seconds"`
	Interrupted bool      `json:"interrupted"`
	Workers     int       `json:"workers"`

	Requests int64     `json:"requests"`
	Failed   int64     `json:"failed"`
	Rate     float64   `json:"rate"`
	Latency  jsonTimes `json:"latency"`
	Bytes    int64     `json:"bytes"`
	*jsonPacing

	Statuses  map[int]int64       `json:"statuses"`
	Failures  []httpload.Failure  `json:"failures"`
	ByRequest []jsonPart          `json:"by_request"`
	Series    []httpload.Interval `json:"series"`
	Warnings  []result.Diagnostic `json:"warnings"`
	Saved     string              `json:"saved,omitempty"`
}

// jsonPacing holds the fields that only a fixed rate has.
type jsonPacing struct {
	Offered float64   `json:"offered_rate"`
	Unsent  int64     `json:"unsent"`
	Wait    jsonTimes `json:"queue_wait"`
	Service jsonTimes `json:"service_time"`
}

// Each of jsonTimes is null if no request succeeded.
type jsonTimes struct {
	Min  *float64 `json:"min"`
	Mean *float64 `json:"mean"`
	P50  *float64 `json:"p50"`
	P90  *float64 `json:"p90"`
	P95  *float64 `json:"p95"`
	P99  *float64 `json:"p99"`
	P999 *float64 `json:"p99.9"`
	Max  *float64 `json:"max"`
}

type jsonPart struct {
	Name     string    `json:"name"`
	Requests int64     `json:"requests"`
	Failed   int64     `json:"failed"`
	Latency  jsonTimes `json:"latency"`
}

// newJSON returns the value to encode. If the run was saved, saved is where.
func newJSON(r *httpload.Result, saved string) any {
	j := jsonReport{
		Schema: 1, Title: title(r), Started: r.Started, Seconds: r.Elapsed.Seconds(), Interrupted: r.Interrupted, Workers: r.Workers,
		Requests: r.Requests, Failed: r.Failed, Rate: r.Rate(), Latency: times(&r.Latency), Bytes: r.Bytes, Statuses: r.Statuses,
		Failures: append([]httpload.Failure{}, r.Failures...), Series: append([]httpload.Interval{}, r.Series...),
		Warnings: append([]result.Diagnostic{}, r.Warnings...), Saved: saved,
	}
	if r.Offered > 0 {
		j.jsonPacing = &jsonPacing{r.Offered, r.Unsent, times(&r.Wait), times(&r.Service)}
	}
	for _, part := range r.ByRequest {
		j.ByRequest = append(j.ByRequest, jsonPart{part.Name, part.Requests, part.Failed, times(part.Latency)})
	}
	return j
}

func times(d *latency.Distribution) jsonTimes {
	if d.Count() == 0 {
		return jsonTimes{}
	}
	at := func(q float64) *float64 { return new(d.Quantile(q).Seconds()) }
	return jsonTimes{at(0), new(d.Mean().Seconds()), at(0.5), at(0.9), at(0.95), at(0.99), at(0.999), at(1)}
}
