package why

import (
	"cmp"
	"fmt"
	"go/token"
	"maps"
	"path"
	"slices"

	"github.com/tare/tare/internal/analysis/compiler"
	"github.com/tare/tare/internal/analysis/profdiff"
	"github.com/tare/tare/internal/analysis/remedy"
	"github.com/tare/tare/internal/text/phrase"
)

// An attribution says which function answers for an allocation or a wait, as a ledger
// does for CPU time. That is the function that makes it, if something about that function
// changed. Otherwise it is the innermost edited function on the stack, which now calls it
// more often or asks it for more.
type attribution struct {
	*ledger
	callers map[string]bool // edited, and on both sides
	makers  map[string]bool // answer for what they do themselves
}

func (l *ledger) attribution() *attribution {
	a := &attribution{ledger: l, callers: maps.Clone(l.edited), makers: make(map[string]bool)}
	seen := l.sampledIn(append(waits(), profdiff.Bytes)...)
	for function, f := range seen {
		a.callers[function] = a.callers[function] || l.isEdited(function, f)
		a.makers[function] = a.callers[function] || l.oneSided(function) || l.resizedType(f.place) != ""
	}
	// A value may escape anew from a function that was not edited, nor inlined into an edit.
	for slow := range l.code {
		for _, c := range l.gained(compiler.Escapes, slow) {
			a.makers[c.Function] = a.makers[c.Function] || !a.callers[c.Host]
		}
	}
	return a
}

// oneSided reports whether a declaration is new in head, or gone from it.
func (l *ledger) oneSided(name string) bool {
	versions, differs := l.edits.decls[name]
	return differs && !versions.onBoth()
}

// resizedType returns an edited type that a function mentions, if the function allocates
// as many objects as before.
func (l *ledger) resizedType(p *place) string {
	// steady allows for the sampling of the heap.
	const steady = 1.05
	if p.decl == nil {
		return ""
	}
	for _, name := range l.edits.rewritten() {
		decl := l.edits.decls[name][head]
		if decl.Kind == token.TYPE && slices.Contains(p.decl.Mentions(), decl.Name) &&
			l.profiles[profdiff.Objects].Sum(l.in(p.function)).Diff(nil).Factor() < steady {
			return name
		}
	}
	return ""
}

// answerable returns the function that answers for a stack, if any of the user's is on it.
func (a *attribution) answerable(side int, s profdiff.Stack) (string, bool) {
	c := a.code[side]
	maker, _ := c.innermost(s)
	if maker == nil {
		return "", false
	}
	if a.makers[maker.function] {
		return maker.function, true
	}
	if p, _ := c.innermostThat(s, func(p *place) bool { return a.callers[p.function] }); p != nil {
		return p.function, true
	}
	// A new goroutine does not have the edit that started it on its stack.
	if p, _ := c.innermostThat(s, func(p *place) bool { return a.oneSided(p.function) }); p != nil {
		return p.function, true
	}
	return maker.function, true
}

// charged picks the stacks that a function answers for.
func (a *attribution) charged(function string) filter {
	return func(side int, s profdiff.Stack) bool {
		name, _ := a.answerable(side, s)
		return name == function && !remedy.Collects(s)
	}
}

// An origin is where most of a function's change in some metric lies.
type origin struct {
	at    place // the line of that function
	maker place // the line that allocates or waits, which is the same or in a callee
	fresh bool  // the other side has no cost at that line
}

func (o origin) inCallee() bool { return o.at.function != o.maker.function }

func (a *attribution) origin(m profdiff.Metric, slow int, function string) origin {
	charged := a.charged(function)
	growth := make(map[string]float64)
	for maker, series := range a.byFunction(m, charged) {
		growth[maker] = series.Mean(slow) - series.Mean(1-slow)
	}
	maker := largest(growth)
	in := a.in(maker)
	keep := func(side int, s profdiff.Stack) bool { return charged(side, s) && in(side, s) }

	own, grown := a.growth(m, slow, maker, keep)
	o := origin{maker: own.at(largest(grown))}
	o.fresh = grown[o.maker.Line] > 0.99*own.cost[o.maker.Line]
	own, grown = a.growth(m, slow, function, keep)
	o.at = own.at(largest(grown))
	return o
}

// calleeWords continues a message with the callee in which the cost lies, if it does.
func (a *attribution) calleeWords(slow int, o origin) string {
	if !o.inCallee() {
		return ""
	}
	callee := profdiff.Short(o.maker.function)
	return fmt.Sprintf(", in %s (%s:%d)%s", callee, path.Base(o.maker.File), o.maker.Line, a.history(slow, o.maker.function))
}

const calleeRemedy = "call it less often, or ask it for less"

// withEdit adds the edit behind a change in memory, if the function of c is not one.
func (a *attribution) withEdit(c Cause, o origin) []Cause {
	if _, differs := a.edits.decls[c.Function]; differs || a.unlike {
		return []Cause{c}
	}
	used := cmp.Or(a.edits.valueUsed(&o.at), a.resizedType(&o.at))
	if used != "" {
		c.Message += fmt.Sprintf("; it uses %s, which changed", profdiff.Short(used))
		return []Cause{c, a.editCause(c, used, afterEffect)}
	}
	suspects := a.suspects()
	if len(suspects) == 1 {
		return []Cause{c, a.editCause(c, suspects[0], beforeEffect)}
	}
	if len(suspects) > 1 && c.Direction == Worse {
		c.Remedy = lookAt(suspects)
	}
	return []Cause{c}
}

// The weights of an edit, as parts of that of its effect elsewhere.
const (
	beforeEffect = 1.01 // the effect is in code that gives no hint of the edit
	afterEffect  = 0.7  // that code was edited too, or names what was
)

// editCause names the edited declaration that is the likeliest reason for an effect.
func (l *ledger) editCause(effect Cause, name string, weight float64) Cause {
	c := l.newCause(effect.Kind, effect.Costs[0].Metric, head, l.placeOfEdit(head, name))
	c.Direction, c.weight = effect.Direction, weight*effect.weight
	c.Message = "was edited, and is the likeliest reason for the change in " + profdiff.Short(effect.Function)
	return c
}

// lookAt is the remedy for a change in unedited code, when any of several edits may be behind it.
func lookAt(suspects []string) string {
	var names []string
	for _, name := range suspects {
		names = append(names, profdiff.Short(name))
	}
	return "look at what the edits to " + phrase.Some(names) + " do to it"
}
