package why

import (
	"fmt"
	"go/token"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/tare/tare/internal/analysis/compiler"
	"github.com/tare/tare/internal/analysis/profdiff"
	"github.com/tare/tare/internal/analysis/remedy"
	"github.com/tare/tare/internal/gosource"
)

// isVariable reports whether what escapes is a variable or its value, which the
// source gives no sign of allocating.
func isVariable(d compiler.Decision) bool {
	return !slices.ContainsFunc(strings.Split(d.Subject, "."), func(name string) bool { return !token.IsIdentifier(name) })
}

// newEscape returns the value on a line that only the slow side puts on the heap,
// unless the line is a new request for memory. If fresh, the other side allocates nothing there.
func (e *evidence) newEscape(slow int, at place, fresh bool) (found compiler.Decision, ok bool) {
	other := e.counterpart(slow, at)
	if other == nil {
		return found, false
	}
	line, fate := gosource.Align(at.decl, other).Line(at.Line)
	before, _ := other.File.Line(line)
	wasBuffer := fate != gosource.Unmatched && buffer.MatchString(before)

	for _, c := range e.gained(compiler.Escapes, slow) {
		pointer := strings.HasPrefix(c.Subject, "&") || strings.HasPrefix(c.Subject, "new(") || c.Subject == "func literal"
		existed := fate == gosource.Kept || fate == gosource.Rewritten && pointer || wasBuffer && strings.HasPrefix(c.Subject, "make(")
		if c.Origin == at.Position && (isVariable(c.Decision) || existed && !ok) {
			found, ok = c.Decision, true
		}
	}
	// Since Go 1.25 a slice of unknown size is not said to escape, since a very small one does not.
	if _, logged := e.escapeAt(slow, at.Position); !ok && !logged && e.decisions[slow] != nil && fresh && wasBuffer && at.decl.File.Statement(at.Line).MakesSlice {
		return compiler.Decision{Subject: "a slice", Flow: []compiler.Step{{How: "non-constant size"}}}, true
	}
	return found, ok
}

// buffer matches a line that makes a slice or declares an array.
var buffer = regexp.MustCompile(`make\(\[\]|var \w+ \[[^\]]`)

// escapeAt returns a value that escapes on a line, a variable if there is one.
func (b *build) escapeAt(side int, at gosource.Position) (found compiler.Decision, ok bool) {
	if b.decisions[side] == nil {
		return found, false
	}
	for _, d := range b.decisions[side].Decisions {
		if d.Kind == compiler.Escapes && d.Origin == at && (!ok || isVariable(d) && !isVariable(found)) {
			found, ok = d, true
		}
	}
	return found, ok
}

// escapeCauses turns a cause of allocation into one of escape. If an edit to
// another function is what lets the value out, that is a cause as well.
func (l *ledger) escapeCauses(c Cause, slow int, d compiler.Decision) []Cause {
	reason := l.code[slow].escapeReason(d)
	c.Kind, c.Remedy = Escape, either(slow, reason.Remedy, "")
	c.Message = fmt.Sprintf(either(slow, "now puts %s on the heap, %s", "no longer puts %s on the heap, as base does %s"), d.Subject, reason.Finding)
	c.weight *= 1.01

	for _, leak := range l.gained(compiler.Leaks, slow) {
		last := lastStep(leak.Decision)
		function, decl := l.code[slow].find(last.Position)
		if _, edited := l.edits.decls[function]; !edited || function == c.Function || !l.leadsTo(slow, d, leak) {
			continue
		}
		root := l.newCause(Escape, profdiff.Bytes, slow, l.code[slow].placeOf(decl, last.Line))
		reason := l.code[slow].escapeReason(leak.Decision)
		root.Message = fmt.Sprintf(either(slow, "now lets its parameter %s escape, %s, so %s has to allocate", "no longer lets its parameter %s escape, as base does %s, so %s need not allocate"),
			leak.Subject, reason.Finding, profdiff.Short(c.Function))
		root.Remedy, root.weight = either(slow, reason.Remedy, ""), 0.999*c.weight
		c.Remedy = either(slow, "keep "+profdiff.Short(function)+" from holding on to its argument", "")
		return []Cause{c, root}
	}
	return []Cause{c}
}

// leadsTo reports whether a value's way to the heap runs through a function that leaks.
func (l *ledger) leadsTo(slow int, d compiler.Decision, leak compiler.Change) bool {
	const deepest = 4
	leaks := l.gained(compiler.Leaks, slow)
	var follow func(d compiler.Decision, depth int) bool
	follow = func(d compiler.Decision, depth int) bool {
		last := lastStep(d)
		if function, _ := l.code[slow].find(last.Position); function == leak.Function {
			return true // by way of an inlined call
		}
		return depth < deepest && slices.ContainsFunc(leaks, func(next compiler.Change) bool {
			return strings.Contains(last.Expression, lastName(next.Function)+"(") && follow(next.Decision, depth+1)
		})
	}
	return follow(d, 0)
}

func lastStep(d compiler.Decision) compiler.Step {
	if len(d.Flow) == 0 {
		return compiler.Step{}
	}
	return d.Flow[len(d.Flow)-1]
}

// escapeReason words the compiler's account of an escape. The finding starts with "because".
func (c *code) escapeReason(d compiler.Decision) remedy.Advice {
	const longest = 60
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
	because := func(finding, what string) remedy.Advice {
		return remedy.Advice{Pattern: "escape", Finding: "because " + finding, Remedy: what}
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
		return because("a closure that outlives the call captures it, at "+where, "pass it to the closure as an argument, or keep the closure from being stored")
	case last.How == "call parameter" && strings.Contains(last.Expression, "fmt."):
		return because("it is passed to "+where, "arguments of fmt escape even if the call never runs; pass a copy, made on that path alone")
	case last.How == "call parameter":
		return because("it is passed to "+where+", which may keep it",
			"a call through an interface or a func value is assumed to keep its arguments; use a concrete type, or keep the value in a struct that outlives the calls")
	case last.How == "return":
		return because(fmt.Sprintf("it is returned at %s:%d", path.Base(last.File), last.Line), "return a value in place of a pointer or an interface, or let the caller supply the memory")
	}
	return because("it is stored by "+where, "store a copy, made only where it is needed, or reuse a value that is already on the heap")
}
