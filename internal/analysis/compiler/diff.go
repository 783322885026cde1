package compiler

import (
	"cmp"
	"go/token"
	"slices"
	"sync"

	"github.com/tare/tare/internal/gosource"
)

// A Side is the decisions of one build, and the source that they are about.
type Side struct {
	Log Log

	// Find returns the declaration that holds a line, or nil, and a name for
	// it that is the same on both sides.
	Find func(gosource.Position) (string, *gosource.Decl)
}

// A Change is a decision that one side has and the other does not.
type Change struct {
	Decision
	Function string        // where the code was written
	Host     string        // where it was compiled, which differs if it was inlined
	Fate     gosource.Fate // of the line of Origin
	Former   Decision      // for NotInlinable, the other side's decision
}

// Gained returns the costs that s has and other does not: values that escape,
// parameters that leak, bounds checks, and functions that cannot be inlined.
// Swapping the sides gives the costs that s is rid of.
//
// Decisions are matched by function and by corresponding line, so code that
// only moved gains nothing. Nor does a function that the other side lacks.
func (s Side) Gained(other Side) []Change {
	theirs := other.byFunction()
	type site struct {
		Kind
		host, function string
		line           int
	}
	left := make(map[site][]string) // the subjects of the other side's decisions
	for function, f := range theirs {
		for _, c := range f.decisions {
			at := site{c.Kind, c.Host, function, c.Origin.Line}
			left[at] = append(left[at], c.Subject)
		}
	}

	var unmatched, changes []Change
	for function, f := range s.byFunction() {
		old := theirs[function]
		if old == nil {
			continue
		}
		alignment := sync.OnceValue(func() *gosource.Alignment { return gosource.Align(f.decl, old.decl) })
		for _, c := range f.decisions {
			if c.Kind == NotInlinable && c.Line == f.decl.First {
				c.Former = old.inlining()
				if c.Former.Kind == Inlinable && f.inlining().Kind == NotInlinable && !slices.ContainsFunc(changes, c.sameFunction) {
					changes = append(changes, c)
				}
			}
			if c.Kind == Inlinable || c.Kind == NotInlinable {
				continue
			}
			var line int
			line, c.Fate = alignment().Line(c.Origin.Line)
			at := site{c.Kind, c.Host, function, line}
			// The same line may now word the same thing differently.
			if subjects := left[at]; len(subjects) > 0 && c.Fate != gosource.Unmatched {
				i := max(slices.Index(subjects, c.Subject), 0)
				left[at] = slices.Delete(subjects, i, i+1)
			} else {
				unmatched = append(unmatched, c)
			}
		}
	}

	// What is left on both sides of one function was moved or rewritten.
	spare := make(map[site][]string)
	for at, subjects := range left {
		at.line = 0
		spare[at] = append(spare[at], subjects...)
	}
	for _, c := range unmatched {
		at := site{c.Kind, c.Host, c.Function, 0}
		if i := slices.Index(spare[at], c.Subject); i >= 0 && c.Fate != gosource.Kept {
			spare[at] = slices.Delete(spare[at], i, i+1)
		} else if c.Host == c.Function || theirs[c.Function].inlining().Kind == Inlinable {
			// A function that is newly inlined brings its costs along, and they are not new.
			changes = append(changes, c)
		}
	}
	slices.SortStableFunc(changes, func(a, b Change) int {
		return cmp.Or(cmp.Compare(a.Function, b.Function), cmp.Compare(a.Origin.Line, b.Origin.Line), cmp.Compare(a.Host, b.Host))
	})
	return changes
}

func (c Change) sameFunction(other Change) bool { return c.Function == other.Function }

type function struct {
	decl      *gosource.Decl
	decisions []Change
}

// byFunction sorts the decisions by the function in which the code was written.
// Code that was inlined from elsewhere counts as written at the call.
func (s Side) byFunction() map[string]*function {
	functions := make(map[string]*function)
	for _, d := range s.Log {
		host, hostDecl := s.Find(d.Position)
		name, decl := s.Find(d.Origin)
		if decl == nil {
			name, decl, d.Origin = host, hostDecl, d.Position
		}
		if decl == nil || hostDecl == nil {
			continue
		}
		if functions[name] == nil {
			functions[name] = &function{decl: decl}
		}
		functions[name].decisions = append(functions[name].decisions, Change{Decision: d, Function: name, Host: host})
	}
	return functions
}

// inlining returns the decision on the function itself, not on a closure in it.
// A generic function has several, and its wrappers can always be inlined.
func (f *function) inlining() (d Decision) {
	for _, c := range f.decisions {
		own := (c.Kind == Inlinable || c.Kind == NotInlinable) && c.Origin == c.Position && c.Line == f.decl.First && f.decl.Kind == token.FUNC
		if own && (d.Kind == 0 || c.Column == d.Column && c.Kind == NotInlinable) {
			d = c.Decision
		}
	}
	return d
}
