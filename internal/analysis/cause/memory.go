package cause

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"path"
	"slices"

	"github.com/tare/tare/internal/analysis/profdiff"
	"github.com/tare/tare/internal/analysis/remedy"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
)

const (
	allocRemedy = "allocate once and reuse it, or let the caller supply the memory"
	inUseRemedy = "find what still points to it, such as a cache without a bound or a small slice of a large buffer"
)

// An eventChange is the functions whose allocations or waits changed the way that their total did.
type eventChange struct {
	metric profdiff.Metric
	slow   int
	diffs  map[string]profdiff.Diff
	sum    float64 // of their changes, in magnitude
	part   float64 // the change of the total, as a part of the larger side's
}

func (c eventChange) share(function string) float64 {
	return ratio(math.Abs(c.diffs[function].Change.Value), c.sum)
}

// eventChange finds where a metric changed, in the stacks that keep picks. If its total
// changed by less than floor, the cost was only moved from one function to another.
func (a *attribution) eventChange(m profdiff.Metric, floor float64, keep filter) eventChange {
	const (
		leastChange = 0.01 // of the total; keeps a trifle that has no noise from being a cause
		renameSlack = 0.03 // of a function's change; keeps noise from hiding that another function lost as much
	)
	size := a.size(m)
	owner := func(side int, s profdiff.Stack) (string, bool) {
		function, own := a.eventOwner(side, s)
		return function, own && (keep == nil || keep(side, s))
	}
	total := a.Profiles[m].Sum(func(side int, s profdiff.Stack) bool {
		_, counts := owner(side, s)
		return counts
	}).Diff(nil)
	found := eventChange{metric: m, slow: slower(total), diffs: make(map[string]profdiff.Diff)}
	change := math.Abs(total.Change.Value)
	if !total.Beyond(lenientAlpha) || change < max(floor, leastChange*size) {
		return found
	}
	found.part = change / size
	var opposed []float64
	for function, series := range profdiff.Group(a.Profiles[m], owner) {
		if d := series.Diff(nil); slower(d) != found.slow {
			opposed = append(opposed, d.Change.Value)
		} else if exceeds(d, leastShare*change) {
			found.diffs[function] = d
		}
	}
	for _, function := range slices.Sorted(maps.Keys(found.diffs)) {
		// What one function gained and another lost has only changed its name.
		own := found.diffs[function].Change.Value
		i := slices.IndexFunc(opposed, func(other float64) bool { return math.Abs(other+own) < renameSlack*math.Abs(own) })
		if i >= 0 {
			opposed = slices.Delete(opposed, i, i+1)
			delete(found.diffs, function)
		} else {
			found.sum += math.Abs(own)
		}
	}
	return found
}

// An origin is where most of a function's change in allocation or waiting lies.
type origin struct {
	at     place // the line of that function
	direct place // the line that allocates or waits, which is the same or in a callee
	fresh  bool  // the other side has no cost at that line
}

func (o origin) inCallee() bool { return o.at.function != o.direct.function }

func (a *attribution) origin(m profdiff.Metric, slow int, function string) origin {
	const nearlyAll = 0.99 // keeps what the other side allocates once from hiding that a line's cost is new
	direct, _ := a.grownMost(m, slow, a.eventsOf(function))
	keep := both(a.eventsOf(function), a.in(direct))

	own, grown := a.growth(m, slow, direct, keep)
	o := origin{direct: own.at(largest(grown))}
	o.fresh = grown[o.direct.Line] > nearlyAll*own.cost[o.direct.Line]
	own, grown = a.growth(m, slow, function, keep)
	o.at = own.single(m, largest(grown))
	return o
}

// calleeWords continues a message with the callee in which the cost lies, if it does.
func (b *Build) calleeWords(slow int, o origin) string {
	if !o.inCallee() {
		return ""
	}
	p := o.direct
	return fmt.Sprintf(", in %s (%s:%d)%s", profdiff.Short(p.function), path.Base(p.File), p.Line, b.history(slow, p.function))
}

// allocationChange finds where the bytes or the objects that are allocated changed.
// The runtime's exact counts, in the given unit, have the last word on whether any did,
// unless a focus leaves out some of what they count.
func (a *attribution) allocationChange(m profdiff.Metric, unit string) eventChange {
	found := a.eventChange(m, metric.Of(unit).Floor, nil)
	for _, samples := range [][2][]*result.Sample{a.HeapSamples, a.CPUSamples} {
		d, known := a.totalOf(samples, unit)
		if !known || a.Focus != nil || exceeds(d, leastCounted*max(d.Base, d.Head)) && slower(d) == found.slow {
			return found
		}
	}
	return eventChange{metric: m}
}

// allocCauses names the functions that allocate more, or less, and says so if
// that is because a value escapes.
func (a *attribution) allocCauses() (causes []Cause) {
	const untimedWeight = 0.3 // keeps a change in allocation listed when its time does not show, but below one that does
	bytes, objects := a.allocationChange(profdiff.Bytes, metric.Bytes), a.allocationChange(profdiff.Objects, metric.Allocs)
	var gcShare float64
	if gc := a.times[collector]; gc != nil && gc.Beyond(alpha) && slower(gc.Diff) == bytes.slow {
		gcShare = a.share(gc.Change.Value)
	}
	for _, change := range []eventChange{bytes, objects} {
		for _, function := range slices.Sorted(maps.Keys(change.diffs)) {
			if _, done := bytes.diffs[function]; done && change.metric == profdiff.Objects {
				continue
			}
			o := a.origin(change.metric, change.slow, function)
			c := a.newCause(Alloc, change.metric, change.slow, o.at)
			c.Share, c.Callers = change.share(function), a.callers(change.metric, change.slow, function, a.eventsOf(function))
			for _, m := range []profdiff.Metric{profdiff.Bytes, profdiff.Objects} {
				series := a.Profiles[m].Sum(a.eventsOf(function))
				c.Costs = append(c.Costs, costOf(m, series))
			}
			if change.metric == profdiff.Objects {
				slices.Reverse(c.Costs)
			}
			part := max(bytes.share(function)*bytes.part, objects.share(function)*objects.part)
			c.Weight = max(untimedWeight*part, a.allocatingShare(change.slow, function)+gcShare*bytes.share(function))
			causes = append(causes, a.wordAllocation(c, change.slow, o)...)
		}
	}
	return causes
}

// wordAllocation says how the function of c allocates, and adds any edit elsewhere that is behind it.
func (a *attribution) wordAllocation(c Cause, slow int, o origin) []Cause {
	site := a.site(slow, o.direct)
	library := mainCallee(site.Memory)
	if d, ok := a.newEscape(slow, o.at, o.fresh); ok && library == "" && !o.inCallee() {
		return a.escapeCauses(c, slow, d)
	}
	c.Message = either(slow, "allocates more", "allocates less") + a.calleeWords(slow, o)
	c.Remedy = ifWorse(slow, allocRemedy)
	if advice, ok := site.ForMemory(); ok {
		c.advise(slow, advice)
	} else if library != "" {
		c.Message += ", in " + library
	} else if d, ok := a.escapeAt(slow, o.direct.Position); ok && !o.inCallee() {
		reason := a.Code[slow].escapeReason(d)
		c.Message += either(slow, ": ", ": in base ") + d.Subject + " goes on the heap, " + reason.Message
		c.Remedy = ifWorse(slow, reason.Remedy)
	}
	if o.inCallee() {
		c.Remedy = ifWorse(slow, "call it less often, or ask it for less")
	}
	return a.withMemoryEdit(c, o)
}

// allocatingShare returns the part of the change in time that the allocations of a function explain.
func (a *attribution) allocatingShare(slow int, function string) float64 {
	const (
		// Filling new memory is not in the allocator's samples. Where those are this part of a function's
		// change they answer for all of it, which keeps that work from passing for a second cause.
		leastPart = 0.3
		weight    = 1.05 // keeps the function's time from ranking above the allocation that explains it
	)
	sides, own := a.Profiles[profdiff.CPU], a.eventsOf(function)
	whole := sides.Sum(own).Diff(a.control)
	allocating := sides.Sum(func(side int, s profdiff.Stack) bool { return own(side, s) && remedy.Allocates(s) }).Diff(nil)
	change, all := math.Abs(allocating.Change.Value), math.Abs(whole.Change.Value)
	switch {
	case slower(allocating) != slow:
	case slower(whole) == slow && whole.Beyond(lenientAlpha) && change >= leastPart*all:
		return weight * a.share(math.Copysign(max(change, all), whole.Change.Value))
	case allocating.Beyond(lenientAlpha):
		return a.share(allocating.Change.Value)
	}
	return 0
}

// inUseCauses names the functions whose allocations stay live in greater or smaller amounts.
func (a *attribution) inUseCauses() (causes []Cause) {
	const (
		leastBytes  = 256 << 10 // guards against what the last few operations happen to leave live
		leastFactor = 1.5       // guards against a pool or a cache that is a little fuller by chance
		weight      = 0.25      // keeps memory in use from ranking above a like change in allocation
	)
	change := a.eventChange(profdiff.InUse, leastBytes, nil)
	for _, function := range slices.Sorted(maps.Keys(change.diffs)) {
		d := change.diffs[function]
		if d.Factor() < leastFactor || math.Abs(d.Change.Value) < leastBytes {
			continue
		}
		o := a.origin(profdiff.InUse, change.slow, function)
		c := a.newCause(Alloc, profdiff.InUse, change.slow, o.at)
		c.Costs, c.Share = []Cost{changeOf(profdiff.InUse, d)}, change.share(function)
		c.Callers = a.callers(profdiff.InUse, change.slow, function, a.eventsOf(function))
		c.Weight = weight * c.Share * change.part
		c.Message, c.Remedy = inUseWords(change.slow)
		c.Message += a.calleeWords(change.slow, o)
		causes = append(causes, a.withMemoryEdit(c, o)...)
	}
	return causes
}

func inUseWords(slow int) (message, remedy string) {
	return either(slow, "leaves more memory in use", "leaves less memory in use"), ifWorse(slow, inUseRemedy)
}

// withMemoryEdit adds the edit behind a change in memory, if the function of c is not one.
func (a *attribution) withMemoryEdit(c Cause, o origin) []Cause {
	if a.edits.has(c.Function) || a.ConditionsDiffer {
		return []Cause{c}
	}
	return a.withEdit(c, cmp.Or(a.edits.valueUsed(&o.at), a.resizedType(&o.at)), false)
}
