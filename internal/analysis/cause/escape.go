package cause

import (
	"fmt"
	"go/token"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/tare/tare/internal/analysis/compiler"
	"github.com/tare/tare/internal/analysis/profdiff"
	"github.com/tare/tare/internal/gosource"
	"github.com/tare/tare/internal/result"
)

// isVariable reports whether what escapes is a variable or its value, which the
// source gives no sign of allocating.
func isVariable(d compiler.Decision) bool {
	return !slices.ContainsFunc(strings.Split(d.Subject, "."), func(name string) bool { return !token.IsIdentifier(name) })
}

// newEscape returns the value on a line that only the slow side puts on the heap,
// unless the line is a new request for memory. If fresh, the other side allocates nothing there.
func (e *Evidence) newEscape(slow int, at place, fresh bool) (found compiler.Decision, ok bool) {
	other := e.counterpart(slow, at)
	if other == nil {
		return found, false
	}
	line, fate := gosource.Align(at.decl, other).Line(at.Line)
	wasBuffer := fate != gosource.Unmatched && buffer.MatchString(other.File.Line(line))

	for _, c := range e.gained(compiler.Escapes, slow) {
		pointer := strings.HasPrefix(c.Subject, "&") || strings.HasPrefix(c.Subject, "new(") || c.Subject == "func literal"
		sameBuffer := wasBuffer && strings.HasPrefix(c.Subject, "make(")
		existed := fate == gosource.Kept || fate == gosource.Rewritten && pointer || sameBuffer
		if c.Origin == at.Position && (isVariable(c.Decision) || existed && !ok) {
			found, ok = c.Decision, true
		}
	}
	// Since Go 1.25 a slice of unknown size is not said to escape, since a very small one does not.
	_, logged := e.escapeAt(slow, at.Position)
	unlogged := !ok && !logged && e.Decisions[slow] != nil
	if unlogged && fresh && wasBuffer && at.decl.File.Statement(at.Line).MakesSlice {
		return compiler.Decision{Subject: "a slice", Flow: []compiler.Step{{How: "non-constant size"}}}, true
	}
	return found, ok
}

// buffer matches a line that makes a slice or declares an array.
var buffer = regexp.MustCompile(`make\(\[\]|var \w+ \[[^\]]`)

// escapeAt returns a value that escapes on a line, a variable if there is one.
func (b *Build) escapeAt(side int, at gosource.Position) (found compiler.Decision, ok bool) {
	for _, d := range b.Decisions[side] {
		if d.Kind == compiler.Escapes && d.Origin == at && (!ok || isVariable(d) && !isVariable(found)) {
			found, ok = d, true
		}
	}
	return found, ok
}

// escapeCauses turns a cause of allocation into one of escape. If an edit to
// another function is what lets the value out, that is a cause as well.
func (a *attribution) escapeCauses(c Cause, slow int, d compiler.Decision) []Cause {
	const (
		escapeWeight = 1.01  // keeps a plain allocation of the same size from ranking above an explained one
		leakWeight   = 0.999 // of the escape's; keeps other causes from coming between the two
	)
	code := a.Code[slow]
	reason := code.escapeReason(d)
	format := either(slow, "now puts %s on the heap, %s", "no longer puts %s on the heap, as base does %s")
	c.Kind, c.Weight = Escape, escapeWeight*c.Weight
	c.Message, c.Remedy = fmt.Sprintf(format, d.Subject, reason.Message), ifWorse(slow, reason.Remedy)

	for _, leak := range a.gained(compiler.Leaks, slow) {
		last := lastStep(leak.Decision)
		function, decl := code.find(last.Position)
		if !a.edits.has(function) || function == c.Function || !a.leadsTo(slow, d, leak.Function, 0) {
			continue
		}
		root := a.newCause(Escape, profdiff.Bytes, slow, code.placeOf(decl, last.Line))
		reason := code.escapeReason(leak.Decision)
		format := either(slow, "now lets its parameter %s escape, %s, so %s has to allocate",
			"no longer lets its parameter %s escape, as base does %s, so %s need not allocate")
		root.Message = fmt.Sprintf(format, leak.Subject, reason.Message, profdiff.Short(c.Function))
		root.Remedy, root.Weight = ifWorse(slow, reason.Remedy), leakWeight*c.Weight
		c.Remedy = ifWorse(slow, "keep "+profdiff.Short(function)+" from holding on to its argument")
		return []Cause{c, root}
	}
	return []Cause{c}
}

// leadsTo reports whether a value's way to the heap runs through a function that
// leaks. Depth is the number of calls that have been followed so far.
func (b *Build) leadsTo(slow int, d compiler.Decision, leaking string, depth int) bool {
	const deepest = 4 // guards against recursion, since calls are matched by name alone
	last := lastStep(d)
	if function, _ := b.Code[slow].find(last.Position); function == leaking {
		return true // by way of an inlined call
	}
	return depth < deepest && slices.ContainsFunc(b.gained(compiler.Leaks, slow), func(next compiler.Change) bool {
		return strings.Contains(last.Expression, lastName(next.Function)+"(") && b.leadsTo(slow, next.Decision, leaking, depth+1)
	})
}

func lastStep(d compiler.Decision) compiler.Step {
	if len(d.Flow) == 0 {
		return compiler.Step{}
	}
	return d.Flow[len(d.Flow)-1]
}

// escapeReason words the compiler's account of an escape. The message starts with "because".
func (c *Code) escapeReason(d compiler.Decision) result.Diagnostic {
	const longest = 60 // characters; keeps a large expression, such as a closure, from filling the message
	last := lastStep(d)
	text := []rune(last.Expression)
	if len(text) > longest {
		text = append(text[:longest], []rune("...")...)
	}
	where := fmt.Sprintf("%s (%s:%d)", string(text), path.Base(last.File), last.Line)
	// The insides of a library function that was inlined mean nothing to a reader.
	if _, own := c.packages[last.File]; !own && last.Host != last.Position {
		where = fmt.Sprintf("the call at %s:%d", path.Base(last.Host.File), last.Host.Line)
	}
	because := func(reason, remedy string) result.Diagnostic {
		return result.Diagnostic{Code: "escape", Message: "because " + reason, Remedy: remedy}
	}
	through := func(how string) bool {
		return slices.ContainsFunc(d.Flow, func(s compiler.Step) bool { return s.How == how })
	}
	switch {
	case last.How == "":
		return because("it may outlive the call", "go build -gcflags=-m=2 gives the compiler's reasons")
	case strings.HasPrefix(last.How, "too large") || strings.HasPrefix(last.How, "too aligned"):
		return because("it is too large for the stack", "make it smaller, or keep one and reuse it")
	case last.How == "non-constant size":
		return because("its size is not a constant", "slice an array of a fixed size when that is enough, or reuse a buffer")
	case through("captured by a closure"):
		return because("a closure that outlives the call captures it, at "+where,
			"pass it to the closure as an argument, or keep the closure from being stored")
	case last.How == "call parameter" && strings.Contains(last.Expression, "fmt."):
		return because("it is passed to "+where,
			"arguments of fmt escape even if the call never runs; pass a copy, made on that path alone")
	case last.How == "call parameter":
		return because("it is passed to "+where+", which may keep it",
			"a call through an interface or a func value is assumed to keep its arguments; "+
				"use a concrete type, or keep the value in a struct that outlives the calls")
	case last.How == "return":
		return because(fmt.Sprintf("it is returned at %s:%d", path.Base(last.File), last.Line),
			"return a value in place of a pointer or an interface, or let the caller supply the memory")
	}
	return because("it is stored by "+where,
		"store a copy, made only where it is needed, or reuse a value that is already on the heap")
}
