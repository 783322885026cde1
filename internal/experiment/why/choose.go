package why

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/tare/tare/internal/result/metric"
	"github.com/tare/tare/internal/sys/awake"
	"github.com/tare/tare/internal/text/phrase"
)

// screening is how long choose may look for the subjects that changed.
const screening = time.Minute

// choose picks the subjects that are worth the time. Of more than a few, it
// profiles each once and keeps those that seem to have changed most.
func (j *job) choose(ctx context.Context, all []*inquiry) ([]*inquiry, error) {
	const few = 2
	if len(all) <= min(few, j.Top) {
		return all, nil
	}
	all = spread(all)
	if j.Sides.Single {
		j.warnOfRest(all[min(j.Top, len(all)):])
		return all[:min(j.Top, len(all))], nil
	}

	var changed []*inquiry
	var alike int
	start, limit := awake.Now(), screening
	if !j.deadline.IsZero() {
		limit = min(limit, awake.Until(j.deadline)/3)
	}
	for i, q := range all {
		if i > 0 && awake.Since(start) > limit {
			j.warn(fmt.Sprintf("there was no time to look at %s: %s", phrase.Count(len(all)-i, "benchmark"), names(all[i:])),
				"find those that changed with tare ab, and name them with -bench")
			break
		}
		if err := q.pilot(ctx); err != nil {
			if err := j.failure(q.target, err); err != nil {
				return nil, err
			}
			continue
		}
		q.promise = q.rate()
		if q.promise > 0 {
			changed = append(changed, q)
		} else {
			alike++
		}
	}
	if alike > 0 {
		j.report.Remarks = append(j.report.Remarks, fmt.Sprintf("Passed over %s with no hot code that differs, and no change in allocation.", phrase.Count(alike, "benchmark")))
	}
	slices.SortStableFunc(changed, func(a, b *inquiry) int { return cmp.Compare(b.promise, a.promise) })
	j.warnOfRest(changed[min(j.Top, len(changed)):])
	return changed[:min(j.Top, len(changed))], nil
}

func (j *job) warnOfRest(rest []*inquiry) {
	if len(rest) > 0 {
		j.warn(fmt.Sprintf("-top %d left out %s", j.Top, names(rest)), "raise it, or choose with -bench")
	}
}

// spread orders subjects so that any first part of them covers the most: those
// with edits first, and one leaf of each benchmark before a second of any.
func spread(all []*inquiry) []*inquiry {
	seen, rank := make(map[string]int), make(map[*inquiry]int)
	for _, q := range all {
		function, _, _ := strings.Cut(q.target.Benchmark.Name, "/")
		function = q.target.Benchmark.Package + "." + function
		rank[q] = seen[function]
		seen[function]++
		if len(q.edits.decls) == 0 {
			rank[q] += len(all)
		}
	}
	return slices.SortedStableFunc(slices.Values(all), func(a, b *inquiry) int { return rank[a] - rank[b] })
}

// rate says from the pilot how likely a subject is to have changed, and by how
// much. It is zero if nothing suggests that it did.
func (q *inquiry) rate() float64 {
	change := func(unit string, floor float64) float64 {
		d, _ := q.total(unit)
		if math.Abs(d.Head-d.Base) <= floor {
			return 0
		}
		return math.Abs(d.Head-d.Base) / max(d.Base, d.Head)
	}
	promise := 0.3 * q.ledger().suspected()
	if memory := max(change(metric.Bytes, 4), change(metric.Allocs, 0.25)); memory > 0.02 {
		promise += 0.1 + memory/2
	}
	if q.editedBenchmark && !q.sharedBenchmark || q.unlike {
		promise += 0.3
	}
	// Waiting leaves no trace in a CPU profile, but one short sample is a poor clock.
	if time := change(metric.Time, 0); promise > 0 {
		promise += time
	} else if time > 0.25 && len(q.edits.decls) > 0 {
		promise = time / 2
	} else if q.cpuTime() < shortest/3 && len(q.edits.decls) > 0 {
		promise = 0.01 // too few samples to say
	}
	return promise
}

func names(inquiries []*inquiry) string {
	var all []string
	for _, q := range inquiries {
		all = append(all, q.target.Benchmark.Name)
	}
	return phrase.Some(all)
}
