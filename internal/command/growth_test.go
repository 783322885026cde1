package command

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
)

// complaints is a console that takes nothing else.
type complaints struct {
	Console
	to *strings.Builder
}

func (c complaints) Complain(text string) { c.to.WriteString(text) }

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
		{"-expect logn", linear, "Scan/{n} grows faster than log n", ErrNo.Error()},
		{"-expect n", short, "", "-expect found no family"},
		{"-at 1M", short, "", "-at found no family"},
		{"-expect 2^n", linear, "", "write 1, 'log n'"},
		{"-at huge", linear, "", "write a size"},
	} {
		var said strings.Builder
		var g Growth
		flags := &Flags{FlagSet: flag.NewFlagSet("run", flag.ContinueOnError)}
		flags.SetOutput(io.Discard)
		g.Declare(flags)
		err := flags.Parse(strings.Fields(test.words))
		if err == nil {
			err = g.Conclude(&Call{Console: complaints{to: &said}}, test.run)
		}
		if (err != nil) != (test.fail != "") || err != nil && !strings.Contains(err.Error(), test.fail) ||
			errors.Is(err, ErrNo) != (said.Len() > 0) || !strings.Contains(said.String(), test.said) {
			t.Errorf("%s: said %q, and returned %v", test.words, &said, err)
		}
	}
}
