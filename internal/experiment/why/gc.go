package why

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/tare/tare/internal/analysis/profdiff"
	"github.com/tare/tare/internal/result/metric"
)

const gcRemedy = "allocate less, keep fewer pointers live, or trade memory for time with tare gc -tune"

// gcCauses reports a change in the collector's work, at whatever brought it about.
func (l *ledger) gcCauses(allocations []Cause) []Cause {
	a := l.accounts[collector]
	if a == nil || math.Abs(a.Change.Value) < smallest*l.size || a.Factor() < 1.15 {
		return nil
	}
	// Collections are counted, so they can vouch for a change that samples leave in doubt.
	cycles, _ := l.total(metric.Collections)
	frequency := cycles.Beyond(alpha) && cycles.Factor() >= 1.5 && slower(cycles) == slower(a.Diff)
	if !a.Beyond(alpha) && !frequency {
		return nil
	}
	slow := slower(a.Diff)
	c := Cause{Kind: GC, Function: "runtime.gcBgMarkWorker", Direction: direction(slow), Remedy: gcRemedy}
	message := either(slow, "makes more work for the garbage collector", "makes less work for the garbage collector")
	weight := l.share(a.Change.Value)

	allocations = slices.DeleteFunc(slices.Clone(allocations), func(c Cause) bool { return c.Direction != direction(slow) || len(c.Costs) == 0 })
	bytes, counted := l.total(metric.Bytes)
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

func byShare(a, b Cause) int { return cmp.Compare(a.Share, b.Share) }

// placeCollector finds a place for a change in the collector's work that no
// change in allocation explains, and returns the words for that.
func (l *ledger) placeCollector(c *Cause, slow int) string {
	const unexplained = ", although about as much is allocated"
	place := func(side int, at place) {
		*c = l.newCause(GC, profdiff.Bytes, side, at)
		c.Direction, c.Remedy = direction(slow), gcRemedy
	}
	if names := l.suspects(); len(names) > 0 && len(names) <= 3 {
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
