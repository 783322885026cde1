package why

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tare/tare/internal/analysis/compiler"
	"github.com/tare/tare/internal/analysis/profdiff"
	"github.com/tare/tare/internal/analysis/remedy"
	"github.com/tare/tare/internal/gosource"
	"github.com/tare/tare/internal/text/phrase"
	"github.com/tare/tare/internal/workspace/samecode"
)

// gained returns the decisions of a kind that cost one side and not the other.
func (b *build) gained(kind compiler.Kind, slow int) []compiler.Change {
	if b.decisions[base] == nil || b.decisions[head] == nil {
		return nil
	}
	side := func(i int) compiler.Side { return compiler.Side{Log: b.decisions[i], Find: b.code[i].find} }
	return slices.DeleteFunc(side(slow).Gained(side(1-slow)), func(c compiler.Change) bool { return c.Kind != kind })
}

// A call is one own function calling another.
type call struct{ caller, callee string }

// A passage is how a call was made in the samples of one side.
type passage struct {
	inlined, made float64
	symbol        string // that holds the caller
}

func (l *ledger) calls(side int) map[call]*passage {
	calls := make(map[call]*passage)
	l.each(profdiff.CPU, side, func(s profdiff.Stack) {
		for i := 0; i+1 < len(s.Frames); i++ {
			callee, caller := l.code[side].place(s.Frames[i]), l.code[side].place(s.Frames[i+1])
			if callee == nil || caller == nil || callee.function == caller.function || profdiff.IsClosure(s.Frames[i].Function) {
				continue
			}
			c := call{caller.function, callee.function}
			if calls[c] == nil {
				calls[c] = &passage{symbol: s.Frames[i+1].Symbol}
			}
			if s.Frames[i].Inlined {
				calls[c].inlined += s.Value
			} else {
				calls[c].made += s.Value
			}
		}
	})
	return calls
}

// inlineCauses names the hot functions that only one side inlines. The compiler
// says why, if it is the function's own doing; the profiles show the rest.
func (l *ledger) inlineCauses() (causes []Cause) {
	calls := [2]map[call]*passage{l.calls(base), l.calls(head)}
	for slow := range calls {
		decided := make(map[string]compiler.Change)
		for _, c := range l.gained(compiler.NotInlinable, slow) {
			decided[c.Function] = c
		}
		callers := make(map[string][]string)
		for c, now := range calls[slow] {
			before := calls[1-slow][c]
			_, lost := decided[c.callee]
			if lost {
				lost = before == nil || before.inlined > 0
			} else if before != nil {
				lost = before.made == 0 && now.inlined == 0 && before.inlined >= smallest*l.size && l.compare(before.symbol) == samecode.Differs
			}
			if lost && now.made > 0 {
				callers[c.callee] = append(callers[c.callee], c.caller)
			}
		}
		for _, callee := range slices.Sorted(maps.Keys(callers)) {
			slices.Sort(callers[callee])
			if c, ok := l.inlineCause(slow, callee, callers[callee], decided[callee]); ok {
				causes = append(causes, c)
			}
		}
	}
	return causes
}

func (l *ledger) inlineCause(slow int, callee string, callers []string, change compiler.Change) (Cause, bool) {
	// A call costs the caller too, which has to save its registers.
	d := l.profiles[profdiff.CPU].Sum(func(side int, s profdiff.Stack) bool {
		p, _ := l.code[side].innermost(s)
		return p != nil && !remedy.Collects(s) && (p.function == callee || slices.Contains(callers, p.function) && !l.edited[p.function])
	}).Diff(l.steady)
	own := l.lines(profdiff.CPU, slow, callee, l.in(callee))
	var heat float64
	for _, cost := range own.cost {
		heat += cost / l.size
	}
	if heat < smallest/2 || l.overhauled(callee) || d.Beyond(alpha) && slower(d) != slow {
		return Cause{}, false
	}
	at := own.place
	if at.decl != nil {
		at.Line = at.decl.First
	}
	c := l.newCause(Inline, profdiff.CPU, slow, at)
	// The cost of a call is little beside that of a loop within it.
	c.weight = 0.1 * heat
	if !own.mostlyInLoops() {
		l.weigh(&c, d, heat)
		c.covers = append([]string{callee}, callers...)
	}
	var names []string
	for _, caller := range callers {
		names = append(names, profdiff.Short(caller))
	}
	c.Message = either(slow, "is no longer inlined into ", "is now inlined into ") + phrase.Some(names)

	var remedy string
	switch {
	case change.Budget > 0 && slow == head:
		c.Message += fmt.Sprintf(": its cost went from %d to %d, and the budget is %d", change.Former.Cost, change.Cost, change.Budget)
		remedy = "move its rare path into a function of its own, or simplify it, until its cost is within the budget"
	case change.Budget > 0:
		c.Message += fmt.Sprintf(": its cost went from %d to %d, and the budget is %d", change.Cost, change.Former.Cost, change.Budget)
	case change.Reason != "":
		c.Message += either(slow, ": it has ", ": in base it has ") + inlineObstacle(change.Reason)
		remedy = "remove that, or keep it to a function that only the rare path calls"
	default:
		remedy = "call it directly, from a function that is not huge, and check the build flags; go build -gcflags=-m=2 gives the compiler's reasons"
	}
	c.Remedy = either(slow, remedy, "")
	return c, true
}

// overhauled reports whether most of a function is different on each side. The
// compiler's decisions then differ as a matter of course, and explain nothing.
func (l *ledger) overhauled(function string) bool {
	const few = 3 // lines
	versions := l.edits.decls[function]
	if !versions.onBoth() {
		return false
	}
	mostly := func(side int) bool {
		edited := len(gosource.Align(versions[side], versions[1-side]).Edited())
		return edited > few && 3*edited > versions[side].Last-versions[side].First
	}
	return mostly(base) && mostly(head)
}

func (l lines) mostlyInLoops() bool {
	var balance float64
	for line, cost := range l.cost {
		if l.decl != nil && l.decl.File.Statement(line).InLoop {
			balance += cost
		} else {
			balance -= cost
		}
	}
	return balance > 0
}

func inlineObstacle(reason string) string {
	if directive, ok := strings.CutPrefix(reason, "marked "); ok {
		return "a " + directive + " directive"
	}
	if op, ok := strings.CutPrefix(reason, "unhandled op "); ok {
		return "a " + strings.ToLower(op) + " statement, which the compiler does not inline"
	}
	return fmt.Sprintf("what the compiler calls %q", reason)
}

// weigh gives a decision of the compiler its part of the change in time. It is
// a fact even where that cannot be told from noise, and then ranks by heat.
func (l *ledger) weigh(c *Cause, d profdiff.Diff, heat float64) {
	c.weight = 0.2 * heat
	if d.Beyond(alpha) {
		c.Costs = []Cost{{profdiff.CPU, d.Base, d.Head}}
		c.Share = l.share(d.Change.Value)
		c.weight = max(c.weight, 1.02*c.Share)
	}
}
