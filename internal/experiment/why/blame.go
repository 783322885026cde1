package why

import (
	"maps"
	"math"
	"slices"

	"github.com/tare/tare/internal/analysis/profdiff"
	"github.com/tare/tare/internal/analysis/remedy"
	"github.com/tare/tare/internal/gosource"
	"github.com/tare/tare/internal/workspace/samecode"
)

// The names for what no function of the user's answers for.
const (
	collector = "(garbage collector)"
	elsewhere = "(runtime and other goroutines)"
	unshared  = "(functions of one side)"
)

// A ledger divides the CPU time of two sides among the functions that answer for it.
//
// A stack goes to its innermost edited function, so one that calls unchanged
// code more often is charged for that. Failing one, it goes to the innermost own
// function that ran on both sides, so work that was only moved into a new
// function cancels out.
type ledger struct {
	*evidence
	accounts map[string]*account
	steady   *profdiff.Series // the accounts that nothing touched
	size     float64          // the larger side's total

	sampled map[string]*sampled
	symbols map[string]samecode.Likeness
	edited  map[string]bool
}

// sampled is where the profiles found one function.
type sampled struct {
	on      [2]bool
	place   *place
	symbols map[string]bool // that hold its code
}

// An account is the time that one function answers for.
type account struct {
	profdiff.Diff
	edited  bool
	rebuilt bool // its source is the same, but the machine code that ran is not
	shifted bool // that code is the same, but lies differently in a cache line
}

func (e *evidence) ledger() *ledger {
	l := &ledger{
		evidence: e, size: e.size(profdiff.CPU), accounts: make(map[string]*account),
		sampled: e.sampledIn(profdiff.CPU), symbols: make(map[string]samecode.Likeness), edited: make(map[string]bool),
	}
	sides := e.profiles[profdiff.CPU]
	for function, f := range l.sampled {
		l.edited[function] = l.isEdited(function, f)
	}

	groups := profdiff.Group(sides, func(side int, s profdiff.Stack) (string, bool) { return l.blame(side, s), true })
	likeness := make(map[string]map[samecode.Likeness]float64)
	for name := range groups {
		likeness[name] = make(map[samecode.Likeness]float64)
	}
	for side := range sides {
		e.each(profdiff.CPU, side, func(s profdiff.Stack) { likeness[l.blame(side, s)][l.likeness(side, s)] += s.Value })
	}
	for name, series := range groups {
		a := &account{Diff: series.Diff(nil), edited: l.edited[name]}
		a.rebuilt = likeness[name][samecode.Differs] > 0.05*(a.Base+a.Head)
		a.shifted = !e.aligned && likeness[name][samecode.Shifted]+likeness[name][samecode.Unknown] > 0.2*(a.Base+a.Head)
		l.accounts[name] = a
	}

	steady := make(map[string]bool)
	for name, a := range l.accounts {
		steady[name] = !a.edited && !a.rebuilt && !e.unlike && name != collector && name != elsewhere && name != unshared && !a.Beyond(0.01)
	}
	l.steady = sides.Sum(func(side int, s profdiff.Stack) bool { return steady[l.blame(side, s)] })
	for name, a := range l.accounts {
		if !steady[name] && (a.edited || a.rebuilt) {
			a.Diff = groups[name].Diff(l.steady)
		}
	}
	return l
}

// sampledIn returns the own functions that are on any stack of some metrics.
func (e *evidence) sampledIn(metrics ...profdiff.Metric) map[string]*sampled {
	all := make(map[string]*sampled)
	for _, m := range metrics {
		for side := range e.code {
			e.each(m, side, func(s profdiff.Stack) {
				for _, frame := range s.Frames {
					p := e.code[side].place(frame)
					if p == nil {
						continue
					}
					if all[p.function] == nil {
						all[p.function] = &sampled{symbols: make(map[string]bool)}
					}
					f := all[p.function]
					f.on[side], f.place, f.symbols[frame.Symbol] = true, p, true
				}
			})
		}
	}
	return all
}

// isEdited reports whether a function that both sides have may do something else on each.
func (l *ledger) isEdited(function string, f *sampled) bool {
	versions, differs := l.edits.decls[function]
	switch {
	case differs && !versions.onBoth():
		return false
	case l.edits.valueUsed(f.place) != "":
		return true
	case !differs:
		return false
	}
	// A renamed variable, say, leaves the machine code as it was.
	return !gosource.SameLiterals(versions[base], versions[head]) ||
		slices.ContainsFunc(slices.Collect(maps.Keys(f.symbols)), func(symbol string) bool { return l.compare(symbol) < samecode.Shifted })
}

func (l *ledger) compare(symbol string) samecode.Likeness {
	likeness, known := l.symbols[symbol]
	if !known {
		likeness = l.machine.Compare(symbol)
		l.symbols[symbol] = likeness
	}
	return likeness
}

// blame returns the account that a stack goes to.
func (l *ledger) blame(side int, s profdiff.Stack) string {
	name, _ := l.blameFrame(side, s)
	return name
}

func (l *ledger) blameFrame(side int, s profdiff.Stack) (name string, frame int) {
	if remedy.Collects(s) {
		return collector, 0
	}
	c := l.code[side]
	if p, i := c.innermostThat(s, func(p *place) bool { return l.edited[p.function] }); p != nil {
		return p.function, i
	}
	if p, i := c.innermostThat(s, func(p *place) bool { return l.sampled[p.function].on == [2]bool{true, true} }); p != nil {
		return p.function, i
	}
	if p, i := c.innermost(s); p != nil {
		return unshared, i
	}
	return elsewhere, 0
}

// likeness compares the machine code from a stack's account down to its leaf.
func (l *ledger) likeness(side int, s profdiff.Stack) samecode.Likeness {
	_, last := l.blameFrame(side, s)
	least := samecode.Same
	for _, frame := range s.Frames[:min(last+1, len(s.Frames))] {
		// The kernel's own pages have no symbols.
		if likeness := l.compare(frame.Symbol); likeness != samecode.Unknown || l.machine == nil {
			least = min(least, likeness)
		}
	}
	return least
}

func (l *ledger) under(account string) filter {
	return func(side int, s profdiff.Stack) bool { return l.blame(side, s) == account }
}

// real reports whether an account changed by more than chance and the linker explain.
func (l *ledger) real(a *account) bool {
	switch {
	case !moved(a.Diff, smallest, l.size):
		return false
	case a.edited || a.rebuilt:
		return a.Factor() >= 1.04
	case l.unlike:
		return a.Beyond(alpha/5) && a.Factor() >= 1.08
	}
	// The same instructions can run 1.6 times as long from another address.
	factor := 1.3
	if a.shifted {
		factor = 2
	}
	return a.Beyond(alpha/10) && a.Factor() >= factor && math.Abs(a.Change.Value) >= 0.1*l.size
}

// share returns the part of the whole change in CPU time that a change is.
func (l *ledger) share(change float64) float64 {
	var along float64
	for _, a := range l.accounts {
		if (a.Change.Value > 0) == (change > 0) && moved(a.Diff, smallest/3, l.size) {
			along += math.Abs(a.Change.Value)
		}
	}
	if change == 0 {
		return 0
	}
	return math.Abs(change) / max(along, math.Abs(change))
}

// suspects returns the edits that may be behind a change elsewhere: those that
// the benchmark or the code that ran mentions, such as its set-up, or else all.
func (l *ledger) suspects() []string {
	mentioned := make(map[string]bool)
	follow := func(d *gosource.Decl) {
		for _, word := range d.Mentions() {
			mentioned[word] = true
		}
	}
	if l.entry != nil {
		follow(l.entry.decl)
	}
	for _, f := range l.sampled {
		if f.place.decl != nil {
			follow(f.place.decl)
		}
	}
	all := l.edits.rewritten()
	near := slices.DeleteFunc(slices.Clone(all), func(name string) bool { return !mentioned[lastName(name)] && lastName(name) != "init" })
	if len(near) == 0 {
		return all
	}
	return near
}

// suspected returns the part of the time that is spent in code that differs.
func (l *ledger) suspected() float64 {
	var part float64
	for _, a := range l.accounts {
		if (a.edited || a.rebuilt) && l.size > 0 {
			part += max(a.Base, a.Head) / l.size
		}
	}
	return part
}

// settled reports whether more rounds would be unlikely to change the causes.
func (l *ledger) settled() bool {
	for name, a := range l.accounts {
		margin, change := a.Change.Margin(alpha), math.Abs(a.Change.Value)
		switch {
		case margin <= change/2 || change+margin <= smallest*l.size:
		case a.edited || a.rebuilt || l.unlike && name != elsewhere:
			// A doubt that is small beside the largest change does not matter.
			if l.share(change+margin) > 0.3 && l.share(-change-margin) > 0.3 {
				return false
			}
		case change >= 0.1*l.size && a.Factor() >= 1.3:
			return false
		}
	}
	return true
}
