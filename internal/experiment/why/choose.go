package why

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tare/tare/internal/result/benchname"
	"github.com/tare/tare/internal/sys/awake"
	"github.com/tare/tare/internal/text/phrase"
)

// choose picks the subjects that are worth the time. Of more than a few, it
// profiles each once and keeps those that seem to have changed most.
func (j *job) choose(ctx context.Context, all []*profiler) ([]*profiler, error) {
	const (
		few       = 2           // keeps one short round from ruling out a subject that was asked for by name
		screening = time.Minute // keeps a large suite from delaying the first explanation without end

		leastPilot   = shortestRecording / 3 // of CPU time; keeps a pilot with too few samples from ruling a subject out
		unknownScore = 0.01                  // keeps such a subject from ranking above one that did seem to change
	)
	if len(all) <= min(few, j.Top) {
		return all, nil
	}
	all = spread(all)
	if j.Sides.Single {
		return j.keepTop(all), nil
	}

	var changed []*profiler
	var alike int
	scores := make(map[*profiler]float64)
	start, limit := awake.Now(), j.withinDeadline(screening)
	for i, p := range all {
		if i > 0 && awake.Since(start) > limit {
			message := fmt.Sprintf("there was no time to look at %s: %s", phrase.Count(len(all)-i, "benchmark"), names(all[i:]))
			j.report.Warn("not-screened", message, "find those that changed with tare ab, and name them with -bench")
			break
		}
		err := p.pilot(ctx)
		if failure, ok := errors.AsType[*sideFailure](err); ok {
			j.warnOfFailure(p.target, failure)
			continue
		} else if err != nil {
			return nil, err
		}
		scores[p] = p.ApparentChange()
		if scores[p] == 0 && p.Edited() && p.cpuTime() < leastPilot {
			scores[p] = unknownScore
		}
		if scores[p] > 0 {
			changed = append(changed, p)
		} else {
			alike++
		}
	}
	if alike > 0 {
		j.report.Remarks = append(j.report.Remarks,
			"Passed over "+phrase.Count(alike, "benchmark")+" with no hot code that differs, and no change in allocation.")
	}
	slices.SortStableFunc(changed, func(a, b *profiler) int { return cmp.Compare(scores[b], scores[a]) })
	return j.keepTop(changed), nil
}

func (j *job) keepTop(all []*profiler) []*profiler {
	if len(all) <= j.Top {
		return all
	}
	j.report.Warn("top-left-out", fmt.Sprintf("-top %d left out %s", j.Top, names(all[j.Top:])), "raise it, or choose with -bench")
	return all[:j.Top]
}

// spread orders subjects so that any first part of them covers the most: those
// with edits first, and one leaf of each benchmark before a second of any.
func spread(all []*profiler) []*profiler {
	seen, rank := make(map[string]int), make(map[*profiler]int)
	for _, p := range all {
		function := p.target.Benchmark.Package + "." + benchname.Function(p.target.Benchmark.Name)
		rank[p] = seen[function]
		seen[function]++
		if !p.Edited() {
			rank[p] += len(all)
		}
	}
	return slices.SortedStableFunc(slices.Values(all), func(a, b *profiler) int { return rank[a] - rank[b] })
}

func names(profilers []*profiler) string {
	var all []string
	for _, p := range profilers {
		all = append(all, p.target.Benchmark.Name)
	}
	return phrase.Some(all)
}
