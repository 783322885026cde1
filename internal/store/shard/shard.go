// Package shard divides a run among machines, and puts the parts together again.
//
// No machine talks to another. Each lists every benchmark, works out the same
// division, and keeps its own part. Each also divides the report's confidence
// among all the benchmarks, so the merged intervals hold together as one run's do.
package shard

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tare/tare/internal/judge/growth"
	"github.com/tare/tare/internal/judge/stats"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/text/distinct"
)

// A Spec is one machine's part. The zero Spec is the whole.
type Spec struct {
	Index, Count int // Index counts from 1

	// Costs, if not nil, is an earlier run that says how long benchmarks take.
	// Every machine must have the same one.
	Costs *result.Run
}

// Set reads I/N.
func (s *Spec) Set(text string) error {
	i, n, _ := strings.Cut(text, "/")
	index, errIndex := strconv.Atoi(i)
	count, errCount := strconv.Atoi(n)
	if errIndex != nil || errCount != nil || index < 1 || index > count {
		return errors.New("write I/N with I from 1 to N, such as 1/4")
	}
	s.Index, s.Count = index, count
	return nil
}

// key names a benchmark at every GOMAXPROCS, whose default differs among machines.
func key(b *result.Benchmark) string { return b.Package + " " + b.Name }

// Choose returns the benchmarks of s's part, and the record that lets Merge check
// it. With families, those that are fitted to one curve stay together. Every
// part must give the same settings.
func (s Spec) Choose(all []*result.Benchmark, families bool, settings string) ([]*result.Benchmark, *result.Shard) {
	owners := s.divide(bundles(all, families))
	plan := sha256.New()
	fmt.Fprintln(plan, settings)
	for _, k := range slices.Sorted(maps.Keys(owners)) {
		fmt.Fprintf(plan, "%q %d\n", k, owners[k])
	}
	record := &result.Shard{Index: s.Index, Count: s.Count, Plan: fmt.Sprintf("%.8x", plan.Sum(nil))}
	var own []*result.Benchmark
	for position, b := range all {
		if owners[key(b)] == s.Index {
			own, record.Positions = append(own, b), append(record.Positions, position)
		}
	}
	return own, record
}

// bundles groups the keys that must not be parted. Neither the groups nor their
// order depend on the order of the benchmarks.
func bundles(all []*result.Benchmark, families bool) [][]string {
	leader := make(map[string]string)
	for _, b := range all {
		leader[key(b)] = key(b)
	}
	find := func(k string) string {
		for leader[k] != k {
			k = leader[k]
		}
		return k
	}
	if families {
		for _, f := range growth.Families(all) {
			for _, m := range f.Members {
				a, b := find(key(f.Members[0].Benchmark)), find(key(m.Benchmark))
				leader[max(a, b)] = min(a, b)
			}
		}
	}
	return distinct.Group(slices.Sorted(maps.Keys(leader)), find)
}

// divide gives the dearest bundle that is left to the part that has least, and
// returns the part of each key.
func (s Spec) divide(bundles [][]string) map[string]int {
	cost := s.coster()
	slices.SortStableFunc(bundles, func(a, b []string) int { return cmp.Compare(cost(b), cost(a)) })
	loads := make([]int64, min(s.Count, len(bundles)))
	owners := make(map[string]int)
	for _, bundle := range bundles {
		least := slices.Index(loads, slices.Min(loads))
		loads[least] += cost(bundle)
		for _, k := range bundle {
			owners[k] = least + 1
		}
	}
	return owners
}

// coster returns a function that gives the cost of some keys, in whole
// milliseconds so that every processor adds them up alike. One that the earlier
// run lacks is taken to be typical.
func (s Spec) coster() func(keys []string) int64 {
	known := make(map[string]float64)
	if s.Costs != nil {
		for _, run := range s.Costs.Passes() {
			for _, b := range run.Benchmarks {
				if b.End != result.Cut && !b.Spared() {
					known[key(b)] += b.Seconds
				}
			}
		}
	}
	typical := 1.0
	if len(known) > 0 {
		typical = stats.Median(slices.Collect(maps.Values(known)))
	}
	return func(keys []string) (sum int64) {
		for _, k := range keys {
			seconds, ok := known[k]
			if !ok {
				seconds = typical
			}
			sum += 1 + int64(seconds*1000)
		}
		return sum
	}
}
