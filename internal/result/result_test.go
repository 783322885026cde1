package result

import (
	"testing"

	"github.com/tare/tare/internal/result/metric"
)

func TestDirection(t *testing.T) {
	rules := Rules{Directions: map[string]metric.Direction{"B/frame": metric.Higher}}
	for unit, want := range map[string]metric.Direction{
		"ns/op": metric.Lower, "ns/item": metric.Lower, "p99-ns": metric.Lower, "ms/query": metric.Lower, "B/op": metric.Lower, "allocs/item": metric.Lower, "peak-RSS-bytes": metric.Lower,
		"MB/s": metric.Higher, "req/sec": metric.Higher, "B/frame": metric.Higher,
		"hits/op": "", "ratio": "", "%": "",
	} {
		if got := rules.Metric(metric.Tidy(unit)).Better; got != want {
			t.Errorf("Direction(%s) = %q, want %q", unit, got, want)
		}
	}
}
