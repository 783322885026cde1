package cause

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/tare/tare/internal/analysis/compiler"
	"github.com/tare/tare/internal/analysis/profdiff"
	"github.com/tare/tare/internal/analysis/remedy"
	"github.com/tare/tare/internal/gosource"
	"github.com/tare/tare/internal/text/phrase"
	"github.com/tare/tare/internal/workspace/samecode"
)

// decisionWeight keeps a cost from ranking above the decision of the compiler that explains it.
const decisionWeight = 1.02

// gained returns the decisions of a kind that cost one side and not the other.
func (b *Build) gained(kind compiler.Kind, slow int) []compiler.Change {
	side := func(i int) compiler.Side { return compiler.Side{Log: b.Decisions[i], Find: b.Code[i].find} }
	return slices.DeleteFunc(side(slow).Gained(side(1-slow)), func(c compiler.Change) bool { return c.Kind != kind })
}

// weigh gives a decision of the compiler its part of the change in time. Where that cannot
// be told from noise the decision is still a fact, and ranks by the part of the time that it touches.
func (a *attribution) weigh(c *Cause, d profdiff.Diff, touched float64) {
	const unmeasuredWeight = 0.2 // keeps such a decision from ranking above a measured change
	c.Weight = unmeasuredWeight * touched
	if d.Beyond(alpha) {
		c.Costs, c.Share = []Cost{changeOf(profdiff.CPU, d)}, a.share(d.Change.Value)
		c.Weight = max(c.Weight, decisionWeight*c.Share)
	}
}

// A call is one own function calling another.
type call struct{ caller, callee string }

// A callTime is the CPU time under a call on one side, where it was inlined and where it was not.
type callTime struct {
	inlined, called float64
	symbol          string // that holds the caller
}

func (e *Evidence) calls(side int) map[call]*callTime {
	calls := make(map[call]*callTime)
	e.each(profdiff.CPU, side, func(s profdiff.Stack) {
		for i := 0; i+1 < len(s.Frames); i++ {
			callee, caller := e.Code[side].place(s.Frames[i]), e.Code[side].place(s.Frames[i+1])
			if callee == nil || caller == nil || callee.function == caller.function || profdiff.IsClosure(s.Frames[i].Function) {
				continue
			}
			c := call{caller.function, callee.function}
			if calls[c] == nil {
				calls[c] = &callTime{symbol: s.Frames[i+1].Symbol}
			}
			if s.Frames[i].Inlined {
				calls[c].inlined += s.Value
			} else {
				calls[c].called += s.Value
			}
		}
	})
	return calls
}

// inlineCauses names the hot functions that only one side inlines. The compiler says so
// where the callee is the reason. Where the caller is, only the profiles' frames show it.
func (a *attribution) inlineCauses() (causes []Cause) {
	calls := [2]map[call]*callTime{a.calls(Base), a.calls(Head)}
	for slow := range calls {
		decided := make(map[string]compiler.Change)
		for _, c := range a.gained(compiler.NotInlinable, slow) {
			decided[c.Function] = c
		}
		callers := make(map[string][]string)
		for c, now := range calls[slow] {
			other := calls[1-slow][c]
			_, lost := decided[c.callee]
			if lost {
				lost = other == nil || other.inlined > 0
			} else if other != nil && other.called == 0 && now.inlined == 0 {
				lost = other.inlined >= leastShare*a.cpuTime && a.compareCode(other.symbol) == samecode.Differs
			}
			if lost && now.called > 0 {
				callers[c.callee] = append(callers[c.callee], c.caller)
			}
		}
		for _, callee := range slices.Sorted(maps.Keys(callers)) {
			slices.Sort(callers[callee])
			if c, ok := a.inlineCause(slow, callee, callers[callee], decided[callee]); ok {
				causes = append(causes, c)
			}
		}
	}
	return causes
}

func (a *attribution) inlineCause(slow int, callee string, callers []string, change compiler.Change) (Cause, bool) {
	const (
		leastHot   = leastShare / 2 // of the time, and lower since the caller pays too; keeps cold functions out
		loopWeight = 0.1            // keeps the cost of a call from being blamed for that of a loop within it
	)
	// A call costs the caller too, which has to save its registers.
	d := a.Profiles[profdiff.CPU].Sum(func(side int, s profdiff.Stack) bool {
		p, _ := a.Code[side].innermost(s)
		return p != nil && !remedy.Collects(s) &&
			(p.function == callee || slices.Contains(callers, p.function) && !a.edited[p.function])
	}).Diff(a.control)
	own := a.lines(profdiff.CPU, slow, callee, a.in(callee))
	var hot, inLoops float64
	for line, cost := range own.cost {
		hot += cost / a.cpuTime
		if own.decl != nil && own.decl.File.Statement(line).InLoop {
			inLoops += cost / a.cpuTime
		}
	}
	if hot < leastHot || a.edits.decls[callee].mostlyRewritten() || d.Beyond(alpha) && slower(d) != slow {
		return Cause{}, false
	}
	c := a.newCause(Inline, profdiff.CPU, slow, own.start())
	c.Weight, c.Callers = loopWeight*hot, a.callers(profdiff.CPU, slow, callee, a.in(callee))
	if inLoops <= most*hot {
		a.weigh(&c, d, hot)
		c.covers = append([]string{callee}, callers...)
	}
	reason, remedy := inlineReason(slow, change)
	c.Message = either(slow, "is no longer inlined into ", "is now inlined into ") + shortNames(callers) + reason
	c.Remedy = ifWorse(slow, remedy)
	return c, true
}

// inlineReason continues a message with why the slow side does not inline a function.
func inlineReason(slow int, change compiler.Change) (reason, remedy string) {
	if change.Budget > 0 {
		var costs [2]int
		costs[slow], costs[1-slow] = change.Cost, change.Former.Cost
		return fmt.Sprintf(": its cost went from %d to %d, and the budget is %d", costs[Base], costs[Head], change.Budget),
			"move its rare path into a function of its own, or simplify it, until its cost is within the budget"
	}
	if change.Reason == "" {
		return "", "call it directly, from a function that is not huge, and check the build flags; " +
			"go build -gcflags=-m=2 gives the compiler's reasons"
	}
	obstacle := fmt.Sprintf("what the compiler calls %q", change.Reason)
	if directive, ok := strings.CutPrefix(change.Reason, "marked "); ok {
		obstacle = "a " + directive + " directive"
	} else if op, ok := strings.CutPrefix(change.Reason, "unhandled op "); ok {
		obstacle = "a " + strings.ToLower(op) + " statement, which the compiler does not inline"
	}
	return either(slow, ": it has ", ": in base it has ") + obstacle,
		"remove that, or keep it to a function that only the rare path calls"
}

// boundsCauses names the hot lines where only one side checks bounds.
func (a *attribution) boundsCauses() (causes []Cause) {
	for slow := range a.Code {
		checks := make(map[string][]compiler.Change) // by function
		hosts := make(map[gosource.Position]string)
		for _, c := range a.gained(compiler.Bounds, slow) {
			// An inlined function is compiled many times, and one copy is enough to count.
			if host, seen := hosts[c.Origin]; (!seen || host == c.Host) && a.ranIn(slow, c) {
				checks[c.Function], hosts[c.Origin] = append(checks[c.Function], c), c.Host
			}
		}
		for _, function := range slices.Sorted(maps.Keys(checks)) {
			if c, ok := a.boundsCause(slow, function, checks[function]); ok {
				causes = append(causes, c)
			}
		}
	}
	return causes
}

func (a *attribution) boundsCause(slow int, function string, checks []compiler.Change) (Cause, bool) {
	const (
		neighbourPart   = 0.25           // of the time of the lines beside a check; guards against samples that land there
		leastHot        = leastShare / 3 // of the time; keeps the checks on cold lines out
		rewrittenWeight = 0.75           // keeps a check from taking all the blame for a line that was rewritten
		partialWeight   = 0.5            // does the same for a function that grew mostly for another reason
	)
	own := a.lines(profdiff.CPU, slow, function, a.in(function))
	hot, fates := make(map[int]float64), make(map[int]gosource.Fate) // by line
	var count int
	var touched float64
	for _, check := range checks {
		line := check.Origin.Line
		near := own.cost[line] + neighbourPart*(own.cost[line-1]+own.cost[line+1])
		variance := own.variance[line] + neighbourPart*neighbourPart*(own.variance[line-1]+own.variance[line+1])
		if near < leastHot*a.cpuTime || few(profdiff.CPU, near, math.Sqrt(variance)) {
			continue
		}
		if hot[line] == 0 {
			touched += own.cost[line] / a.cpuTime
		}
		hot[line], fates[line] = near, check.Fate
		count++
	}
	at := own.at(largest(hot))
	d := a.Profiles[profdiff.CPU].Sum(a.in(function)).Diff(a.control)
	// On a line that is new, the check is the least of what was added.
	if count == 0 || own.decl == nil || fates[at.Line] == gosource.Unmatched ||
		a.edits.decls[function].mostlyRewritten() || d.Beyond(alpha) && slower(d) != slow {
		return Cause{}, false
	}
	c := a.newCause(Bounds, profdiff.CPU, slow, at)
	c.Callers = a.callers(profdiff.CPU, slow, function, a.in(function))
	a.weigh(&c, d, max(touched, leastShare))
	if fates[at.Line] == gosource.Rewritten {
		c.Weight *= rewrittenWeight
	}
	if !a.checksMayExplain(slow, function) {
		c.Weight, c.Share, c.Costs = partialWeight*c.Weight, 0, nil
	}
	c.Message = either(slow, "has gained ", "has lost ") + phrase.Count(count, "bounds check") + " on hot lines"
	c.Remedy = ifWorse(slow, "let the compiler see that the index is in range: range over the slice, "+
		"reslice it to the length you need, or check the largest index once with _ = s[n-1]")
	return c, true
}

// ranIn reports whether the copy of the code that a decision is about was sampled.
func (a *attribution) ranIn(side int, c compiler.Change) bool {
	f, host := a.sampled[c.Function], a.sampled[c.Host]
	if f == nil || host == nil || !f.on[side] || !host.on[side] {
		return false
	}
	for symbol := range f.symbols {
		if profdiff.Declared(symbol) == c.Host || strings.HasSuffix(profdiff.Declared(symbol), "."+lastName(c.Host)) {
			return true
		}
	}
	return false
}

// checksMayExplain reports whether a function's growth could be its bounds checks:
// it is not mostly on new lines, nor in what the function calls.
func (e *Evidence) checksMayExplain(slow int, function string) bool {
	own, grown := e.growth(profdiff.CPU, slow, function, e.in(function))
	line := largest(grown)
	if versions := e.edits.decls[function]; versions.onBoth() {
		if _, fate := versions.align(slow).Line(line); fate == gosource.Unmatched {
			return false
		}
	}
	return mainCallee(e.site(slow, own.at(line)).Time) == ""
}
