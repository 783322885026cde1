package why

import (
	"maps"
	"math"
	"slices"

	"github.com/tare/tare/internal/analysis/profdiff"
	"github.com/tare/tare/internal/analysis/remedy"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
)

// A movement is the functions whose cost in a metric moved the way that its total did.
type movement struct {
	metric profdiff.Metric
	slow   int
	diffs  map[string]profdiff.Diff
	sum    float64 // of their changes, in magnitude
	part   float64 // the change of the total, as a part of the larger side's
}

func (m movement) share(function string) float64 {
	if m.sum == 0 {
		return 0
	}
	return math.Abs(m.diffs[function].Change.Value) / m.sum
}

// movement finds where a metric changed. If its total did not, whatever changed
// was only moved from one function to another.
func (a *attribution) movement(m profdiff.Metric, floor float64, keep filter) movement {
	size := a.evidence.size(m)
	answerable := func(side int, s profdiff.Stack) (string, bool) {
		function, own := a.answerable(side, s)
		return function, own && (keep == nil || keep(side, s))
	}
	total := a.profiles[m].Sum(func(side int, s profdiff.Stack) bool {
		_, counts := answerable(side, s)
		return counts
	}).Diff(nil)
	found := movement{metric: m, slow: slower(total), diffs: make(map[string]profdiff.Diff)}
	change := math.Abs(total.Change.Value)
	if !total.Beyond(10*alpha) || change < max(floor, size/100) {
		return found
	}
	found.part = change / size
	var opposed []profdiff.Diff
	for function, series := range profdiff.Group(a.profiles[m], answerable) {
		if d := series.Diff(nil); slower(d) != found.slow {
			opposed = append(opposed, d)
		} else if moved(d, smallest, change) {
			found.diffs[function] = d
		}
	}
	for _, function := range slices.Sorted(maps.Keys(found.diffs)) {
		// What one function gained and another lost has only changed its name.
		own := found.diffs[function].Change.Value
		if i := slices.IndexFunc(opposed, func(d profdiff.Diff) bool { return math.Abs(d.Change.Value+own) < 0.03*math.Abs(own) }); i >= 0 {
			opposed = slices.Delete(opposed, i, i+1)
			delete(found.diffs, function)
		} else {
			found.sum += math.Abs(own)
		}
	}
	return found
}

// allocation finds where the bytes or the objects that are allocated changed.
// The runtime's exact counts have the last word on whether any did.
func (a *attribution) allocation(m profdiff.Metric, unit string, floor float64) movement {
	found := a.movement(m, floor, nil)
	for _, samples := range [][2][]*result.Sample{a.counts, a.samples} {
		if d, known := a.totalOf(samples, unit); !known || moved(d, 0.005, max(d.Base, d.Head)) && slower(d) == found.slow {
			return found
		}
	}
	return movement{metric: m}
}

// allocCauses names the functions that allocate more, or less, and says so if
// that is because a value escapes.
func (a *attribution) allocCauses() (causes []Cause) {
	bytes, objects := a.allocation(profdiff.Bytes, metric.Bytes, 1), a.allocation(profdiff.Objects, metric.Allocs, 0.01)
	var collecting float64
	if gc := a.accounts[collector]; gc != nil && gc.Beyond(alpha) && slower(gc.Diff) == bytes.slow {
		collecting = a.share(gc.Change.Value)
	}
	for _, m := range []movement{bytes, objects} {
		for _, function := range slices.Sorted(maps.Keys(m.diffs)) {
			if _, done := bytes.diffs[function]; done && m.metric == profdiff.Objects {
				continue
			}
			o := a.origin(m.metric, m.slow, function)
			c := a.newCause(Alloc, m.metric, m.slow, o.at)
			c.Share = m.share(function)
			for _, metric := range []profdiff.Metric{profdiff.Bytes, profdiff.Objects} {
				series := a.profiles[metric].Sum(a.charged(function))
				c.Costs = append(c.Costs, Cost{metric, series.Mean(base), series.Mean(head)})
			}
			if m.metric == profdiff.Objects {
				slices.Reverse(c.Costs)
			}
			part := max(bytes.share(function)*bytes.part, objects.share(function)*objects.part)
			c.weight = max(0.3*part, a.allocatingShare(m.slow, function)+collecting*bytes.share(function))
			causes = append(causes, a.wordAllocation(c, m.slow, o)...)
		}
	}
	return causes
}

// wordAllocation says how the function of c allocates, and adds any edit elsewhere that is behind it.
func (a *attribution) wordAllocation(c Cause, slow int, o origin) []Cause {
	site := a.site(slow, o.maker)
	library := mainCallee(site.Memory)
	if d, ok := a.newEscape(slow, o.at, o.fresh); ok && library == "" && !o.inCallee() {
		return a.escapeCauses(c, slow, d)
	}
	c.Message = either(slow, "allocates more", "allocates less") + a.calleeWords(slow, o)
	if advice, ok := site.ForMemory(); ok {
		c.advise(slow, advice)
	} else if library != "" {
		c.Message += ", in " + library
	} else if d, ok := a.escapeAt(slow, o.maker.Position); ok && !o.inCallee() {
		reason := a.code[slow].escapeReason(d)
		c.Message += either(slow, ": ", ": in base ") + d.Subject + " goes on the heap, " + reason.Finding
		c.Remedy = either(slow, reason.Remedy, "")
	}
	if o.inCallee() {
		c.Remedy = either(slow, calleeRemedy, "")
	} else if c.Remedy == "" {
		c.Remedy = either(slow, allocRemedy, "")
	}
	return a.withEdit(c, o)
}

// allocatingShare returns the part of the change in time that allocation charged to a
// function explains. If that is a good part of the function's, it is all of it.
func (a *attribution) allocatingShare(slow int, function string) float64 {
	sides, in := a.profiles[profdiff.CPU], a.charged(function)
	whole := sides.Sum(in).Diff(a.steady)
	allocating := sides.Sum(func(side int, s profdiff.Stack) bool { return in(side, s) && remedy.Allocates(s) }).Diff(nil)
	change, all := math.Abs(allocating.Change.Value), math.Abs(whole.Change.Value)
	switch {
	case slower(allocating) != slow:
	case slower(whole) == slow && whole.Beyond(10*alpha) && change >= 0.3*all:
		return 1.05 * a.share(math.Copysign(max(change, all), whole.Change.Value))
	case allocating.Beyond(10 * alpha):
		return a.share(allocating.Change.Value)
	}
	return 0
}

// inUseCauses names the functions whose allocations stay live in greater or smaller amounts.
func (a *attribution) inUseCauses() (causes []Cause) {
	const floor = 256 << 10
	m := a.movement(profdiff.InUse, floor, nil)
	for _, function := range slices.Sorted(maps.Keys(m.diffs)) {
		d := m.diffs[function]
		if d.Factor() < 1.5 || math.Abs(d.Change.Value) < floor {
			continue
		}
		o := a.origin(profdiff.InUse, m.slow, function)
		c := a.newCause(Alloc, profdiff.InUse, m.slow, o.at)
		c.Costs, c.Share = []Cost{{profdiff.InUse, d.Base, d.Head}}, m.share(function)
		c.weight = 0.25 * c.Share * m.part
		c.Message, c.Remedy = inUseWords(m.slow)
		c.Message += a.calleeWords(m.slow, o)
		causes = append(causes, a.withEdit(c, o)...)
	}
	return causes
}

func inUseWords(slow int) (message, remedy string) {
	return either(slow, "leaves more memory in use", "leaves less memory in use"), either(slow, inUseRemedy, "")
}

const inUseRemedy = "find what still points to it, such as a cache without a bound or a small slice of a large buffer"
