package benchmark

import (
	"fmt"
	"testing"

	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/sys/host"
)

func TestCollectorKeepsOffThePinnedCore(t *testing.T) {
	t.Parallel()
	cores := host.Cores()
	if len(cores) < 2 {
		t.Skip("the collector has no other core")
	}
	const name = "BenchmarkCallsCores"
	_, b := open(t, true, fmt.Sprint("ODD_CORE=", cores[1]))
	p := b.Process([]string{name}, nil)
	defer p.Close(t.Context())
	threads := func(r result.Request) map[string]float64 {
		s, err := p.Run(t.Context(), name, r)
		if err != nil {
			t.Fatal(err)
		}
		return s.Values
	}
	if got := threads(result.Request{N: 1, Watch: true, Pin: true, Core: cores[1], Collects: true}); got["may"] != 1 || got["barred"] == 0 {
		t.Errorf("a pinned run found %v", got)
	}
	if got := threads(result.Request{N: 1}); got["may"] < 2 || got["barred"] != 0 {
		t.Errorf("the run after it found %v", got)
	}
}
