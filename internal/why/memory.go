package why

import (
	"maps"
	"math"
	"slices"

	"github.com/tare/tare/internal/profdiff"
	"github.com/tare/tare/internal/remedy"
	"github.com/tare/tare/internal/result"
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
func (e *evidence) movement(m profdiff.Metric, floor float64, keep filter) movement {
	size := e.size(m)
	total := e.profiles[m].Sum(func(side int, s profdiff.Stack) bool {
		p, _ := e.code[side].innermost(s)
		return p != nil && (keep == nil || keep(side, s))
	}).Diff(nil)
	found := movement{metric: m, slow: slower(total), diffs: make(map[string]profdiff.Diff)}
	change := math.Abs(total.Change.Value)
	if !total.Beyond(10*alpha) || change < max(floor, size/100) {
		return found
	}
	found.part = change / size
	var opposed []profdiff.Diff
	for function, series := range e.byFunction(m, keep) {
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
func (e *evidence) allocation(m profdiff.Metric, unit string, floor float64) movement {
	found := e.movement(m, floor, nil)
	for _, samples := range [][2][]*result.Sample{e.counts, e.samples} {
		if d, known := e.totalOf(samples, unit); !known || moved(d, 0.005, max(d.Base, d.Head)) && slower(d) == found.slow {
			return found
		}
	}
	return movement{metric: m}
}

// allocCauses names the functions that allocate more, or less, and says so if
// that is because a value escapes.
func (l *ledger) allocCauses() (causes []Cause) {
	bytes, objects := l.allocation(profdiff.Bytes, result.Bytes, 1), l.allocation(profdiff.Objects, result.Allocs, 0.01)
	var collecting float64
	if a := l.accounts[collector]; a != nil && a.Beyond(alpha) && slower(a.Diff) == bytes.slow {
		collecting = l.share(a.Change.Value)
	}
	for _, m := range []movement{bytes, objects} {
		for _, function := range slices.Sorted(maps.Keys(m.diffs)) {
			if _, done := bytes.diffs[function]; done && m.metric == profdiff.Objects {
				continue
			}
			own, grown := l.growth(m.metric, m.slow, function, l.in(function))
			at := own.at(largest(grown))
			c := l.newCause(Alloc, m.metric, m.slow, at)
			c.Share = m.share(function)
			for _, metric := range []profdiff.Metric{profdiff.Bytes, profdiff.Objects} {
				series := l.profiles[metric].Sum(l.in(function))
				c.Costs = append(c.Costs, Cost{metric, series.Mean(base), series.Mean(head)})
			}
			if m.metric == profdiff.Objects {
				slices.Reverse(c.Costs)
			}
			part := max(bytes.share(function)*bytes.part, objects.share(function)*objects.part)
			c.weight = max(0.3*part, l.allocatingShare(m.slow, at)+collecting*bytes.share(function))

			c.Message = either(m.slow, "allocates more", "allocates less")
			site := l.site(m.slow, at)
			if d, ok := l.newEscape(m.slow, at, grown[at.Line] > 0.99*own.cost[at.Line]); ok && mainCallee(site.Memory) == "" {
				causes = append(causes, l.escapeCauses(c, m.slow, d)...)
				continue
			}
			if advice, ok := site.ForMemory(); ok {
				c.advise(m.slow, advice)
			} else if callee := mainCallee(site.Memory); callee != "" {
				c.Message += ", in " + callee
			} else if d, ok := l.escapeAt(m.slow, at.Position); ok {
				reason := l.code[m.slow].escapeReason(d)
				c.Message += either(m.slow, ": ", ": in base ") + d.Subject + " goes on the heap, " + reason.Finding
				c.Remedy = either(m.slow, reason.Remedy, "")
			}
			if c.Remedy == "" {
				c.Remedy = either(m.slow, allocRemedy, "")
			}
			causes = append(causes, c)
		}
	}
	return causes
}

// allocatingShare returns the part of the change in time that allocation in a
// function explains. If that is a good part of the function's, it is all of it.
func (l *ledger) allocatingShare(slow int, at place) float64 {
	sides, in := l.profiles[profdiff.CPU], l.in(at.function)
	whole := sides.Sum(in).Diff(l.steady)
	allocating := sides.Sum(func(side int, s profdiff.Stack) bool { return in(side, s) && remedy.Allocates(s) }).Diff(nil)
	change, all := math.Abs(allocating.Change.Value), math.Abs(whole.Change.Value)
	switch {
	case slower(allocating) != slow:
	case slower(whole) == slow && whole.Beyond(10*alpha) && change >= 0.3*all:
		return 1.05 * l.share(math.Copysign(max(change, all), whole.Change.Value))
	case allocating.Beyond(10 * alpha):
		return l.share(allocating.Change.Value)
	}
	return 0
}

// inUseCauses names the functions whose allocations stay live in greater or smaller amounts.
func (l *ledger) inUseCauses() (causes []Cause) {
	const floor = 256 << 10
	m := l.movement(profdiff.InUse, floor, nil)
	for _, function := range slices.Sorted(maps.Keys(m.diffs)) {
		d := m.diffs[function]
		if d.Factor() < 1.5 || math.Abs(d.Change.Value) < floor {
			continue
		}
		own, grown := l.growth(profdiff.InUse, m.slow, function, l.in(function))
		c := l.newCause(Alloc, profdiff.InUse, m.slow, own.at(largest(grown)))
		c.Costs, c.Share = []Cost{{profdiff.InUse, d.Base, d.Head}}, m.share(function)
		c.weight = 0.25 * c.Share * m.part
		c.Message = either(m.slow, "leaves more memory in use", "leaves less memory in use")
		c.Remedy = either(m.slow, inUseRemedy, "")
		causes = append(causes, c)
	}
	return causes
}

const inUseRemedy = "find what still points to it, such as a cache without a bound or a small slice of a large buffer"
