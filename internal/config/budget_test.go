package config

import (
	"math"
	"strings"
	"testing"
)

func TestQuantities(t *testing.T) {
	for text, want := range map[string]float64{
		"2ms;": 2e-3, "1.5 µs/op;sec/op": 1.5e-6, "250;ns/op": 250e-9, "0;": 0, "64MiB;B/op": 64 << 20, "1_024;B/op": 1024,
		"100MB/s;B/s": 1e8, "100;MB/s": 1e8, "1GiB/s;MB/s": 1 << 30, "0;allocs/op": 0, "3 allocs/op;allocs/op": 3,
		"2.5k;req/s": 2500, "0.1%;errors/op": 0.001, "5ms;sec/p99": 5e-3, "200MB;peak-RSS-B": 2e8,
	} {
		value, unit, _ := strings.Cut(text, ";")
		if got, err := parseQuantity(value, unit); err != nil || math.Abs(got-want) > 1e-9*want {
			t.Errorf("%s is %v, %v; want %v", text, got, err, want)
		}
	}
}

func FuzzQuantity(f *testing.F) {
	f.Add("1.5e3 MiB/s", "MB/s")
	f.Fuzz(func(t *testing.T, text, unit string) {
		if value, err := parseQuantity(text, unit); err == nil && !(value >= 0 && value <= math.MaxFloat64) {
			t.Errorf("%q is %v", text, value)
		}
	})
}
