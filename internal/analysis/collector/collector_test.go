package collector

import (
	"math"
	"strings"
	"testing"
)

func TestFindings(t *testing.T) {
	for _, test := range []struct {
		work Work
		want string
	}{
		{Work{Cycles: 10, CPUShare: 0.09}, ""},
		{Work{Cycles: 2, Forced: 2, Squeezed: 2, CPUShare: 0.5}, ""},
		{Work{Cycles: 10, Forced: 4, CPUShare: math.NaN()}, ""},
		{Work{Cycles: 10, Forced: 5, CPUShare: 0.5}, "forced"},
		{Work{Cycles: 10, Forced: 5, Squeezed: 5}, "squeezed"},
		{Work{Cycles: 3, CPUShare: 0.1, Growing: true}, "costly growing"},
	} {
		var codes []string
		for _, d := range Findings(test.work) {
			codes = append(codes, d.Code)
		}
		if got := strings.Join(codes, " "); got != test.want {
			t.Errorf("%+v: found %q, want %q", test.work, got, test.want)
		}
	}
}
