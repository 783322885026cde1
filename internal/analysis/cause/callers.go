package cause

import (
	"maps"
	"slices"

	"github.com/tare/tare/internal/analysis/profdiff"
	"github.com/tare/tare/internal/gosource"
)

// A chain is a function and some of its callers in turn, with the stacks that pass through them all.
type chain struct {
	functions []string // the callee first
	metric    profdiff.Metric
	sides     profdiff.Sides
	share     float64 // of the cause's cost
}

// callers returns the own functions through which a function came by its cost in the stacks
// that keep picks. On two sides that is the change in the cost, towards the slow side.
func (e *Evidence) callers(m profdiff.Metric, slow int, function string, keep filter) []Caller {
	return e.callersOf(chain{[]string{function}, m, e.Profiles[m].Filter(keep), 1}, slow)
}

func (e *Evidence) callersOf(c chain, slow int) (callers []Caller) {
	const (
		mostCallers = 8    // keeps a helper that is called from everywhere from filling the report
		leastCaller = 0.02 // of the cause's cost; keeps out the callers that nobody would act on
		callerAlpha = 0.1  // keeps a caller whose cost only wavered from being given a part of the change
	)
	whole := excess(c.sides.Sum(nil), slow)
	if whole <= 0 {
		return nil
	}
	groups := profdiff.Group(c.sides, func(side int, s profdiff.Stack) (string, bool) {
		if p := e.Code[side].caller(s, c.functions); p != nil {
			return p.function, true
		}
		return "", false
	})
	parts := make(map[string]float64)
	var sum float64
	for function, series := range groups {
		part := excess(series, slow)
		// The change as a whole is beyond noise, so whoever has most of it needs no test.
		certain := !e.Compared() || part > most*whole || series.Diff(nil).Beyond(callerAlpha)
		if certain && c.share*part >= leastCaller*whole && !few(c.metric, series.Mean(slow), series.Errors()[slow]) {
			parts[function] = part
			sum += part
		}
	}
	// What came through some callers may have been lost through others.
	whole = max(whole, sum)
	for _, function := range ranked(parts)[:min(len(parts), mostCallers)] {
		through := c.through(e, function)
		through.share = c.share * parts[function] / whole
		caller, at := e.newCaller(through, slow)
		caller.Error = shareError(through.share, parts[function], groups[function].Errors())
		caller.Callers = e.further(through, slow, at, len(parts) == 1)
		callers = append(callers, caller)
	}
	return callers
}

// through returns the chain that goes on to one of c's callers.
func (c chain) through(e *Evidence, function string) chain {
	callees := c.functions
	c.functions = append(slices.Clone(callees), function)
	c.sides = c.sides.Filter(func(side int, s profdiff.Stack) bool {
		p := e.Code[side].caller(s, callees)
		return p != nil && p.function == function
	})
	return c
}

// further returns the callers of a chain's last function, which is at a place, if naming that
// alone would say little: it is a thin wrapper, or the only way in from several others.
func (e *Evidence) further(c chain, slow int, at place, only bool) []Caller {
	const (
		longestChain   = 6    // functions; keeps the way up from ending at main
		longestWrapper = 5    // lines after the first; keeps a function that does work of its own from passing for a wrapper
		leastFollowed  = 0.25 // of the cause's cost; keeps the small callers to a line each
	)
	thin := at.decl != nil && at.decl.Last-at.decl.First <= longestWrapper
	if len(c.functions) >= longestChain || c.share < leastFollowed || !thin && !only {
		return nil
	}
	callers := e.callersOf(c, slow)
	// Without its source, any function may be a wrapper.
	if thin || at.decl == nil || len(callers) > 1 {
		return callers
	}
	return nil
}

// newCaller describes the last function of a chain, and returns a place in it too.
func (e *Evidence) newCaller(c chain, slow int) (Caller, place) {
	const leastLine = 0.2 // of the costliest call's; keeps a function's cheap calls out
	var calls [2]lines
	for side, profiles := range c.sides {
		calls[side] = newLines("")
		eachStack(profiles, func(s profdiff.Stack) { calls[side].add(e.Code[side].caller(s, c.functions[:len(c.functions)-1]), s) })
	}
	at, side, costs := calls[slow].place, slow, calls[slow].over(calls[1-slow])
	// Like a cause, a caller is placed in head if head has it.
	if now := e.counterpart(slow, at); slow == Base && now != nil {
		moved, alignment := make(map[int]float64), gosource.Align(at.decl, now)
		for line, cost := range costs {
			line, _ = alignment.Line(line)
			moved[line] += cost
		}
		at, side, costs = e.Code[Head].placeOf(now, now.First), Head, moved
	} else if slow == Base && len(calls[Head].cost) > 0 {
		at, side, costs = calls[Head].place, Head, calls[Head].cost
	}
	caller := Caller{Function: at.function, File: e.Code[side].UserPath(at.File), Line: largest(costs), Share: c.share}
	for _, line := range slices.Sorted(maps.Keys(costs)) {
		if line != caller.Line && costs[line] >= leastLine*costs[caller.Line] {
			caller.OtherLines = append(caller.OtherLines, line)
		}
	}
	return caller, at
}

// caller returns where the user's own code calls the last of some functions, each of which
// calls the one before it, or nil. It passes over libraries, and over recursion into any of them.
func (c *Code) caller(s profdiff.Stack, functions []string) *place {
	var p *place
	for i, function := range functions {
		s.Frames = s.Frames[min(c.entry(s, function)+1, len(s.Frames)):]
		var frame int
		p, frame = c.innermostThat(s, func(p *place) bool { return !slices.Contains(functions[:i+1], p.function) })
		s.Frames = s.Frames[frame:]
	}
	return p
}

// entry returns the index of a function's innermost frame. A closure is part of the function
// around it, so its frame counts only if that function is no longer on the stack.
func (c *Code) entry(s profdiff.Stack, function string) int {
	closure := len(s.Frames)
	for i, frame := range s.Frames {
		if p := c.place(frame); p == nil || p.function != function {
			continue
		}
		if !profdiff.IsClosure(frame.Function) {
			return i
		}
		closure = i
	}
	return closure
}
