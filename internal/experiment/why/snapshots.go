package why

import (
	"maps"
	"math"
	"slices"

	"github.com/tare/tare/internal/analysis/profdiff"
)

// snapshotCauses explains what one process did between two snapshots: first the memory
// that stayed in use, and then what it spent meanwhile. The latter is no change, since
// nothing says how much work there was before.
func (e *evidence) snapshotCauses() (causes []Cause, remarks []string) {
	between := &evidence{build: new(build), profiles: make(map[profdiff.Metric]profdiff.Sides)}
	between.code[head] = e.code[head]
	for m := range e.profiles {
		if m != profdiff.InUse {
			between.profiles[m] = profdiff.Sides{head: {e.snapshots.Between(m)}}.Filter(notProfiling)
		}
	}
	_, heap := e.profiles[profdiff.InUse]
	if heap {
		causes = e.leakCauses()
	}
	if heap && len(causes) == 0 {
		remarks = append(remarks, "No function's memory in use differs by more than noise.")
	}
	if heap && !e.snapshots.OfAllocations() {
		if at := between.topAllocator(head); at != nil {
			remarks = append(remarks, profdiff.Short(at.function)+" allocated most between the snapshots; -v lists the rest.")
		}
		return causes, remarks
	}
	for _, c := range between.costs() {
		if len(causes) < mostCauses {
			c.Message += ", between the snapshots"
			causes = append(causes, c)
		}
	}
	if !heap && len(causes) == 0 {
		remarks = append(remarks, "No cause: your code did not wait between the snapshots.")
	}
	return causes, remarks
}

// notProfiling leaves out what taking the snapshots cost.
func notProfiling(_ int, s profdiff.Stack) bool { return !s.Has("runtime/pprof.") }

// leakCauses names the functions whose memory in use grew between two snapshots, and
// then those whose memory shrank. Each stands alone: a leak is one whatever else was freed.
func (e *evidence) leakCauses() []Cause {
	turnover := &evidence{build: e.build, profiles: map[profdiff.Metric]profdiff.Sides{
		profdiff.InUse: e.snapshots.Turnover(),
	}}
	changes := make(map[string]float64)
	for function, series := range turnover.byFunction(profdiff.InUse, notProfiling) {
		d := series.Diff(nil)
		if d.Beyond(10*alpha) && math.Abs(d.Change.Value) >= leastLeak {
			changes[function] = d.Change.Value
		}
	}
	return e.levelCauses(Alloc, profdiff.InUse, changes, inUseWords)
}

// leastLeak guards against the runtime's own small structures, such as those of a
// goroutine, which are charged to whoever started it.
const leastLeak = 16 << 10

// goroutineCauses names the functions that have more goroutines in them, or fewer.
func (e *evidence) goroutineCauses() []Cause {
	// fewest guards against a goroutine that has only moved on to another function.
	const fewest = 2
	changes := make(map[string]float64)
	for function, series := range e.byFunction(profdiff.Goroutines, nil) {
		change := series.Mean(head) - series.Mean(base)
		if math.Abs(change) >= fewest {
			changes[function] = change
		}
	}
	return e.levelCauses(Blocking, profdiff.Goroutines, changes, func(slow int) (string, string) {
		return either(slow, "has more goroutines in it", "has fewer goroutines in it"), either(slow, goroutineRemedy, "")
	})
}

const goroutineRemedy = "if their number keeps growing, give each a way to end"

// levelCauses words the changes, by function, in a metric that is a level at one moment.
// Rises come first.
func (e *evidence) levelCauses(
	kind Kind, m profdiff.Metric, changes map[string]float64, words func(slow int) (message, remedy string),
) (causes []Cause) {
	sideOf := func(change float64) int {
		if change < 0 {
			return base
		}
		return head
	}
	var sums [2]float64
	for _, change := range changes {
		sums[sideOf(change)] += change
	}
	for _, function := range slices.Sorted(maps.Keys(changes)) {
		slow := sideOf(changes[function])
		share := changes[function] / sums[slow]
		if share < smallest {
			continue
		}
		own, grown := e.growth(m, slow, function, e.in(function))
		series := e.profiles[m].Sum(e.in(function))
		c := e.newCause(kind, m, slow, own.at(largest(grown)))
		c.Costs, c.Share, c.weight = []Cost{{m, series.Mean(base), series.Mean(head)}}, share, share
		if slow == base {
			c.weight *= smallest
		}
		c.Message, c.Remedy = words(slow)
		causes = append(causes, c)
	}
	slices.SortStableFunc(causes, byWeight)
	return causes[:min(len(causes), mostCauses)]
}
