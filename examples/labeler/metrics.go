package main

import (
	"fmt"
	"net/http"
	"sync"
	"time"
)

// metrics are exposed in Prometheus's text format. A real service would use its
// client library; this one does without, so that it has nothing to download.
type metrics struct {
	mu      sync.Mutex
	within  [buckets]int // the requests that took at most each bound
	count   int
	seconds float64
	bytes   int
}

const buckets = 12

func bound(bucket int) time.Duration { return time.Millisecond << bucket }

func (m *metrics) observe(took time.Duration, bytes int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.count, m.seconds, m.bytes = m.count+1, m.seconds+took.Seconds(), m.bytes+bytes
	for i := range m.within {
		if took <= bound(i) {
			m.within[i]++
		}
	}
}

func (m *metrics) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	m.mu.Lock()
	defer m.mu.Unlock()
	w.Header().Set("Content-Type", "text/plain; version=0.0.4")
	fmt.Fprintf(w, "# TYPE labeler_read_bytes_total counter\nlabeler_read_bytes_total %d\n", m.bytes)
	const name = "labeler_request_duration_seconds"
	fmt.Fprintf(w, "# TYPE %s histogram\n", name)
	for i, n := range m.within {
		fmt.Fprintf(w, "%s_bucket{le=\"%g\"} %d\n", name, bound(i).Seconds(), n)
	}
	fmt.Fprintf(w, "%s_bucket{le=\"+Inf\"} %d\n%[1]s_count %[2]d\n%[1]s_sum %[3]g\n", name, m.count, m.seconds)
}
