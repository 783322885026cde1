package benchmodel

import (
	"go/ast"
	"go/token"
	"go/types"
	"iter"
	"slices"
	"strings"
)

// A Step is one thing that a benchmark does. Steps form a tree, in the order of
// their running, in which a call that could be followed holds the steps of the
// callee.
type Step struct {
	Kind   Kind
	Node   ast.Node
	Parent *Step
	Steps  []*Step

	// Order and End are the times at which it begins and ends. They compare
	// across the whole of one benchmark function.
	Order, End int

	Own     bool  // it is in a test file, or in a function that was handed b
	Harness bool  // it is in a function that has b to hand
	Timer   Timer // just before it; inside a loop, once the loop has gone round

	Name   string      // of a Method; the full name of what a Call calls, as in "(*sync.Pool).Get"
	Bench  *Benchmark  // whose B a Method, ReadN, WriteN, Lend or Escape concerns
	Func   *types.Func // what a Call calls, if that has a name
	Args   []Value     // of a Call, its receiver first; the key of a Store
	Target *Step       // of a Break or Continue
	Cell   *Cell       // what a Write changes
	Value  Value       // what is written or acted on; the condition of an Arm; the first result of a Call
	Loop   *Loop

	Followed  bool // of a Call: its steps are the callee's
	Recursive bool // of a Call: not followed, because it is under way already
	Deferred  bool // of a Call or Method
	Errs      bool // of a Call: it can return an error
}

// A Kind is a kind of step.
type Kind int

// The kinds of step.
const (
	Block    Kind = iota // the body of a function
	Call                 // of anything but a builtin, or a method of B or PB
	Method               // of B or PB
	ReadN                // b.N is read
	WriteN               // b.N is written
	Lend                 // b goes to unseen code as an interface that has no timer
	Escape               // b goes to unseen code, which may do anything with it
	Repeat               // a loop, which has a Loop
	Choice               // if, switch or select; its steps are its arms, of which one runs
	Arm                  // of a Choice
	Break                // break or return: on to the end of Target
	Continue             // on to the next turn of Target
	Abort                // panic, exit, b.Fatal or b.Skip
	Go                   // its steps run in a new goroutine
	Callback             // its steps run if and when unseen code pleases
	Cleanup              // its steps run once the timer has stopped for good
	Parallel             // its steps are the body of RunParallel
	Write                // to a variable or field
	Store                // to an element of Value
	Send                 // on the channel Value
	Receive              // from the channel Value
	Close                // of the channel Value
	Bulk                 // work in proportion to Value.Num, such as make; Name says what
	Sort                 // Value is sorted in place
	Grow                 // the buffer Value is written to
	Drain                // the reader Value is read from
	Touch                // anything else that may change Value
)

// Ancestors yields the steps that hold s, innermost first.
func (s *Step) Ancestors() iter.Seq[*Step] {
	return func(yield func(*Step) bool) {
		for p := s.Parent; p != nil && yield(p); p = p.Parent {
		}
	}
}

// Inside yields the steps that s holds, at any depth, in order.
func (s *Step) Inside() iter.Seq[*Step] {
	return func(yield func(*Step) bool) { s.visit(yield) }
}

func (s *Step) visit(yield func(*Step) bool) bool {
	return every(s.Steps, func(c *Step) bool { return yield(c) && c.visit(yield) })
}

// Find returns the first step inside s that matches, or nil.
func (s *Step) Find(matches func(*Step) bool) *Step {
	for c := range s.Inside() {
		if matches(c) {
			return c
		}
	}
	return nil
}

// All returns the steps inside s that match, in order.
func (s *Step) All(matches func(*Step) bool) (steps []*Step) {
	for c := range s.Inside() {
		if matches(c) {
			steps = append(steps, c)
		}
	}
	return steps
}

// Has reports whether a step inside s matches.
func (s *Step) Has(matches func(*Step) bool) bool { return s.Find(matches) != nil }

// Holds reports whether inner is inside s.
func (s *Step) Holds(inner *Step) bool { return s.Order < inner.Order && inner.Order <= s.End }

// Nearest returns the innermost step that holds s and matches, or nil.
func (s *Step) Nearest(matches func(*Step) bool) *Step {
	p := s.Parent
	for p != nil && !matches(p) {
		p = p.Parent
	}
	return p
}

// Under returns the nearest step of one of these kinds that holds s, or nil.
func (s *Step) Under(kinds ...Kind) *Step {
	return s.Nearest(func(p *Step) bool { return p.Is(kinds...) })
}

// Is reports whether s is of one of these kinds.
func (s *Step) Is(kinds ...Kind) bool { return slices.Contains(kinds, s.Kind) }

// Begins reports whether s calls a function whose own name has one of these prefixes.
func (s *Step) Begins(prefixes ...string) bool {
	return s.Func != nil && slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(s.Func.Name(), p) })
}

// Package returns the import path of what s calls, or "".
func (s *Step) Package() string {
	if s.Func == nil || s.Func.Pkg() == nil {
		return ""
	}
	return s.Func.Pkg().Path()
}

// Calls reports whether s calls one of these methods of B or PB.
func (s *Step) Calls(methods ...string) bool {
	return s.Kind == Method && slices.Contains(methods, s.Name)
}

// Fails reports whether s says that the benchmark has failed or is skipped, or
// hands b to unseen code that may.
func (s *Step) Fails() bool {
	return s.Kind == Abort || s.Kind == Lend || s.Kind == Escape || s.Calls("Error", "Errorf", "Fail")
}

// Guards returns the arms within scope that must be taken for s to run,
// innermost first. An arm that jumps past s guards it too, by not being taken.
// A nil scope is the whole benchmark.
func (s *Step) Guards(scope *Step) []*Step {
	jumpsPast := func(j *Step) bool { return j.Target != nil && j.Target.Holds(s) && !j.ReturnsError() }
	var arms []*Step
	for at := s; at != scope && at.Parent != nil; at = at.Parent {
		if at.Parent.Kind == Arm {
			arms = append(arms, at.Parent)
		}
		if at.Parent.Kind == Choice {
			continue
		}
		for _, earlier := range at.Parent.Steps[:slices.Index(at.Parent.Steps, at)] {
			for _, arm := range earlier.Steps {
				if earlier.Kind == Choice && arm.Has(jumpsPast) {
					arms = append(arms, arm)
				}
			}
		}
	}
	return arms
}

// ReturnsError reports whether s is a return with an error that may not be nil.
func (s *Step) ReturnsError() bool { return s.Kind == Break && s.Name == "error" }

// Times returns how often s runs for each run of scope, were all its guards to
// let it. A nil scope is the whole benchmark.
func (s *Step) Times(scope *Step) Num {
	times := constant(1)
	for p := range s.Ancestors() {
		if p == scope {
			break
		}
		if p.Kind == Repeat {
			times = times.Times(p.Loop.Count)
		}
	}
	return times
}

// Site returns the place in the benchmark function itself that leads to s:
// that of s, or of the call of the helper that holds it.
func (b *Benchmark) Site(s *Step) ast.Node {
	within := func(pos token.Pos) bool { return b.Decl.Pos() <= pos && pos < b.Decl.End() }
	for at := b; at != nil; s, at = at.Run, at.Parent {
		for ; s != nil; s = s.Parent {
			if s.Node != nil && within(s.Node.Pos()) {
				return s.Node
			}
		}
	}
	return b.Decl.Name
}

// emit adds a step to the one that is open.
func (in *interpreter) emit(s *Step) {
	in.clock++
	s.Order, s.End, s.Parent = in.clock, in.clock, in.open
	s.Own, s.Harness = in.frame.own, in.frame.harness
	in.open.Steps = append(in.open.Steps, s)
}

// nest adds a step that holds those which body emits.
func (in *interpreter) nest(s *Step, body func()) {
	in.emit(s)
	in.open = s
	body()
	in.open, s.End = s.Parent, in.clock
}
