package cause

import (
	"math"
	"slices"

	"github.com/tare/tare/internal/analysis/profdiff"
)

// An edited function is charged with all the unchanged code that it calls, whose noise can hide
// what the edit itself costs. So its direct time is looked at too: that of its own instructions,
// and of whatever its edited lines call.

// directOwner returns a function that gives the edited function, if any, whose direct time a stack is.
func (a *attribution) directOwner() func(side int, s profdiff.Stack) (string, bool) {
	edited := make(map[string][2][]int) // lines, by function and side
	for name, t := range a.times {
		if versions := a.edits.decls[name]; t.edited && versions.onBoth() {
			edited[name] = [2][]int{versions.align(Base).Edited(), versions.align(Head).Edited()}
		}
	}
	return func(side int, s profdiff.Stack) (string, bool) {
		name, i := a.timeOwnerFrame(side, s)
		if !a.edited[name] {
			return "", false
		}
		// Samples stray between neighbouring instructions, so all that was inlined counts.
		calls := slices.ContainsFunc(s.Frames[:i], func(f profdiff.Frame) bool { return !f.Inlined })
		return name, !calls || slices.Contains(edited[name][side], s.Frames[i].Line)
	}
}

// narrowEdits makes an edited function answer for its direct time alone, if only that shows a change.
func (a *attribution) narrowEdits() {
	const leastKept = 1.0 / 3 // of the direct change; keeps work that only moved out of a callee from passing for new
	owner := a.directOwner()
	for function, series := range profdiff.Group(a.Profiles[profdiff.CPU], owner) {
		t := a.times[function]
		t.direct = series.Diff(a.control)
		narrow := *t
		narrow.Diff, narrow.narrowed = t.direct, true
		narrow.stacks = func(side int, s profdiff.Stack) bool {
			name, direct := owner(side, s)
			return direct && name == function
		}
		if !a.significant(t) && a.significant(&narrow) && t.Change.Value/narrow.Change.Value >= leastKept {
			*t = narrow
		}
	}
}

// workTime returns the CPU time against which an edit's is judged. It leaves out the collector's
// and is nearer the faster side's, so that a large change beside an edit does not make a trifle of it.
func (a *attribution) workTime() float64 {
	const leastOfSlower = 0.5 // keeps a trifle from being a cause where one side takes hardly any time
	var work [2]float64
	for name, t := range a.times {
		if name != collector {
			work[Base] += t.Base
			work[Head] += t.Head
		}
	}
	return max(min(work[Base], work[Head]), leastOfSlower*max(work[Base], work[Head]))
}

// doubtfulEdits counts the edited functions that are no cause so far, but whose samples leave room for one.
func (a *attribution) doubtfulEdits() (count int) {
	// Of the work; these keep the rounds from going on for ever smaller changes.
	const leastDirect, leastWithCallees = 0.05, 0.1
	allows := func(d profdiff.Diff, part float64) bool {
		if d.Base+d.Head == 0 {
			return false
		}
		change := math.Abs(d.Change.Value)
		likely := d.Beyond(lenientAlpha) && change >= leastShare*a.work && d.Factor() >= leastEditedFactor
		return likely || change+d.Change.Margin(lenientAlpha) > part*a.work
	}
	for _, t := range a.times {
		if t.edited && !a.significant(t) && (allows(t.direct, leastDirect) || allows(t.Diff, leastWithCallees)) {
			count++
		}
	}
	return count
}
