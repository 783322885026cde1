package cause

import (
	"maps"
	"math"
	"slices"

	"github.com/tare/tare/internal/analysis/profdiff"
	"github.com/tare/tare/internal/judge/stats"
)

// snapshotCauses explains what one process did between two snapshots: first the memory
// that stayed in use, and then what it spent meanwhile. The latter is no change, since
// nothing says how much work there was before.
func (e *Evidence) snapshotCauses() (causes []Cause, remarks []string) {
	between := NewEvidence(NewBuild([2]*Code{Head: e.Code[Head]}))
	for m := range e.Profiles {
		if m != profdiff.InUse {
			between.Profiles[m] = profdiff.Sides{Head: {e.Snapshots.Between(m)}}.Filter(both(notProfiling, e.inFocus()))
		}
	}
	_, heap := e.Profiles[profdiff.InUse]
	if heap {
		causes = e.leakCauses()
	}
	if heap && len(causes) == 0 {
		remarks = append(remarks, "No function's memory in use differs by more than noise.")
	}
	if heap && !e.Snapshots.OfAllocations() {
		if at := between.topAllocator(Head); at != nil {
			remarks = append(remarks, profdiff.Short(at.function)+" allocated most between the snapshots; -v lists the rest.")
		}
		return causes, remarks
	}
	for _, c := range between.singleCauses() {
		c.Message += ", between the snapshots"
		causes = append(causes, c)
	}
	e.droppedFew = e.droppedFew || between.droppedFew
	if !heap && len(causes) == 0 {
		remarks = append(remarks, "No cause: your code did not wait between the snapshots.")
	}
	return causes[:min(len(causes), mostCauses)], remarks
}

// notProfiling leaves out what taking the snapshots cost.
func notProfiling(_ int, s profdiff.Stack) bool { return !s.Has("runtime/pprof.") }

// leakCauses names the functions whose memory in use grew between two snapshots, and
// then those whose memory shrank. Each stands alone: a leak is one whatever else was freed.
func (e *Evidence) leakCauses() []Cause {
	// leastLeak guards against the runtime's own small structures, such as those of a
	// goroutine, which are charged to whoever started it.
	const leastLeak = 16 << 10
	turnover := NewEvidence(e.Build)
	turnover.Profiles[profdiff.InUse] = e.Snapshots.Turnover().Filter(e.inFocus())
	changes := make(map[string]float64)
	for function, series := range turnover.byFunction(profdiff.InUse, notProfiling) {
		d := series.Diff(nil)
		if d.Beyond(lenientAlpha) && math.Abs(d.Change.Value) >= leastLeak {
			changes[function] = d.Change.Value
		}
	}
	return e.levelCauses(Alloc, profdiff.InUse, changes, inUseWords)
}

// goroutineCauses names the functions that have more goroutines in them, or fewer.
func (e *Evidence) goroutineCauses() []Cause {
	// fewest guards against a goroutine that has only moved on to another function.
	const fewest = 2
	changes := make(map[string]float64)
	for function, series := range e.byFunction(profdiff.Goroutines, nil) {
		change := excess(series, Head)
		if math.Abs(change) >= fewest {
			changes[function] = change
		}
	}
	return e.levelCauses(Blocking, profdiff.Goroutines, changes, func(slow int) (string, string) {
		return either(slow, "has more goroutines in it", "has fewer goroutines in it"), ifWorse(slow, goroutineRemedy)
	})
}

const goroutineRemedy = "if their number keeps growing, give each a way to end"

// levelCauses words the changes, by function, in a metric that is a level at one moment.
func (e *Evidence) levelCauses(
	kind Kind, m profdiff.Metric, changes map[string]float64, words func(slow int) (message, remedy string),
) (causes []Cause) {
	var sums [2]float64
	for _, change := range changes {
		sums[slowSide(change)] += change
	}
	for _, function := range slices.Sorted(maps.Keys(changes)) {
		slow := slowSide(changes[function])
		share := changes[function] / sums[slow]
		if share < leastShare {
			continue
		}
		own, grown := e.growth(m, slow, function, e.in(function))
		series := e.Profiles[m].Sum(e.in(function))
		c := e.newCause(kind, m, slow, own.single(m, largest(grown)))
		c.Costs, c.Share, c.Weight = []Cost{costOf(m, series)}, share, share
		if slow == Base {
			c.Weight *= leastShare // which puts every fall after every rise
		}
		c.Message, c.Remedy = words(slow)
		c.Callers = e.callers(m, slow, function, e.in(function))
		causes = append(causes, c)
	}
	causes = e.dropFew(causes)
	slices.SortStableFunc(causes, byWeight)
	return causes[:min(len(causes), mostCauses)]
}

// ScaleToSameWork puts two profiles of unknown amounts of work on one footing. Most
// functions do not change, so the median of their ratios is that of the work. It reports
// whether any metric depends on the amount of work, and whether any could be scaled.
func (e *Evidence) ScaleToSameWork() (needed, scaled bool) {
	const (
		leastPart    = 0.01 // of a total; keeps out the ratios of a few samples
		fewestRatios = 3    // keeps the function that did change from being the median
	)
	for m, sides := range e.Profiles {
		if m.Level() {
			continue
		}
		needed = true
		all := sides.Sum(nil)
		var ratios []float64
		for _, series := range e.byFunction(m, nil) {
			if series.Mean(Base) > leastPart*all.Mean(Base) && series.Mean(Head) > leastPart*all.Mean(Head) {
				ratios = append(ratios, series.Mean(Head)/series.Mean(Base))
			}
		}
		if len(ratios) >= fewestRatios {
			sides[Base][0].Scale(stats.Median(ratios))
			scaled = true
		}
	}
	return needed, scaled
}
