package cause

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/tare/tare/internal/analysis/profdiff"
	"github.com/tare/tare/internal/result/metric"
)

const (
	gcFunction = "runtime.gcBgMarkWorker" // stands for the collector, where no line of the user's does
	gcRemedy   = "allocate less, keep fewer pointers live, or trade memory for time with tare gc -tune"
)

// gcCauses reports a change in the collector's work, at whatever brought it about.
func (a *attribution) gcCauses(allocations []Cause) []Cause {
	const (
		leastFactor       = 1.15 // guards against the collector's time, which swings with its idle workers
		leastCyclesFactor = 1.5  // guards against one cycle more or less in a short recording
		settingWeight     = 1.1  // keeps the time that a setting costs from ranking above the setting
		effectWeight      = 0.98 // keeps the collector's work from ranking above the allocation behind it
		outOfProportion   = 2    // of its growth to that of the bytes; keeps a small allocation from hiding a larger heap
	)
	t := a.times[collector]
	if t == nil || math.Abs(t.Change.Value) < leastShare*a.cpuTime || t.Factor() < leastFactor {
		return nil
	}
	// Collections are counted, so they can confirm a change that samples leave in doubt.
	slow := slower(t.Diff)
	cycles, _ := a.Total(metric.Collections)
	confirmed := cycles.Beyond(alpha) && cycles.Factor() >= leastCyclesFactor && slower(cycles) == slow
	if !t.Beyond(alpha) && !confirmed {
		return nil
	}
	allocations = slices.DeleteFunc(slices.Clone(allocations), func(c Cause) bool {
		return c.Direction != direction(slow) || len(c.Costs) == 0
	})
	settingAt, setting := a.collectorSetting(slow)
	certain := confirmed || t.Beyond(strictAlpha) && t.Factor() >= leastSameCodeFactor

	c := Cause{Kind: GC, Function: gcFunction}
	reason, remedy, weight := "", gcRemedy, a.share(t.Change.Value)
	switch {
	case settingAt != nil:
		c = a.newCause(GC, profdiff.CPU, slow, *settingAt)
		reason = either(slow, ": it calls ", ": in base it calls ") + setting
		remedy = "leave the collector to pace itself, or set GOGC or GOMEMLIMIT for the whole program"
		weight *= settingWeight
	case len(allocations) > 0:
		top := slices.MaxFunc(allocations, func(a, b Cause) int { return cmp.Compare(a.Share, b.Share) })
		c.Function, c.File, c.Line, c.Callers = top.Function, top.File, top.Line, top.Callers
		reason = ", through what it allocates"
		if top.Costs[0].Metric == profdiff.InUse {
			reason = ", which has to mark what it keeps in use"
		}
		if bytes, counted := a.Total(metric.Bytes); !counted || t.Factor() < outOfProportion*bytes.Factor() {
			weight = min(weight, effectWeight*top.Weight)
		}
	case certain && (a.ConditionsDiffer || a.Edited()):
		reason = ", although about as much is allocated: " + a.placeCollector(&c, slow)
	default:
		return nil
	}
	c.Message = either(slow, "makes more", "makes less") + " work for the garbage collector" + reason
	c.Direction, c.Remedy, c.Weight = direction(slow), ifWorse(slow, remedy), weight
	c.Costs, c.Share = []Cost{changeOf(profdiff.CPU, t.Diff)}, a.share(t.Change.Value)
	return []Cause{c}
}

// placeCollector finds a place for a change in the collector's work that no
// change in allocation explains, and returns the likely reason.
func (a *attribution) placeCollector(c *Cause, slow int) string {
	const mostSuspects = 3 // keeps the first of many edits from being named at random
	if names := a.suspects(); len(names) > 0 && len(names) <= mostSuspects {
		*c = a.newCause(GC, profdiff.Bytes, Head, a.placeOfEdit(names[0]))
		return "the live heap, or the pointers in it, changed"
	}
	if at := a.topAllocator(slow); at != nil {
		*c = a.newCause(GC, profdiff.Bytes, slow, *at)
	}
	return "its settings or the live heap changed"
}

// topAllocator returns the line that allocates most on a side, or nil.
func (e *Evidence) topAllocator(side int) *place {
	costs := make(map[string]float64)
	for function, series := range e.byFunction(profdiff.Bytes, nil) {
		costs[function] = series.Mean(side)
	}
	function := largest(costs)
	if costs[function] == 0 {
		return nil
	}
	own := e.lines(profdiff.Bytes, side, function, e.in(function))
	if own.few(profdiff.Bytes, largest(own.cost)) {
		return nil
	}
	return new(own.at(largest(own.cost)))
}

// collectorSetting finds an edited line of one side that sets or forces the collector.
func (e *Evidence) collectorSetting(side int) (*place, string) {
	settings := []string{"runtime.GC", "debug.FreeOSMemory", "debug.SetGCPercent", "debug.SetMemoryLimit"}
	for _, name := range slices.Sorted(maps.Keys(e.edits.decls)) {
		versions := e.edits.decls[name]
		decl, edited := versions[side], versions.editedLines(side)
		if decl == nil {
			continue
		}
		for line := decl.First; line <= decl.Last; line++ {
			if versions.onBoth() && !slices.Contains(edited, line) {
				continue
			}
			for _, call := range decl.File.Statement(line).Calls {
				if slices.Contains(settings, call) {
					return new(e.Code[side].placeOf(decl, line)), call
				}
			}
		}
	}
	return nil, ""
}
