package experiment

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
)

// noteFirstRuns records each side's first run of a program, and what that showed.
func (s *suite) noteFirstRuns(b *result.Benchmark) {
	for _, p := range s.parts {
		b.FirstRuns = append(b.FirstRuns, p.first.Sample)
		if p.first.Daemon {
			b.Unproven = true
			b.Warn("daemon-left", fmt.Sprintf("in %s it leaves a process that does not end, whose work is not measured", p.Side),
				"have the command end that process, or start it before tare")
		}
	}
	if slices.ContainsFunc(s.parts, func(p *part) bool { return p.first.Tiny }) {
		b.Warn("peak-too-small",
			"a peak of a few MiB is only an upper bound: Linux charges every program for the process that started it",
			"to compare memory, use a larger input")
	}
}

// checkFirstRuns finds programs that do some work only once, as a build does. Their
// samples show only the runs that found it done, and cannot prove the sides the same.
func (j *job) checkFirstRuns(s *suite) {
	for _, b := range s.benchmarks {
		var times []string
		var skipsWork bool
		for side, first := range b.FirstRuns {
			if first != nil {
				times = append(times, fmt.Sprintf("%v in %s", first.Wall.Round(time.Millisecond), j.ws.Sides[side]))
				skipsWork = skipsWork || didMore(first, b.With(result.Counted), side)
			}
		}
		if skipsWork {
			b.Unproven = true
			b.Warn("first-run",
				"the first run took "+strings.Join(times, " and ")+"; the rows show only later runs, which found its work done or cached",
				"have the command remove what it leaves behind; or, if later runs are what matters, measure again now")
		}
	}
}

// A first run did more than the others if it took firstRunFactor times as long as the slowest
// sample of them, and firstRunSlack more. Cold caches and a stall account for less.
const (
	firstRunFactor = 1.5
	firstRunSlack  = 50 * time.Millisecond
)

func didMore(first *result.Sample, later []result.Round, side int) bool {
	exceeds := func(unit string) bool {
		value, _ := first.Value(unit)
		values := result.Values(later, side, unit)
		return len(values) > 0 && value > firstRunFactor*slices.Max(values)+firstRunSlack.Seconds()
	}
	// Waiting for a disk is not work, and is rightly left out of the samples.
	return exceeds(metric.UserTime) || exceeds(metric.Time) && !first.ReadDisk
}
