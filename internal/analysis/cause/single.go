package cause

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/tare/tare/internal/analysis/profdiff"
	"github.com/tare/tare/internal/analysis/remedy"
	"github.com/tare/tare/internal/gosource"
	"github.com/tare/tare/internal/result/metric"
)

// A breakdown is the costs of one revision, by line.
type breakdown struct {
	*Evidence
	byLine []*lineCost // in the order of the source
	totals map[profdiff.Metric]float64
	gcTime float64 // the collector's CPU time, which is in no line's
}

// A lineCost is what a line costs, with the libraries that it calls.
type lineCost struct {
	place
	covers         []gosource.Position // the line itself, or those that it sums up
	cost, variance map[profdiff.Metric]float64
	allocating     float64 // the CPU time that it spends getting memory
}

func newLineCost(at place, covers ...gosource.Position) *lineCost {
	return &lineCost{place: at, covers: covers, cost: make(map[profdiff.Metric]float64), variance: make(map[profdiff.Metric]float64)}
}

func (l *lineCost) in(m profdiff.Metric) Cost {
	return Cost{Metric: m, Head: l.cost[m], Errors: [2]float64{Head: math.Sqrt(l.variance[m])}}
}

// counts reports whether a stack is part of one revision's total in a metric.
func (e *Evidence) counts(m profdiff.Metric, s profdiff.Stack) bool {
	return !slices.Contains(waits(), m) || e.ownWait(Head, s)
}

func (e *Evidence) breakDown() *breakdown {
	b := &breakdown{Evidence: e, totals: make(map[profdiff.Metric]float64)}
	lines := make(map[gosource.Position]*lineCost)
	for m := range e.Profiles {
		e.each(m, Head, func(s profdiff.Stack) {
			if !e.counts(m, s) {
				return
			}
			b.totals[m] += s.Value
			p, _ := e.Code[Head].innermost(s)
			if m == profdiff.CPU && remedy.Collects(s) {
				b.gcTime += s.Value
			} else if p != nil {
				if lines[p.Position] == nil {
					lines[p.Position] = newLineCost(*p, p.Position)
				}
				lines[p.Position].cost[m] += s.Value
				lines[p.Position].variance[m] += s.Variance
				if m == profdiff.CPU && remedy.Allocates(s) {
					lines[p.Position].allocating += s.Value
				}
			}
		})
	}
	b.byLine = slices.SortedFunc(maps.Values(lines), func(a, b *lineCost) int {
		return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line)
	})
	return b
}

// part returns a line's part of the total in a metric.
func (b *breakdown) part(l *lineCost, m profdiff.Metric) float64 {
	return ratio(l.cost[m], b.totals[m])
}

func (b *breakdown) gcShare() float64 { return ratio(b.gcTime, b.totals[profdiff.CPU]) }

// start begins a cause with a line's costs in some metrics, and its share of the first.
func (b *breakdown) start(kind Kind, l *lineCost, metrics ...profdiff.Metric) Cause {
	c := b.newCause(kind, metrics[0], Head, l.place)
	c.Share = b.part(l, metrics[0])
	c.Callers = b.callers(metrics[0], Head, l.function, func(side int, s profdiff.Stack) bool {
		p, _ := b.Code[side].innermost(s)
		return p != nil && slices.Contains(l.covers, p.Position) && b.counts(metrics[0], s) && !remedy.Collects(s)
	})
	for _, m := range metrics {
		if l.cost[m] > 0 {
			c.Costs = append(c.Costs, l.in(m))
		}
	}
	return c
}

// singleCauses ranks what one revision spends its time and memory on.
func (e *Evidence) singleCauses() (causes []Cause) {
	const (
		leastGCShare     = 0.1            // keeps the collector's ordinary work from being a cause
		gcWeight         = 0.5            // keeps it from ranking above the allocations, whose weights include it
		mostWithPatterns = 2 * mostCauses // keeps the patterns, which are listed further down for their remedies, from having no end
	)
	b := e.breakDown()
	unexplained := make(map[string][]*lineCost) // by function, the lines whose time fits no pattern
	for _, l := range b.byLine {
		found, explained := b.lineCauses(l)
		causes = append(causes, found...)
		if !explained {
			unexplained[l.function] = append(unexplained[l.function], l)
		}
	}
	for _, function := range slices.Sorted(maps.Keys(unexplained)) {
		causes = append(causes, b.functionCauses(unexplained[function])...)
	}
	if b.gcShare() >= leastGCShare {
		collecting := e.Profiles[profdiff.CPU].Sum(func(_ int, s profdiff.Stack) bool { return remedy.Collects(s) })
		c := Cause{Kind: GC, Function: gcFunction, Costs: []Cost{costOf(profdiff.CPU, collecting)}, Share: b.gcShare()}
		c.Message, c.Remedy, c.Weight = "collects garbage", gcRemedy, gcWeight*c.Share
		if at := e.topAllocator(Head); at != nil {
			c.Function, c.File, c.Line = at.function, e.Code[Head].UserPath(at.File), at.Line
			c.Message = "makes the most garbage, and the collector has to clear it"
			c.Callers = e.callers(profdiff.Bytes, Head, at.function, e.in(at.function))
		}
		causes = append(causes, c)
	}
	causes = e.dropFew(causes)
	slices.SortStableFunc(causes, byWeight)
	var kept []Cause
	for i, c := range causes {
		if i < mostCauses || c.Code != "" && len(kept) < mostWithPatterns {
			kept = append(kept, c)
		}
	}
	return kept
}

// lineCauses returns what is recognised on a line, and whether that explains its CPU time.
func (b *breakdown) lineCauses(l *lineCost) (causes []Cause, explained bool) {
	// Memory in use and goroutines are levels at one moment, and every program has some.
	const (
		leastLevelShare = 0.1     // keeps the many small holders out
		leastInUse      = 1 << 20 // bytes; keeps the largest holder of a small heap out
		levelWeight     = 0.1     // keeps a level from ranking above what takes time
	)
	if !slices.ContainsFunc(slices.Collect(maps.Keys(l.cost)), func(m profdiff.Metric) bool { return b.part(l, m) >= leastShare }) {
		return nil, false
	}
	site, time := b.site(Head, l.place), b.part(l, profdiff.CPU)
	advice, recognised := site.ForTime()
	recognised = recognised && time >= leastShare && !l.in(profdiff.CPU).few()

	if c, ok := b.allocation(l, site); ok {
		explained = recognised && advice.Code == c.Code || l.allocating >= most*l.cost[profdiff.CPU]
		explained = explained && !c.Costs[0].few()
		if explained && time > 0 {
			c.Costs = append(c.Costs, l.in(profdiff.CPU))
			c.Weight = max(c.Weight, time+b.gcShare()*b.part(l, profdiff.Bytes))
		}
		causes = append(causes, c)
	}
	if c, ok := b.waiting(l, site); ok {
		if recognised && advice.Code == c.Code {
			explained, c.Weight = true, max(c.Weight, time)
		}
		causes = append(causes, c)
	}
	if recognised && !explained {
		c := b.start(CPU, l, profdiff.CPU)
		c.Diagnostic, c.Weight, explained = advice, time, true
		causes = append(causes, c)
	}
	if b.part(l, profdiff.InUse) >= leastLevelShare && l.cost[profdiff.InUse] >= leastInUse {
		c := b.start(Alloc, l, profdiff.InUse)
		c.Message, c.Remedy, c.Weight = "allocated memory that is still in use", inUseRemedy, levelWeight*c.Share
		causes = append(causes, c)
	}
	if b.part(l, profdiff.Goroutines) >= leastLevelShare {
		c := b.start(Blocking, l, profdiff.Goroutines)
		c.Message, c.Remedy, c.Weight = "has goroutines waiting in it", goroutineRemedy, levelWeight*c.Share
		causes = append(causes, c)
	}
	return causes, explained
}

func (b *breakdown) allocation(l *lineCost, site remedy.Site) (Cause, bool) {
	const (
		objectsFirst  = 2    // times its share of the bytes; keeps a line of many small objects from being judged by size
		untimedWeight = 0.05 // keeps an allocation listed when its time does not show, but below what takes time
	)
	metrics := []profdiff.Metric{profdiff.Bytes, profdiff.Objects}
	if b.part(l, profdiff.Objects) > objectsFirst*b.part(l, profdiff.Bytes) {
		slices.Reverse(metrics)
	}
	// What is under the floors is what the first operation sets up for the rest.
	once := l.cost[profdiff.Objects] < metric.Of(metric.Allocs).Floor && l.cost[profdiff.Bytes] < metric.Of(metric.Bytes).Floor
	if once || b.part(l, metrics[0]) < leastShare {
		return Cause{}, false
	}
	c := b.start(Alloc, l, metrics...)
	c.Message, c.Remedy, c.Weight = "allocates", allocRemedy, c.Share
	if cpu := b.totals[profdiff.CPU]; cpu > 0 {
		c.Weight = max(untimedWeight*c.Share, l.allocating/cpu+b.gcShare()*b.part(l, profdiff.Bytes))
	}
	if advice, ok := site.ForMemory(); ok {
		c.Diagnostic = advice
	} else if library := mainCallee(site.Memory); library != "" {
		c.Message += " in " + library
	} else if d, ok := b.escapeAt(Head, l.Position); ok {
		c.Diagnostic = b.Code[Head].escapeReason(d)
		c.Kind, c.Message = Escape, "puts "+d.Subject+" on the heap, "+c.Message
	}
	return c, true
}

func (b *breakdown) waiting(l *lineCost, site remedy.Site) (Cause, bool) {
	const (
		leastWaitShare = 0.1     // of all waiting; keeps the many short waits out
		idleWeight     = 0.3     // keeps the waits of goroutines that may only be idle from ranking above work
		timedWeight    = 2       // keeps work from ranking above a wait that takes as much of an operation's time
		unknownWeight  = 1.0 / 3 // keeps a wait that fits no pattern from ranking above one with a remedy
	)
	wait := slices.MaxFunc(waits(), func(a, b profdiff.Metric) int { return cmp.Compare(l.cost[a], l.cost[b]) })
	wall, timed := b.Total(metric.Time)
	if b.part(l, wait) < leastWaitShare || l.cost[wait] < leastWait*wall.Head {
		return Cause{}, false
	}
	c := b.start(Blocking, l, wait)
	c.Weight = idleWeight * c.Share
	if timed {
		offCPU := max(1-b.totals[profdiff.CPU]/wall.Head, idleWeight)
		c.Weight = min(l.cost[wait]/wall.Head, 1) * c.Share * offCPU * timedWeight
	}
	if advice, ok := site.ForWaiting(); ok {
		c.Diagnostic = advice
	} else {
		c.Message, c.Remedy = "waits in "+mainCallee(site.Waiting), waitRemedy
		c.Weight *= unknownWeight
	}
	return c, true
}

// functionCauses reports the time of a function's lines that fit no pattern.
func (b *breakdown) functionCauses(lines []*lineCost) (causes []Cause) {
	const leastFunctionShare = 0.05 // keeps out the small costs for which there is only a general remedy
	for _, m := range []profdiff.Metric{profdiff.CPU, profdiff.Wall} {
		top := slices.MaxFunc(lines, func(a, b *lineCost) int { return cmp.Compare(a.cost[m], b.cost[m]) })
		whole, spread := newLineCost(top.place), top.in(m).few()
		if spread {
			whole.place = top.start()
		}
		for _, l := range lines {
			whole.covers = append(whole.covers, l.Position)
			whole.cost[m] += l.cost[m]
			whole.variance[m] += l.variance[m]
		}
		if b.part(whole, m) < leastFunctionShare {
			continue
		}
		c := b.start(CPU, whole, m)
		c.Message, c.Remedy, c.Weight = "spends time in its own code", cpuRemedy, c.Share
		if m == profdiff.Wall {
			c.Message = "spends time, running or waiting"
		} else if spread {
			c.Message = "spends time on several lines, each with too few samples to single it out"
		} else if top.cost[m] < most*whole.cost[m] {
			// The figures are those of all the lines, so no one callee may be charged with them.
			c.Message = "spends time on several lines, of which this is the costliest"
		} else if library := mainCallee(b.site(Head, top.place).Time); library != "" {
			c.Message = "spends time in " + library
		}
		causes = append(causes, c)
	}
	return causes
}
