package cause

import (
	"maps"
	"math"
	"slices"

	"github.com/tare/tare/internal/analysis/profdiff"
)

const cpuRemedy = "do that work less often, or once outside the hot path"

// These keep the linker's placing of unchanged code from passing for a change in it.
const (
	leastSameCodeFactor = 1.3 // between the sides' times
	leastSameCodeShare  = 0.1 // of the total time
)

// leastEditedFactor keeps the drift of a hot function from being blamed on a harmless edit to it.
const leastEditedFactor = 1.04

// significant reports whether a function's time changed by more than chance and the linker explain.
func (a *attribution) significant(t *functionTime) bool {
	const (
		leastConditionsFactor = 1.08      // does the same for other conditions, where no function is a control
		conditionsAlpha       = alpha / 5 // guards against chance there, where every function is tested
		leastShiftedFactor    = 2         // guards against an unaligned address, which can cost 1.6 times as much
	)
	switch {
	case t.edited:
		// A busier collector slows the unchanged code beneath an edit, which may itself be harmless.
		if !t.narrowed && t.Factor() < leastSameCodeFactor && a.collectsMore(slower(t.Diff)) {
			return false
		}
		return exceeds(t.Diff, leastShare*a.work) && t.Factor() >= leastEditedFactor*a.drift(slower(t.Diff))
	case !exceeds(t.Diff, leastShare*a.cpuTime):
		return false
	case t.recompiled:
		return t.Factor() >= leastEditedFactor
	case a.ConditionsDiffer:
		return t.Beyond(conditionsAlpha) && t.Factor() >= leastConditionsFactor
	case t.shifted && t.Factor() < leastShiftedFactor:
		return false
	}
	return t.Beyond(strictAlpha) && a.largeForSameCode(t)
}

// collectsMore reports whether the collector works so much more on a side that other code feels it.
func (a *attribution) collectsMore(slow int) bool {
	const leastPart = 0.1 // of the work; keeps the collector's ordinary swings from raising the bar
	t := a.times[collector]
	return t != nil && slower(t.Diff) == slow && t.Beyond(lenientAlpha) && math.Abs(t.Change.Value) >= leastPart*a.work
}

// drift returns by what factor the unchanged functions are slower on a side. It is 1 unless that is beyond noise.
func (a *attribution) drift(slow int) float64 {
	const leastControl = 0.1 // of the time; keeps a few small functions from speaking for the rest
	d := a.control.Diff(nil)
	if min(d.Base, d.Head) < leastControl*a.cpuTime || slower(d) != slow || !d.Beyond(lenientAlpha) {
		return 1
	}
	return d.Factor()
}

func (a *attribution) largeForSameCode(t *functionTime) bool {
	return t.Factor() >= leastSameCodeFactor && math.Abs(t.Change.Value) >= leastSameCodeShare*a.cpuTime
}

// cpuCauses names the functions whose time changed.
func (a *attribution) cpuCauses() (causes []Cause) {
	const (
		leastCallerShare  = 0.25 // of the change; guards against the samples of an inlined edit that land in its caller
		leastCalleeFactor = 1.25 // keeps the drift of unchanged code from being blamed on an edit that calls it as before
	)
	for _, name := range slices.Sorted(maps.Keys(a.times)) {
		t := a.times[name]
		if name == collector || name == elsewhere || !a.significant(t) {
			continue
		}
		if t.recompiled && !t.edited && a.Edited() && a.share(t.Change.Value) < leastCallerShare {
			continue
		}
		slow := slower(t.Diff)
		callee, inCallee := a.changedCallee(slow, name)
		slight := inCallee.Factor() < leastCalleeFactor && t.Factor() < leastCalleeFactor
		if t.edited && callee != "" && !a.edits.has(callee) && slight && !a.callsMayDiffer(name) {
			continue
		}
		if name != unshared && (t.edited || callee == "") {
			c := a.cpuCause(slow, name, timeWords(slow), callee, t.Diff, t.stacks)
			causes = append(causes, a.withReason(c, t)...)
		}
		// An edit answers alone for the unchanged code that it calls.
		if callee != "" && (a.edits.has(callee) || !t.edited) {
			causes = append(causes, a.calleeCause(slow, name, callee, inCallee))
		}
	}
	return causes
}

// changedCallee returns the own function, if any, in which most of the change that is
// charged to a name lies, and the change there.
func (a *attribution) changedCallee(slow int, name string) (string, profdiff.Diff) {
	callee, series := a.grownMost(profdiff.CPU, slow, a.times[name].stacks)
	if callee == name || name != unshared && excess(series, slow) < most*math.Abs(a.times[name].Change.Value) {
		return "", profdiff.Diff{}
	}
	return callee, series.Diff(nil)
}

// calleeCause names the function in which most of the change that is charged to a name lies.
func (a *attribution) calleeCause(slow int, name, callee string, d profdiff.Diff) Cause {
	const calleeWeight = 0.8 // keeps the callee from ranking above the edit that calls it
	t, message := a.times[name], timeWords(slow)+" under "+profdiff.Short(name)
	if !t.edited {
		d = t.Diff
		message = either(slow, "runs only in head, and takes more time than what it replaces",
			"runs only in base, and what replaces it takes less time")
	}
	c := a.cpuCause(slow, callee, message, "", d, both(t.stacks, a.in(callee)))
	c.Share = min(c.Share, a.share(t.Change.Value))
	c.Weight, c.covers = calleeWeight*c.Share, []string{name}
	return c
}

// callsMayDiffer reports whether an edit to a function could change how it uses the
// functions that it calls. An edit to a return or a panic that never ran cannot.
func (e *Evidence) callsMayDiffer(function string) bool {
	versions := e.edits.decls[function]
	if !versions.onBoth() {
		return true
	}
	for side, decl := range versions {
		ran := e.lines(profdiff.CPU, side, function, nil).cost
		for _, line := range versions.align(side).Edited() {
			if ran[line] > 0 || !decl.File.Statement(line).Leaves {
				return true
			}
		}
	}
	return false
}

func timeWords(slow int) string { return either(slow, "takes more time", "takes less time") }

// cpuCause places a change in time at the line of a function that grew most. If the
// change lies in a callee of the user's own, the message names that and no library.
func (a *attribution) cpuCause(slow int, function, message, ownCallee string, d profdiff.Diff, keep filter) Cause {
	// A sample is charged to the instruction after a slow one. This part of the largest
	// growth keeps that from moving the blame from an edited line to its neighbour.
	const leastEditedGrowth = 1.0 / 3
	own, grown := a.growth(profdiff.CPU, slow, function, keep)
	line := largest(grown)
	edited := make(map[int]float64)
	for _, number := range a.edits.decls[function].editedLines(slow) {
		edited[number] = grown[number]
	}
	if best := largest(edited); edited[best] >= leastEditedGrowth*grown[line] && edited[best] > 0 {
		line = best
	}
	// A few samples do not single out a line, so then the edit or the function as a whole is the place.
	at, spread := own.single(profdiff.CPU, line), own.few(profdiff.CPU, line)
	if spread && len(edited) > 0 {
		at = own.at(largest(edited))
	}

	c := a.newCause(CPU, profdiff.CPU, slow, at)
	c.Callers = a.callers(profdiff.CPU, slow, function, keep)
	c.Costs, c.Share = []Cost{changeOf(profdiff.CPU, d)}, a.share(d.Change.Value)
	c.Message, c.Remedy, c.Weight = message, ifWorse(slow, cpuRemedy), c.Share
	if ownCallee != "" {
		c.Message += ", in " + profdiff.Short(ownCallee) + a.history(slow, ownCallee)
	}
	if spread {
		return c
	}
	site := a.site(slow, at)
	if advice, ok := site.ForTime(); ok {
		c.advise(slow, advice)
	} else if library := mainCallee(site.Time); library != "" && ownCallee == "" {
		c.Message += ", in " + library
	}
	return c
}

// withReason says why a function's time changed when its own source did not,
// and adds the edit behind that if only one is likely.
func (a *attribution) withReason(c Cause, t *functionTime) []Cause {
	if t.edited && a.edits.has(c.Function) || a.ConditionsDiffer {
		return []Cause{c}
	}
	value := a.edits.valueUsed(a.sampled[c.Function].place)
	if value == "" && t.recompiled {
		c.Message += "; its source is the same, but the machine code that runs is not"
	} else if value == "" {
		c.Message += "; its machine code is the same, so what it is given has changed"
	}
	return a.withEdit(c, value, t.recompiled)
}
