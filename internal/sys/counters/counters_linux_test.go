package counters

import (
	"strings"
	"testing"
	"testing/fstest"

	"golang.org/x/sys/unix"

	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
)

func TestRefusalsAreExplained(t *testing.T) {
	for _, c := range []struct {
		err                     error
		paranoid, seccomp, want string
	}{
		{unix.ENOENT, "2", "2", "PMU"},
		{unix.EACCES, "4", "2", "perf_event_paranoid is 4"},
		{unix.EPERM, "3", "0", "perf_event_paranoid is 3"},
		{unix.EPERM, "2", "2", "seccomp"},
		{unix.EACCES, "2", "0", "security policy"},
		{unix.ENOSYS, "", "0", "not implemented"},
	} {
		got := explain(c.err, fstest.MapFS{
			"proc/sys/kernel/perf_event_paranoid": {Data: []byte(c.paranoid + "\n")},
			"proc/self/status":                    {Data: []byte("Name:\ttare\nSeccomp:\t" + c.seccomp + "\n")},
		})
		if !strings.Contains(got.Reason, c.want) || got.Remedy == "" {
			t.Errorf("%+v gave %+v", c, got)
		}
	}
}

func TestEventsAreScaledOrLeftOut(t *testing.T) {
	s := &result.Sample{N: 10}
	set := &Set{Events: hardware[:3]}
	set.AddTo(s, Totals{Known: true, Events: []Reading{{500, 8, 8}, {500, 8, 2}, {0, 8, 0}}}, Strays{})
	_, neverRan := s.Count(metric.BranchMisses)
	_, noIO := s.Count(metric.Reads)
	if s.Counts[metric.Instructions].Value != 50 || s.Counts[metric.Cycles].Value != 200 || neverRan || noIO {
		t.Errorf("the counts are %v", s.Counts)
	}
}
