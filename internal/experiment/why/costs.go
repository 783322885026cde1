package why

import (
	"cmp"
	"maps"
	"slices"

	"github.com/tare/tare/internal/analysis/profdiff"
	"github.com/tare/tare/internal/analysis/remedy"
	"github.com/tare/tare/internal/gosource"
	"github.com/tare/tare/internal/result/metric"
)

// A spot is a line of one revision and what it costs, with the libraries that it calls.
type spot struct {
	place
	cost       map[profdiff.Metric]float64
	allocating float64 // of its CPU time
}

// spots returns the lines of head that cost anything, the total of each metric,
// and the collector's time.
func (e *evidence) spots() (spots []*spot, total map[profdiff.Metric]float64, collecting float64) {
	byLine := make(map[gosource.Position]*spot)
	total = make(map[profdiff.Metric]float64)
	for m := range e.profiles {
		e.each(m, head, func(s profdiff.Stack) {
			if slices.Contains(waits(), m) && !e.ownWait(head, s) {
				return
			}
			total[m] += s.Value
			p, _ := e.code[head].innermost(s)
			if m == profdiff.CPU && remedy.Collects(s) {
				collecting += s.Value
			} else if p != nil {
				if byLine[p.Position] == nil {
					byLine[p.Position] = &spot{place: *p, cost: make(map[profdiff.Metric]float64)}
				}
				byLine[p.Position].cost[m] += s.Value
				if m == profdiff.CPU && remedy.Allocates(s) {
					byLine[p.Position].allocating += s.Value
				}
			}
		})
	}
	return slices.SortedFunc(maps.Values(byLine), func(a, b *spot) int {
		return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line)
	}), total, collecting
}

// A survey finds the causes of one revision's costs.
type survey struct {
	*evidence
	totals     map[profdiff.Metric]float64
	collecting float64 // the collector's part of the CPU time
}

func (v survey) part(s *spot, m profdiff.Metric) float64 {
	if v.totals[m] == 0 {
		return 0
	}
	return s.cost[m] / v.totals[m]
}

// start begins a cause with a spot's costs in some metrics, and its share of the first.
func (v survey) start(kind Kind, s *spot, metrics ...profdiff.Metric) Cause {
	c := v.newCause(kind, metrics[0], head, s.place)
	c.Share = v.part(s, metrics[0])
	for _, m := range metrics {
		if s.cost[m] > 0 {
			c.Costs = append(c.Costs, Cost{Metric: m, Head: s.cost[m]})
		}
	}
	return c
}

func (c *Cause) follow(advice remedy.Advice) {
	c.Pattern, c.Message, c.Remedy = advice.Pattern, advice.Finding, advice.Remedy
}

// costs ranks what one revision spends its time and memory on.
func (e *evidence) costs() (causes []Cause) {
	spots, total, collecting := e.spots()
	v := survey{evidence: e, totals: total}
	if collecting > 0 {
		v.collecting = collecting / total[profdiff.CPU]
	}
	plain := make(map[string][]*spot) // by function, those whose time is in no pattern
	for _, s := range spots {
		if !slices.ContainsFunc(slices.Collect(maps.Keys(s.cost)), func(m profdiff.Metric) bool { return v.part(s, m) >= smallest }) {
			plain[s.function] = append(plain[s.function], s)
			continue
		}
		found, explained := v.lineCauses(s, e.site(head, s.place))
		causes = append(causes, found...)
		if !explained {
			plain[s.function] = append(plain[s.function], s)
		}
	}
	for _, function := range slices.Sorted(maps.Keys(plain)) {
		causes = append(causes, v.functionCauses(plain[function])...)
	}
	if at := e.topAllocator(head); v.collecting >= 0.1 {
		c := Cause{Kind: GC, Function: "runtime.gcBgMarkWorker", Message: "collects garbage", Remedy: gcRemedy}
		if at != nil {
			c.Function, c.File, c.Line = at.function, e.code[head].userPath(at.File), at.Line
			c.Message = "makes the most garbage, and the collector has to clear it"
		}
		c.Costs, c.Share, c.weight = []Cost{{Metric: profdiff.CPU, Head: collecting}}, v.collecting, v.collecting/2
		causes = append(causes, c)
	}
	slices.SortStableFunc(causes, byWeight)
	// A pattern comes with a remedy, so it is worth a place further down.
	var kept []Cause
	for i, c := range causes {
		if i < mostCauses || c.Pattern != "" && len(kept) < 2*mostCauses {
			kept = append(kept, c)
		}
	}
	return kept
}

// lineCauses returns what is recognised on a line, and whether that explains its CPU time.
func (v survey) lineCauses(s *spot, site remedy.Site) (causes []Cause, explained bool) {
	time := v.part(s, profdiff.CPU)
	advice, recognised := site.ForTime()
	recognised = recognised && time >= smallest

	if c, ok := v.allocation(s, site); ok {
		explained = recognised && advice.Pattern == c.Pattern || s.allocating >= s.cost[profdiff.CPU]/2
		if explained && time > 0 {
			c.Costs = append(c.Costs, Cost{Metric: profdiff.CPU, Head: s.cost[profdiff.CPU]})
			c.weight = max(c.weight, time+v.collecting*v.part(s, profdiff.Bytes))
		}
		causes = append(causes, c)
	}
	if c, ok := v.waiting(s, site); ok {
		if recognised && advice.Pattern == c.Pattern {
			explained, c.weight = true, max(c.weight, time)
		}
		causes = append(causes, c)
	}
	if recognised && !explained {
		c := v.start(CPU, s, profdiff.CPU)
		c.follow(advice)
		c.weight, explained = time, true
		causes = append(causes, c)
	}
	if part := v.part(s, profdiff.InUse); part >= 0.1 && s.cost[profdiff.InUse] >= 1<<20 {
		c := v.start(Alloc, s, profdiff.InUse)
		c.Message, c.Remedy, c.weight = "allocated memory that is still in use", inUseRemedy, 0.1*part
		causes = append(causes, c)
	}
	if part := v.part(s, profdiff.Goroutines); part >= 0.1 {
		c := v.start(Blocking, s, profdiff.Goroutines)
		c.Message, c.Remedy, c.weight = "has goroutines waiting in it", goroutineRemedy, 0.1*part
		causes = append(causes, c)
	}
	return causes, explained
}

func (v survey) allocation(s *spot, site remedy.Site) (Cause, bool) {
	metrics := []profdiff.Metric{profdiff.Bytes, profdiff.Objects}
	if v.part(s, profdiff.Objects) > 2*v.part(s, profdiff.Bytes) {
		slices.Reverse(metrics)
	}
	// Less than this is what the first operation sets up for the rest.
	if v.part(s, metrics[0]) < smallest || s.cost[profdiff.Objects] < 0.01 && s.cost[profdiff.Bytes] < 1 {
		return Cause{}, false
	}
	c := v.start(Alloc, s, metrics...)
	c.Message, c.weight = "allocates", 0.05*c.Share
	if cpu := v.totals[profdiff.CPU]; cpu > 0 {
		c.weight = max(c.weight, s.allocating/cpu+v.collecting*v.part(s, profdiff.Bytes))
	} else {
		c.weight = c.Share
	}
	callee := mainCallee(site.Memory)
	d, escapes := v.escapeAt(head, s.Position)
	if advice, ok := site.ForMemory(); ok {
		c.follow(advice)
	} else if escapes && callee == "" {
		c.follow(v.code[head].escapeReason(d))
		c.Kind, c.Message = Escape, "puts "+d.Subject+" on the heap, "+c.Message
	} else if callee != "" {
		c.Message += " in " + callee
	}
	c.Remedy = cmp.Or(c.Remedy, allocRemedy)
	return c, true
}

func (v survey) waiting(s *spot, site remedy.Site) (Cause, bool) {
	wait := slices.MaxFunc(waits(), func(a, b profdiff.Metric) int { return cmp.Compare(s.cost[a], s.cost[b]) })
	wall, timed := v.total(metric.Time)
	if v.part(s, wait) < 0.1 || s.cost[wait] < 0.02*wall.Head {
		return Cause{}, false
	}
	c := v.start(Blocking, s, wait)
	// Goroutines that are idle wait too, so this counts for less than work does.
	c.weight = 0.3 * c.Share
	if timed {
		c.weight = min(s.cost[wait]/wall.Head, 1) * c.Share * max(1-v.totals[profdiff.CPU]/wall.Head, 0.3) * 2
	}
	if advice, ok := site.ForWaiting(); ok {
		c.follow(advice)
	} else {
		c.Message, c.Remedy = "waits in "+mainCallee(site.Waiting), "see what it waits for with tare trace"
		c.weight /= 3
	}
	return c, true
}

// functionCauses reports the time of a function's lines that fit no pattern.
func (v survey) functionCauses(spots []*spot) (causes []Cause) {
	for _, m := range []profdiff.Metric{profdiff.CPU, profdiff.Wall} {
		whole := spot{cost: make(map[profdiff.Metric]float64)}
		for _, s := range spots {
			whole.cost[m] += s.cost[m]
		}
		if v.part(&whole, m) < 0.05 {
			continue
		}
		top := slices.MaxFunc(spots, func(a, b *spot) int { return cmp.Compare(a.cost[m], b.cost[m]) })
		whole.place = top.place
		c := v.start(CPU, &whole, m)
		c.Message, c.weight = "spends time in its own code", c.Share
		if site := v.site(head, whole.place); m == profdiff.Wall {
			c.Message = "spends time, running or waiting"
		} else if top.cost[m] < whole.cost[m]/2 {
			// The figures are those of all the lines, so no one callee may be charged with them.
			c.Message = "spends time on several lines, of which this is the costliest"
		} else if callee := mainCallee(site.Time); callee != "" {
			c.Message = "spends time in " + callee
		}
		c.Remedy = cpuRemedy
		causes = append(causes, c)
	}
	return causes
}

// The remedies where no pattern is recognised.
const (
	cpuRemedy   = "do that work less often, or once outside the hot path"
	allocRemedy = "allocate once and reuse it, or let the caller supply the memory"
)
