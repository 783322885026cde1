package why

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/tare/tare/internal/profdiff"
	"github.com/tare/tare/internal/remedy"
	"github.com/tare/tare/internal/result"
)

const gcRemedy = "allocate less, keep fewer pointers live, or trade memory for time with tare gc -tune"

// gcCauses reports a change in the collector's work, at whatever brought it about.
func (l *ledger) gcCauses(allocations []Cause) []Cause {
	a := l.accounts[collector]
	if a == nil || math.Abs(a.Change.Value) < smallest*l.size || a.Factor() < 1.15 {
		return nil
	}
	// Collections are counted, so they can vouch for a change that samples leave in doubt.
	cycles, _ := l.total(result.Collections)
	frequency := cycles.Beyond(alpha) && cycles.Factor() >= 1.5 && slower(cycles) == slower(a.Diff)
	if !a.Beyond(alpha) && !frequency {
		return nil
	}
	slow := slower(a.Diff)
	c := Cause{Kind: GC, Function: "runtime.gcBgMarkWorker", Direction: direction(slow), Remedy: gcRemedy}
	message := either(slow, "makes more work for the garbage collector", "makes less work for the garbage collector")
	weight := l.share(a.Change.Value)

	allocations = slices.DeleteFunc(slices.Clone(allocations), func(c Cause) bool { return c.Direction != direction(slow) || len(c.Costs) == 0 })
	bytes, counted := l.total(result.Bytes)
	if at, setting := l.collectorSetting(slow); at != nil {
		c = l.newCause(GC, profdiff.CPU, slow, *at)
		message += either(slow, ": it calls ", ": in base it calls ") + setting
		c.Remedy, weight = "leave the collector to pace itself, or set GOGC or GOMEMLIMIT for the whole program", 1.1*weight
	} else if len(allocations) > 0 {
		top := slices.MaxFunc(allocations, byShare)
		c.Function, c.File, c.Line = top.Function, top.File, top.Line
		if top.Costs[0].Metric == profdiff.InUse {
			message += ", which has to mark what it keeps in use"
		} else {
			message += ", through what it allocates"
		}
		// Unless the collector grew out of all proportion, it is a consequence.
		if !counted || a.Factor() < 2*bytes.Factor() {
			weight = min(weight, 0.98*top.weight)
		}
	} else if !frequency && (!a.Beyond(alpha/10) || a.Factor() < 1.3) || !l.unlike && len(l.edits.decls) == 0 {
		return nil
	} else {
		message += l.placeCollector(&c, slow)
	}
	c.Message, c.Remedy = message, either(slow, c.Remedy, "")
	c.Costs, c.Share, c.weight = []Cost{{profdiff.CPU, a.Base, a.Head}}, l.share(a.Change.Value), weight
	return []Cause{c}
}

func byShare(a, b Cause) int { return int(math.Copysign(1, a.Share-b.Share)) }

// placeCollector finds a place for a change in the collector's work that no
// change in allocation explains, and returns the words for that.
func (l *ledger) placeCollector(c *Cause, slow int) string {
	const unexplained = ", although about as much is allocated"
	place := func(side int, at place) {
		*c = l.newCause(GC, profdiff.Bytes, side, at)
		c.Direction, c.Remedy = direction(slow), gcRemedy
	}
	if names := l.edits.rewritten(); len(names) > 0 && len(names) <= 3 {
		place(head, l.placeOfEdit(head, names[0]))
		return unexplained + ": the live heap, or the pointers in it, changed"
	}
	if at := l.topAllocator(slow); at != nil {
		place(slow, *at)
	}
	return unexplained + ": its settings or the live heap changed"
}

// topAllocator returns the line that allocates most on a side, or nil.
func (e *evidence) topAllocator(side int) *place {
	costs := make(map[string]float64)
	for function, series := range e.byFunction(profdiff.Bytes, nil) {
		costs[function] = series.Mean(side)
	}
	function := largest(costs)
	if costs[function] == 0 {
		return nil
	}
	own := e.lines(profdiff.Bytes, side, function, e.in(function))
	return new(own.at(largest(own.cost)))
}

// collectorSetting finds an edited line of one side that steers the collector.
func (e *evidence) collectorSetting(side int) (*place, string) {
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
					return new(e.code[side].placeOf(decl, line)), call
				}
			}
		}
	}
	return nil, ""
}

// waits lists the metrics of time spent waiting.
func waits() []profdiff.Metric {
	return []profdiff.Metric{profdiff.Block, profdiff.Mutex, profdiff.Asleep}
}

// ownWait picks the waits of the user's code, which those in package testing are not.
func (e *evidence) ownWait(side int, s profdiff.Stack) bool {
	p, i := e.code[side].innermost(s)
	return p != nil && !slices.ContainsFunc(s.Frames[:i], func(f profdiff.Frame) bool { return strings.HasPrefix(f.Function, "testing.") })
}

// blockingCauses names the functions that wait longer, or less, or make others wait.
func (l *ledger) blockingCauses() (causes []Cause) {
	wall, timed := l.total(result.Time)
	for _, metric := range waits() {
		m := l.movement(metric, 0.05*max(wall.Base, wall.Head), l.ownWait)
		for _, function := range slices.Sorted(maps.Keys(m.diffs)) {
			d := m.diffs[function]
			if !l.realWait(metric, function, d) || timed && wall.Beyond(alpha) && slower(wall) != m.slow {
				continue
			}
			if i := slices.IndexFunc(causes, func(c Cause) bool { return c.Function == function && c.Pattern == "lock" }); i >= 0 && metric == profdiff.Mutex {
				causes[i].Costs = append(causes[i].Costs, Cost{metric, d.Base, d.Head})
				continue
			}
			own, grown := l.growth(metric, m.slow, function, l.in(function))
			at := own.at(largest(grown))
			c := l.newCause(Blocking, metric, m.slow, at)
			c.Costs, c.Share = []Cost{{metric, d.Base, d.Head}}, m.share(function)
			c.Message = either(m.slow, "waits longer", "waits less")
			if metric == profdiff.Mutex {
				c.Message = either(m.slow, "keeps others waiting longer", "keeps others waiting less")
			}
			site := l.site(m.slow, at)
			c.weight = c.Share * max(0.3, l.waitingShare(m.slow))
			if advice, ok := site.ForWaiting(); ok {
				c.advise(m.slow, advice)
			} else if callee := mainCallee(site.Waiting); callee != "" {
				c.Message += ", in " + callee
				c.Remedy = either(m.slow, "see what it waits for with tare trace", "")
			}
			// Whoever waits for a goroutine that has slowed is not to blame.
			if _, edited := l.edits.decls[function]; !edited {
				if c.weight *= 0.8; l.waitingShare(m.slow) < 0.15 {
					continue
				}
			}
			if strings.Contains(c.Message, "WaitGroup") {
				c.weight *= 0.4
			}
			causes = append(causes, c)
		}
	}
	if len(causes) > 0 {
		causes = append(causes, l.editBehind(slices.MaxFunc(causes, func(a, b Cause) int { return -byWeight(a, b) }), causes)...)
	}
	return causes
}

// realWait reports whether a change in waiting is more than the scheduler's whim,
// which is large. Where no edit is on the stack it takes a large factor.
func (l *ledger) realWait(m profdiff.Metric, function string, d profdiff.Diff) bool {
	edited := l.profiles[m].Sum(func(side int, s profdiff.Stack) bool {
		p, _ := l.code[side].innermostThat(s, func(p *place) bool {
			_, differs := l.edits.decls[p.function]
			edited, sampled := l.edited[p.function]
			return edited || !sampled && (differs || l.edits.valueUsed(p) != "") || differs && !l.edits.decls[p.function].onBoth()
		})
		return p != nil && l.in(function)(side, s)
	})
	if edited.Mean(slower(d)) > 0 || l.unlike {
		return d.Factor() >= 1.15
	}
	wall, _ := l.total(result.Time)
	return len(l.edits.decls) > 0 && d.Factor() >= 2 && wall.Beyond(10*alpha) && wall.Factor() >= 1.15
}

// waitingShare returns the part of the change in time that is not work: what
// the CPU does not account for, and what it spends on locks and scheduling.
func (l *ledger) waitingShare(slow int) float64 {
	overhead := l.profiles[profdiff.CPU].Sum(func(side int, s profdiff.Stack) bool {
		return remedy.Synchronises(s) || l.blame(side, s) == elsewhere
	})
	all := l.profiles[profdiff.CPU].Sum(nil)
	work := all.Mean(slow) - all.Mean(1-slow) - (overhead.Mean(slow) - overhead.Mean(1-slow))
	wall, timed := l.total(result.Time)
	if change := max(math.Abs(wall.Change.Value), all.Mean(slow)-all.Mean(1-slow)); timed && change > 0 {
		return 1.1 * min(1-work/change, 1)
	}
	return 1
}

// editBehind names the only edit, if none of the functions that wait is that.
func (l *ledger) editBehind(top Cause, all []Cause) []Cause {
	names := l.edits.rewritten()
	if len(names) != 1 || l.edited[names[0]] || slices.ContainsFunc(all, func(c Cause) bool { return c.Function == names[0] }) {
		return nil
	}
	c := l.newCause(Blocking, profdiff.Block, head, l.placeOfEdit(head, names[0]))
	c.Message = "is the one edit that can account for the change in " + profdiff.Short(top.Function)
	c.Direction, c.Share, c.weight = top.Direction, top.Share, 0.999*top.weight
	return []Cause{c}
}
