package cause

import (
	"go/token"
	"math"
	"slices"

	"github.com/tare/tare/internal/analysis/compiler"
	"github.com/tare/tare/internal/analysis/profdiff"
	"github.com/tare/tare/internal/analysis/remedy"
	"github.com/tare/tare/internal/gosource"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/text/phrase"
	"github.com/tare/tare/internal/workspace/samecode"
)

// The names under which time is charged that is no one function's of the user.
const (
	collector = "(garbage collector)"
	elsewhere = "(runtime and other goroutines)"
	unshared  = "(functions of one side)"
)

// An attribution charges each stack of two sides to the function that answers for it.
//
// CPU time goes to the innermost edited function, so one that calls unchanged
// code more often is charged for that. Failing one, it goes to the innermost own
// function that ran on both sides, so work that was only moved into a new
// function cancels out.
//
// An event, which is an allocation or a wait, goes to the function that makes it, if
// something about that function changed. Otherwise it goes to the innermost edited
// function, which now calls it more often or asks it for more.
type attribution struct {
	*Evidence
	times   map[string]*functionTime // by the name that they are charged to
	control *profdiff.Series         // the time of the unchanged functions, which shows how the machine drifted
	cpuTime float64                  // the larger side's total
	work    float64                  // see workTime

	sampled map[string]*sampled          // the functions in the CPU profiles
	symbols map[string]samecode.Likeness // the comparisons of machine code so far

	edited    map[string]bool // for each function in the profiles of time or of events, whether isEdited
	ownEvents map[string]bool // the functions that are charged with the events that they make
}

// sampled is where the profiles found one function.
type sampled struct {
	on      [2]bool // by side
	place   *place
	symbols map[string]bool // that hold its code
}

// A functionTime is the CPU time that is charged to one function.
type functionTime struct {
	profdiff.Diff
	stacks filter        // picks what Diff is of
	direct profdiff.Diff // of an edited function; see directOwner

	edited     bool
	narrowed   bool // Diff is of its direct time
	recompiled bool // the machine code that ran differs, whether or not the source does
	shifted    bool // that code is the same, but may lie differently in a cache line
}

func (t *functionTime) codeChanged() bool { return t.edited || t.recompiled }

func (e *Evidence) attribute() *attribution {
	a := &attribution{
		Evidence: e, cpuTime: e.size(profdiff.CPU), sampled: e.sampledIn(profdiff.CPU),
		times: make(map[string]*functionTime), edited: make(map[string]bool),
		symbols: make(map[string]samecode.Likeness), ownEvents: make(map[string]bool),
	}
	for function, f := range a.sampledIn(append(waits(), profdiff.Bytes, profdiff.CPU)...) {
		a.edited[function] = a.isEdited(function, f)
	}
	a.divideTime()

	for function, f := range a.sampledIn(append(waits(), profdiff.Bytes)...) {
		a.ownEvents[function] = a.edited[function] || a.edits.oneSided(function) || a.resizedType(f.place) != ""
	}
	// A value may escape anew from a function that was not edited, nor inlined into an edit.
	for slow := range a.Code {
		for _, c := range a.gained(compiler.Escapes, slow) {
			a.ownEvents[c.Function] = a.ownEvents[c.Function] || !a.edited[c.Host]
		}
	}
	return a
}

// divideTime fills in a.times, a.control and a.work.
func (a *attribution) divideTime() {
	const (
		leastRecompiled = 0.05 // of a function's time; keeps a stray sample in other code from marking it as recompiled
		leastShifted    = 0.2  // keeps a few samples in shifted code from raising the bar for the whole function
		controlAlpha    = 0.01 // keeps a function that may have changed out of the control
	)
	sides := a.Profiles[profdiff.CPU]
	groups := profdiff.Group(sides, func(side int, s profdiff.Stack) (string, bool) { return a.timeOwner(side, s), true })
	likeness := make(map[string]map[samecode.Likeness]float64)
	for name := range groups {
		likeness[name] = make(map[samecode.Likeness]float64)
	}
	for side := range sides {
		a.each(profdiff.CPU, side, func(s profdiff.Stack) { likeness[a.timeOwner(side, s)][a.likeness(side, s)] += s.Value })
	}
	inControl := make(map[string]bool)
	for name, series := range groups {
		t := &functionTime{Diff: series.Diff(nil), stacks: a.timeOf(name), edited: a.edited[name]}
		t.recompiled = likeness[name][samecode.Differs] > leastRecompiled*(t.Base+t.Head)
		t.shifted = !a.Aligned && likeness[name][samecode.Shifted]+likeness[name][samecode.Unknown] > leastShifted*(t.Base+t.Head)
		a.times[name] = t
		own := name != collector && name != elsewhere && name != unshared
		inControl[name] = own && !t.codeChanged() && !a.ConditionsDiffer && !t.Beyond(controlAlpha)
	}
	a.control = sides.Sum(func(side int, s profdiff.Stack) bool { return inControl[a.timeOwner(side, s)] })
	a.work = a.workTime()
	for name, t := range a.times {
		if t.codeChanged() {
			t.Diff = groups[name].Diff(a.control)
		}
	}
	a.narrowEdits()
}

// sampledIn returns the own functions that are on any stack of some metrics.
func (e *Evidence) sampledIn(metrics ...profdiff.Metric) map[string]*sampled {
	all := make(map[string]*sampled)
	e.eachOwnFrame(metrics, func(side int, frame profdiff.Frame, p *place) {
		if all[p.function] == nil {
			all[p.function] = &sampled{symbols: make(map[string]bool)}
		}
		f := all[p.function]
		f.on[side], f.place, f.symbols[frame.Symbol] = true, p, true
	})
	return all
}

// eachOwnFrame calls visit with every frame of the user's own code in some metrics.
func (e *Evidence) eachOwnFrame(metrics []profdiff.Metric, visit func(side int, frame profdiff.Frame, p *place)) {
	for _, m := range metrics {
		for side, code := range e.Code {
			e.each(m, side, func(s profdiff.Stack) {
				for _, frame := range s.Frames {
					if p := code.place(frame); p != nil {
						visit(side, frame, p)
					}
				}
			})
		}
	}
}

// isEdited reports whether a function that both sides have may do something else on each.
func (a *attribution) isEdited(function string, f *sampled) bool {
	switch {
	case a.edits.oneSided(function):
		return false
	case a.edits.valueUsed(f.place) != "":
		return true
	case !a.edits.has(function):
		return false
	}
	// A renamed variable, say, leaves the machine code as it was.
	for symbol := range f.symbols {
		if a.compareCode(symbol) < samecode.Shifted {
			return true
		}
	}
	versions := a.edits.decls[function]
	return !gosource.SameLiterals(versions[Base], versions[Head])
}

func (a *attribution) compareCode(symbol string) samecode.Likeness {
	likeness, known := a.symbols[symbol]
	if !known {
		likeness = a.Machine.Compare(symbol)
		a.symbols[symbol] = likeness
	}
	return likeness
}

// resizedType returns an edited type that a function mentions, if the function allocates
// as many objects as before.
func (e *Evidence) resizedType(p *place) string {
	const sameCount = 1.05 // keeps the sampling of the heap from passing for a change in the count
	if p.decl == nil {
		return ""
	}
	for _, name := range e.edits.rewritten() {
		decl := e.edits.decls[name][Head]
		if decl.Kind == token.TYPE && slices.Contains(p.decl.Mentions(), decl.Name) &&
			e.Profiles[profdiff.Objects].Sum(e.in(p.function)).Diff(nil).Factor() < sameCount {
			return name
		}
	}
	return ""
}

// timeOwner returns the name that a stack's CPU time is charged to.
func (a *attribution) timeOwner(side int, s profdiff.Stack) string {
	name, _ := a.timeOwnerFrame(side, s)
	return name
}

func (a *attribution) timeOwnerFrame(side int, s profdiff.Stack) (name string, frame int) {
	if remedy.Collects(s) {
		return collector, 0
	}
	c := a.Code[side]
	if p, i := c.innermostThat(s, func(p *place) bool { return a.edited[p.function] }); p != nil {
		return p.function, i
	}
	if p, i := c.innermostThat(s, func(p *place) bool { return a.sampled[p.function].on == [2]bool{true, true} }); p != nil {
		return p.function, i
	}
	if p, i := c.innermost(s); p != nil {
		return unshared, i
	}
	return elsewhere, 0
}

// timeOf picks the stacks whose CPU time is charged to a name.
func (a *attribution) timeOf(name string) filter {
	return func(side int, s profdiff.Stack) bool { return a.timeOwner(side, s) == name }
}

// likeness compares the machine code of a stack, from the frame that is charged down to its leaf.
func (a *attribution) likeness(side int, s profdiff.Stack) samecode.Likeness {
	_, last := a.timeOwnerFrame(side, s)
	least := samecode.Same
	for _, frame := range s.Frames[:min(last+1, len(s.Frames))] {
		// The kernel's own pages have no symbols.
		if likeness := a.compareCode(frame.Symbol); likeness != samecode.Unknown || a.Machine == nil {
			least = min(least, likeness)
		}
	}
	return least
}

// eventOwner returns the function that a stack's allocation or wait is charged to, if
// any of the user's is on it.
func (a *attribution) eventOwner(side int, s profdiff.Stack) (string, bool) {
	c := a.Code[side]
	direct, _ := c.innermost(s)
	if direct == nil {
		return "", false
	}
	if a.ownEvents[direct.function] {
		return direct.function, true
	}
	if p, _ := c.innermostThat(s, func(p *place) bool { return a.edited[p.function] }); p != nil {
		return p.function, true
	}
	// A new goroutine does not have the edit that started it on its stack.
	if p, _ := c.innermostThat(s, func(p *place) bool { return a.edits.oneSided(p.function) }); p != nil {
		return p.function, true
	}
	return direct.function, true
}

// eventsOf picks the stacks whose events are charged to a function.
func (a *attribution) eventsOf(function string) filter {
	return func(side int, s profdiff.Stack) bool {
		name, _ := a.eventOwner(side, s)
		return name == function && !remedy.Collects(s)
	}
}

// share returns the part of the whole change in CPU time that a change is.
func (a *attribution) share(change float64) float64 {
	const leastPart = leastShare / 3 // of the time; keeps many small drifts from swelling the whole
	var whole float64
	for _, t := range a.times {
		if (t.Change.Value > 0) == (change > 0) && exceeds(t.Diff, leastPart*a.cpuTime) {
			whole += math.Abs(t.Change.Value)
		}
	}
	return ratio(math.Abs(change), max(whole, math.Abs(change)))
}

// changedCodeShare returns the part of the time that is spent in code that differs.
func (a *attribution) changedCodeShare() (part float64) {
	for _, t := range a.times {
		if t.codeChanged() && a.cpuTime > 0 {
			part += max(t.Base, t.Head) / a.cpuTime
		}
	}
	return part
}

// suspects returns the edits that may be behind a change elsewhere: those that
// the benchmark or the code that ran mentions, such as its set-up, or else all.
func (a *attribution) suspects() []string {
	mentioned := []string{"init"}
	follow := func(p *place) {
		if p != nil && p.decl != nil {
			mentioned = append(mentioned, p.decl.Mentions()...)
		}
	}
	follow(a.benchmark)
	for _, f := range a.sampled {
		follow(f.place)
	}
	all := a.edits.rewritten()
	near := slices.DeleteFunc(slices.Clone(all), func(name string) bool { return !slices.Contains(mentioned, lastName(name)) })
	if len(near) == 0 {
		return all
	}
	return near
}

// editCause names the edited declaration that is the likeliest reason for an effect. Hinted
// says that the effect's own code was edited too, or names that declaration.
func (a *attribution) editCause(effect Cause, name string, hinted bool) Cause {
	const (
		beforeEffect = 1.01 // keeps code that gives no hint of the edit from ranking above it
		afterEffect  = 0.7  // keeps the edit from ranking above code that gives one
	)
	c := a.newCause(effect.Kind, effect.Costs[0].Metric, Head, a.placeOfEdit(name))
	c.Direction, c.Weight = effect.Direction, beforeEffect*effect.Weight
	if hinted {
		c.Weight = afterEffect * effect.Weight
	}
	c.Message = "was edited, and is the likeliest reason for the change in " + profdiff.Short(effect.Function)
	return c
}

// withEdit completes a cause in a function that was not edited itself, and adds the edit behind it if
// only one is likely. Used is an edited declaration that the function mentions, if there is one.
func (a *attribution) withEdit(c Cause, used string, recompiled bool) []Cause {
	if used != "" {
		c.Message += "; it uses " + profdiff.Short(used) + ", which changed"
		return []Cause{c, a.editCause(c, used, true)}
	}
	suspects := a.suspects()
	general := c.Remedy == cpuRemedy || c.Remedy == allocRemedy || c.Remedy == inUseRemedy
	if len(suspects) > 0 && general {
		c.Remedy = "look at what the edits to " + shortNames(suspects) + " do to it"
	}
	if len(suspects) == 1 {
		return []Cause{c, a.editCause(c, suspects[0], recompiled)}
	}
	return []Cause{c}
}

func shortNames(functions []string) string {
	var names []string
	for _, function := range functions {
		names = append(names, profdiff.Short(function))
	}
	return phrase.Some(names)
}

// history continues a message with what became of a function that an edited one calls.
func (b *Build) history(slow int, function string) string {
	if b.edits.oneSided(function) {
		return either(slow, ", which is new", ", which is gone")
	}
	return ", which did not change"
}

// advise adds a recognised pattern that the slow side has.
func (c *Cause) advise(slow int, advice result.Diagnostic) {
	c.Code, c.Remedy = advice.Code, ifWorse(slow, advice.Remedy)
	c.Message += either(slow, ": it ", ": in base it ") + advice.Message
}
