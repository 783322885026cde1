package why

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/tare/tare/internal/analysis/profdiff"
	"github.com/tare/tare/internal/analysis/remedy"
	"github.com/tare/tare/internal/gosource"
)

// cpuCauses names the functions whose time changed.
func (l *ledger) cpuCauses() (causes []Cause) {
	for _, name := range slices.Sorted(maps.Keys(l.accounts)) {
		a := l.accounts[name]
		if name == collector || name == elsewhere || !l.real(a) {
			continue
		}
		if a.rebuilt && !a.edited && l.share(a.Change.Value) < 0.25 && len(l.edits.decls) > 0 {
			continue // a little of an inlined function's time is charged to its caller
		}
		slow, keep := slower(a.Diff), l.under(name)
		callee, within := l.mainPart(slow, name, a)
		_, differs := l.edits.decls[callee]
		if a.edited && callee != "" && !differs && within.Factor() < 1.25 && a.Factor() < 1.25 && !l.callChanged(slow, name) {
			continue // all that moved is unchanged code, called as before
		}
		if name != unshared && (a.edited || callee == "") {
			what := timeWords(slow)
			if callee != "" {
				what += ", in " + profdiff.Short(callee) + l.history(slow, callee)
			}
			causes = append(causes, l.withReason(l.cpuCause(slow, name, what, a.Diff, keep), slow, a)...)
		}
		// An edit answers alone for the unchanged code that it calls.
		if callee != "" && (differs || !a.edited) {
			causes = append(causes, l.calleeCause(slow, name, callee, within))
		}
	}
	return causes
}

// calleeCause names the function in which most of an account's change lies.
func (l *ledger) calleeCause(slow int, name, callee string, d profdiff.Diff) Cause {
	a, what := l.accounts[name], timeWords(slow)+" under "+profdiff.Short(name)
	if !a.edited {
		// It is set against whatever ran in its place.
		d, what = a.Diff, either(slow, "runs only in head, and takes more time than what it replaces", "runs only in base, and what replaces it takes less time")
	}
	under, in := l.under(name), l.in(callee)
	c := l.cpuCause(slow, callee, what, d, func(side int, s profdiff.Stack) bool { return under(side, s) && in(side, s) })
	c.Share = min(c.Share, l.share(a.Change.Value))
	c.weight = 0.8 * c.Share
	// Its time is a part of what the edit answers for.
	c.covers = []string{name}
	return c
}

// mainPart returns the own function beneath an account's in which most of its change lies, if any.
func (l *ledger) mainPart(slow int, name string, a *account) (string, profdiff.Diff) {
	parts := l.byFunction(profdiff.CPU, l.under(name))
	grown := make(map[string]float64)
	for function, series := range parts {
		grown[function] = series.Mean(slow) - series.Mean(1-slow)
	}
	top := largest(grown)
	if top == name || name != unshared && grown[top] < math.Abs(a.Change.Value)/2 {
		return "", profdiff.Diff{}
	}
	return top, parts[top].Diff(nil)
}

// callChanged reports whether an edit to a function could change how it uses
// the functions that it calls. An edit to a way out that is never taken cannot.
func (l *ledger) callChanged(slow int, function string) bool {
	versions := l.edits.decls[function]
	if !versions.onBoth() {
		return true
	}
	for _, side := range []int{slow, 1 - slow} {
		ran := l.lines(profdiff.CPU, side, function, nil).cost
		for _, line := range gosource.Align(versions[side], versions[1-side]).Edited() {
			if ran[line] > 0 || !versions[side].File.Statement(line).Leaves {
				return true
			}
		}
	}
	return false
}

func timeWords(slow int) string { return either(slow, "takes more time", "takes less time") }

// history says what became of a function that an edited one calls.
func (l *ledger) history(slow int, function string) string {
	if l.oneSided(function) {
		return either(slow, ", which is new", ", which is gone")
	}
	return ", which did not change"
}

// cpuCause places a change in time at the line of a function that grew most.
func (l *ledger) cpuCause(slow int, function, message string, d profdiff.Diff, keep filter) Cause {
	own, grown := l.growth(profdiff.CPU, slow, function, keep)
	line := largest(grown)
	// A tick is charged to the instruction after a slow one, so an edited
	// line that grew is likelier than a neighbour that grew more.
	edited := make(map[int]float64)
	for _, number := range l.edits.decls[function].editedLines(slow) {
		edited[number] = grown[number]
	}
	if best := largest(edited); edited[best] >= grown[line]/3 && edited[best] > 0 {
		line = best
	}

	c := l.newCause(CPU, profdiff.CPU, slow, own.at(line))
	c.Costs = []Cost{{profdiff.CPU, d.Base, d.Head}}
	c.Share = l.share(d.Change.Value)
	c.weight = c.Share
	c.Message = message
	site := l.site(slow, own.at(line))
	if advice, ok := site.ForTime(); ok {
		c.advise(slow, advice)
	} else if callee := mainCallee(site.Time); callee != "" && !strings.Contains(message, ", in ") {
		c.Message += ", in " + callee
	}
	if c.Remedy == "" && slow == head {
		c.Remedy = cpuRemedy
	}
	return c
}

// advise adds a recognised pattern that the slow side has.
func (c *Cause) advise(slow int, advice remedy.Advice) {
	c.Pattern = advice.Pattern
	c.Message += either(slow, ": it ", ": in base it ") + advice.Finding
	if slow == head {
		c.Remedy = advice.Remedy
	}
}

// withReason says why a function's time changed when its own source did not,
// and adds the edits that may be behind that.
func (l *ledger) withReason(c Cause, slow int, a *account) []Cause {
	var suspects []string
	_, differs := l.edits.decls[c.Function]
	switch value := l.edits.valueUsed(l.sampled[c.Function].place); {
	case a.edited && differs || l.unlike:
		return []Cause{c}
	case value != "":
		c.Message += fmt.Sprintf("; it uses %s, which changed", profdiff.Short(value))
		suspects = []string{value}
	case a.rebuilt:
		c.Message += "; its source is the same, but the machine code that runs is not"
		suspects = l.suspects()
	default:
		c.Message += "; its machine code is the same, so what it is given has changed"
		suspects = l.suspects()
	}
	if len(suspects) > 0 && !a.edited && slow == head && c.Pattern == "" {
		c.Remedy = lookAt(suspects)
	}
	if len(suspects) != 1 {
		return []Cause{c}
	}
	if a.edited || a.rebuilt {
		return []Cause{c, l.editCause(c, suspects[0], afterEffect)}
	}
	return []Cause{c, l.editCause(c, suspects[0], beforeEffect)}
}
