package program

import (
	"math"
	"testing"

	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
	"github.com/tare/tare/internal/sys/counters"
)

func TestCountsAreOfTheProgramAlone(t *testing.T) {
	// The kernel's own count of page faults stands in for the processor's events.
	faults := counters.Event{Unit: metric.CacheMisses, Type: 1, Config: 2}
	run := func(script string) map[string]result.Count {
		c := shell(t, script)
		c.Counters = &counters.Set{Events: []counters.Event{faults, {Unit: metric.Cycles, Type: 1, Config: 1 << 20}}}
		s, err := c.Run(t.Context(), 3)
		if err != nil {
			t.Fatal(err)
		}
		return s.Counts
	}
	// The launcher reads all that these write, and has to wait for them as orphans.
	few, many := run("dd if=/dev/zero count=100 status=none &"), run("dd if=/dev/zero count=300 status=none &")
	if few[metric.Writes].Value != 100 || many[metric.Writes].Value != 300 || math.Abs(many[metric.Reads].Value-few[metric.Reads].Value-200) > 1e-9 {
		t.Errorf("100 blocks gave %v, and 300 gave %v", few, many)
	}
	// Only the kernel's total has the faults within system calls, and before exec.
	event, all := few[metric.CacheMisses].Value, few[metric.Faults].Value
	if counters.Try(faults) == (counters.Refusal{}) && (event < all/2 || event > all) {
		t.Errorf("the event saw %v of %v faults", event, all)
	}
	if _, invented := few[metric.Cycles]; invented {
		t.Error("an event that does not exist has a count")
	}
}
