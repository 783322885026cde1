package cli

import (
	"errors"
	"flag"
	"fmt"
	"strings"
	"testing"

	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
)

func TestGrowthFlags(t *testing.T) {
	linear := &result.Run{Sides: make([]result.Side, 1)}
	for n := 10.0; n <= 1e4; n *= 10 {
		sample := &result.Sample{Values: map[string]float64{metric.Time: n / 1e8}}
		linear.Benchmarks = append(linear.Benchmarks, &result.Benchmark{
			Name: fmt.Sprint("Scan/", n), Rounds: []result.Round{{Role: result.Counted, Samples: []*result.Sample{sample}}},
		})
	}
	short := &result.Run{Sides: linear.Sides, Benchmarks: linear.Benchmarks[:2]}
	for _, test := range []struct {
		words      string
		run        *result.Run
		said, fail string
	}{
		{"", short, "", ""},
		{"-expect O(n) -at 1M", linear, "", ""},
		{"-expect logn", linear, "Scan/{n} grows faster than log n", errNo.Error()},
		{"-expect n", short, "", "-expect found no family"},
		{"-at 1M", short, "", "-at found no family"},
		{"-expect 2^n", linear, "", "write 1, 'log n'"},
		{"-at huge", linear, "", "write a size"},
	} {
		var said strings.Builder
		var g growthFlags
		c := &call{flags: flag.NewFlagSet("run", flag.ContinueOnError), stderr: newConsole(&said)}
		g.declare(c.flags)
		err := c.parse(strings.Fields(test.words), false)
		if err == nil {
			err = g.judge(c, test.run)
		}
		if (err != nil) != (test.fail != "") || err != nil && !strings.Contains(err.Error(), test.fail) ||
			errors.Is(err, errNo) != (said.Len() > 0) || !strings.Contains(said.String(), test.said) {
			t.Errorf("%s: said %q, and returned %v", test.words, &said, err)
		}
	}
}
