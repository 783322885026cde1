package why

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/tare/tare/internal/analysis/profdiff"
	"github.com/tare/tare/internal/analysis/remedy"
	"github.com/tare/tare/internal/result/metric"
)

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
func (a *attribution) blockingCauses() (causes []Cause) {
	wall, timed := a.total(metric.Time)
	for _, metric := range waits() {
		m := a.movement(metric, 0.05*max(wall.Base, wall.Head), a.ownWait)
		for _, function := range slices.Sorted(maps.Keys(m.diffs)) {
			d := m.diffs[function]
			if !a.realWait(metric, function, d) || timed && wall.Beyond(alpha) && slower(wall) != m.slow {
				continue
			}
			if i := slices.IndexFunc(causes, func(c Cause) bool { return c.Function == function && c.Pattern == "lock" }); i >= 0 && metric == profdiff.Mutex {
				causes[i].Costs = append(causes[i].Costs, Cost{metric, d.Base, d.Head})
				continue
			}
			o := a.origin(metric, m.slow, function)
			c := a.newCause(Blocking, metric, m.slow, o.at)
			c.Costs, c.Share = []Cost{{metric, d.Base, d.Head}}, m.share(function)
			c.Message = either(m.slow, "waits longer", "waits less")
			if metric == profdiff.Mutex {
				c.Message = either(m.slow, "keeps others waiting longer", "keeps others waiting less")
			}
			c.Message += a.calleeWords(m.slow, o)
			site := a.site(m.slow, o.maker)
			c.weight = c.Share * max(0.3, a.waitingShare(m.slow))
			if advice, ok := site.ForWaiting(); ok {
				c.advise(m.slow, advice)
			} else if callee := mainCallee(site.Waiting); callee != "" {
				c.Message += ", in " + callee
				c.Remedy = either(m.slow, "see what it waits for with tare trace", "")
			}
			// Whoever waits for a goroutine that has slowed is not to blame.
			if _, edited := a.edits.decls[function]; !edited {
				c.weight *= 0.8
				if a.waitingShare(m.slow) < 0.15 {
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
		causes = append(causes, a.editBehind(slices.MinFunc(causes, byWeight), causes)...)
	}
	return causes
}

// realWait reports whether a change in waiting is more than the scheduler's whim,
// which is large. Where no edit is on the stack it takes a large factor.
func (a *attribution) realWait(m profdiff.Metric, function string, d profdiff.Diff) bool {
	edited := a.profiles[m].Sum(func(side int, s profdiff.Stack) bool {
		p, _ := a.code[side].innermostThat(s, func(p *place) bool {
			_, differs := a.edits.decls[p.function]
			edited, sampled := a.edited[p.function]
			return edited || !sampled && (differs || a.edits.valueUsed(p) != "") || differs && !a.edits.decls[p.function].onBoth()
		})
		return p != nil && a.charged(function)(side, s)
	})
	if edited.Mean(slower(d)) > 0 || a.unlike {
		return d.Factor() >= 1.15
	}
	wall, _ := a.total(metric.Time)
	return len(a.edits.decls) > 0 && d.Factor() >= 2 && wall.Beyond(10*alpha) && wall.Factor() >= 1.15
}

// waitingShare returns the part of the change in time that is not work: what
// the CPU does not account for, and what it spends on locks and scheduling.
func (l *ledger) waitingShare(slow int) float64 {
	overhead := l.profiles[profdiff.CPU].Sum(func(side int, s profdiff.Stack) bool {
		return remedy.Synchronises(s) || l.blame(side, s) == elsewhere
	})
	all := l.profiles[profdiff.CPU].Sum(nil)
	work := all.Mean(slow) - all.Mean(1-slow) - (overhead.Mean(slow) - overhead.Mean(1-slow))
	wall, timed := l.total(metric.Time)
	if change := max(math.Abs(wall.Change.Value), all.Mean(slow)-all.Mean(1-slow)); timed && change > 0 {
		return 1.1 * min(1-work/change, 1)
	}
	return 1
}

// editBehind names the only edit, if none of the functions that wait is that.
func (l *ledger) editBehind(top Cause, all []Cause) []Cause {
	names := l.suspects()
	if len(names) != 1 || slices.ContainsFunc(all, func(c Cause) bool { return c.Function == names[0] }) {
		return nil
	}
	if _, edited := l.edits.decls[top.Function]; edited {
		return []Cause{l.editCause(top, names[0], afterEffect)}
	}
	return []Cause{l.editCause(top, names[0], beforeEffect)}
}
