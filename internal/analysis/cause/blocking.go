package cause

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/tare/tare/internal/analysis/profdiff"
	"github.com/tare/tare/internal/analysis/remedy"
	"github.com/tare/tare/internal/result/metric"
)

const waitRemedy = "see what it waits for with tare trace"

// waits lists the metrics of time spent waiting.
func waits() []profdiff.Metric {
	return []profdiff.Metric{profdiff.Block, profdiff.Mutex, profdiff.Asleep}
}

// ownWait picks the waits of the user's code, which those in package testing are not.
func (e *Evidence) ownWait(side int, s profdiff.Stack) bool {
	p, i := e.Code[side].innermost(s)
	return p != nil && !profdiff.Stack{Frames: s.Frames[:i]}.Has("testing.")
}

// blockingCauses names the functions that wait longer, or less, or make others wait.
func (a *attribution) blockingCauses() (causes []Cause) {
	const leastChange = 0.05 // of an operation's time; guards against waits too short to explain it
	wall, timed := a.Total(metric.Time)
	for _, m := range waits() {
		change := a.eventChange(m, leastChange*max(wall.Base, wall.Head), a.ownWait)
		if timed && a.Focus == nil && wall.Beyond(alpha) && slower(wall) != change.slow {
			continue
		}
		for _, function := range slices.Sorted(maps.Keys(change.diffs)) {
			d := change.diffs[function]
			if !a.significantWait(m, function, d) {
				continue
			}
			// The block and the mutex profile show the two ends of one wait for a lock.
			lock := slices.IndexFunc(causes, func(c Cause) bool { return c.Function == function && c.Code == "lock" })
			if lock >= 0 && m == profdiff.Mutex {
				causes[lock].Costs = append(causes[lock].Costs, changeOf(m, d))
			} else if c, ok := a.blockingCause(change, function); ok {
				causes = append(causes, c)
			}
		}
	}
	if len(causes) == 0 {
		return nil
	}
	// The only edit is named too, if it is not among the functions that wait.
	suspects, top := a.suspects(), slices.MinFunc(causes, byWeight)
	if len(suspects) == 1 && indexIn(causes, suspects[0]) < 0 {
		causes = append(causes, a.editCause(top, suspects[0], a.edits.has(top.Function)))
	}
	return causes
}

func (a *attribution) blockingCause(change eventChange, function string) (Cause, bool) {
	const (
		leastWeight = 0.3 // keeps an edit's wait in the list when most of the change is work

		// These keep a function that only waits for a goroutine that has slowed from taking the blame.
		leastUneditedWaiting = 0.15 // of the change in time
		uneditedWeight       = 0.8
		waitGroupWeight      = 0.4
	)
	m, slow, d := change.metric, change.slow, change.diffs[function]
	waiting := a.waitingShare(slow)
	o := a.origin(m, slow, function)
	c := a.newCause(Blocking, m, slow, o.at)
	c.Costs, c.Share = []Cost{changeOf(m, d)}, change.share(function)
	c.Callers = a.callers(m, slow, function, both(a.eventsOf(function), a.ownWait))
	c.Weight = c.Share * max(leastWeight, waiting)
	if !a.edits.has(function) {
		c.Weight *= uneditedWeight
	}
	c.Message = either(slow, "waits longer", "waits less")
	if m == profdiff.Mutex {
		c.Message = either(slow, "keeps others waiting longer", "keeps others waiting less")
	}
	c.Message += a.calleeWords(slow, o)
	site := a.site(slow, o.direct)
	if advice, ok := site.ForWaiting(); ok {
		c.advise(slow, advice)
	} else if library := mainCallee(site.Waiting); library != "" {
		c.Message += ", in " + library
		c.Remedy = ifWorse(slow, waitRemedy)
		if strings.Contains(library, "WaitGroup") {
			c.Weight *= waitGroupWeight
		}
	}
	return c, a.edits.has(function) || waiting >= leastUneditedWaiting
}

// significantWait reports whether a change in waiting is more than the scheduler explains.
func (a *attribution) significantWait(m profdiff.Metric, function string, d profdiff.Diff) bool {
	// These guard against the scheduler, under which waits vary far more than CPU time does.
	const (
		leastFactor         = 1.15
		leastUneditedFactor = 2 // where no edit is on the stack; the time of an operation must then change too
	)
	isEdit := func(p *place) bool { return a.edited[p.function] || a.edits.oneSided(p.function) }
	underEdit := a.Profiles[m].Sum(both(a.eventsOf(function), func(side int, s profdiff.Stack) bool {
		p, _ := a.Code[side].innermostThat(s, isEdit)
		return p != nil
	}))
	if underEdit.Mean(slower(d)) > 0 || a.ConditionsDiffer {
		return d.Factor() >= leastFactor
	}
	wall, _ := a.Total(metric.Time)
	return a.Edited() && d.Factor() >= leastUneditedFactor && wall.Beyond(lenientAlpha) && wall.Factor() >= leastFactor
}

// waitingShare returns the part of the change in time that is not work: what
// the CPU does not account for, and what it spends on locks and scheduling.
func (a *attribution) waitingShare(slow int) float64 {
	const weight = 1.1 // keeps the CPU time of waiting from ranking above the wait itself
	sides := a.whole().Profiles[profdiff.CPU]
	overhead := sides.Sum(func(side int, s profdiff.Stack) bool {
		p, _ := a.Code[side].innermost(s)
		return remedy.Synchronises(s) || p == nil && !remedy.Collects(s)
	})
	cpu := excess(sides.Sum(nil), slow)
	work := cpu - excess(overhead, slow)
	wall, timed := a.Total(metric.Time)
	if change := max(math.Abs(wall.Change.Value), cpu); timed && change > 0 {
		return weight * min(1-work/change, 1)
	}
	return 1
}
