package macro

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tare/tare/internal/config"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
	"github.com/tare/tare/internal/text/phrase"
)

// conclude completes the record of a scenario.
func (t *trial) conclude() {
	rounds := t.bench.With(result.Counted)
	for side := range t.found.Sides {
		found := &t.found.Sides[side]
		found.Percentiles = percentiles(t.histograms[side])
		if found.Failed > 0 {
			t.doubt(fmt.Sprintf("in %s, %d of %s failed (%s)", t.Run.Role(side), found.Failed, phrase.Count(int(found.Requests), "request"), t.causes[side]),
				"latencies are of the others, and costs are divided among all")
		}
		if found.ToolFailure != "" {
			t.doubt(fmt.Sprintf("in %s, %s", t.Run.Role(side), found.ToolFailure), "see what it prints; k6 does so when a threshold is crossed")
		}
		if (side > 0 || t.Sides.Single) && t.bench.Outcomes[side].State.Broken() {
			t.Run.Broken = true
		}
		t.doubtCollector(rounds, side)
	}
	if !t.limited() || len(t.bench.Rounds) == 0 && len(t.sides()) == len(t.bench.Outcomes) {
		return
	}
	t.found.Applied = t.sayIfUnconfined()
}

func (t *trial) limited() bool {
	return t.found.Limits != "" || slices.ContainsFunc(t.Processes, func(p config.Process) bool { return describeLimits(p.Supervision) != "" })
}

// sayIfUnconfined reports whether the limits were applied, and warns if not.
func (t *trial) sayIfUnconfined() bool {
	err := t.runtime.Unconfined()
	if err != nil {
		t.Run.Warn("limits-not-applied", fmt.Sprintf("the limits of %s were not applied, but for GOMAXPROCS: %v", t.bench.Name, err),
			"on Linux, give tare a group of its own: systemd-run --user --scope -p Delegate=yes tare macro")
	}
	return err == nil
}

// doubtCollector warns if a side made much garbage, and mostly had not yet paid for it.
func (t *trial) doubtCollector(rounds []result.Round, side int) {
	var collections int
	var goal uint64
	var garbage float64
	for _, r := range rounds {
		if s := r.Samples[side]; s != nil {
			collections, goal, garbage = collections+s.Collections, max(goal, s.HeapGoal), garbage+s.Values[metric.Bytes]*float64(s.N)
		}
	}
	if collections < 2*len(rounds) && goal > 32<<20 && garbage > float64(len(rounds))*float64(goal)/50 {
		t.doubt(t.Run.Role(side)+" collected garbage less than twice in a start, so its rows may miss what that costs", "lengthen the load's duration")
	}
}

func describeLimits(s config.Supervision) string {
	var parts []string
	switch {
	case s.CPUs == 1:
		parts = append(parts, "1 core")
	case s.CPUs > 0:
		parts = append(parts, fmt.Sprintf("%g cores", s.CPUs))
	}
	if s.Memory.Bytes > 0 {
		parts = append(parts, fmt.Sprintf("%.5gMiB", float64(s.Memory.Bytes)/(1<<20)))
	}
	return strings.Join(parts, " and ")
}
