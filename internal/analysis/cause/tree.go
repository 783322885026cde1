package cause

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/tare/tare/internal/analysis/profdiff"
	"github.com/tare/tare/internal/analysis/remedy"
)

// A node is a function as reached by one chain of calls, before the tree is pruned.
type node struct {
	function       string
	at             *place // nil in a library
	cost, variance float64
	children       map[string]*node
}

func (n *node) child(function string, at *place) *node {
	if n.children == nil {
		n.children = make(map[string]*node)
	}
	if n.children[function] == nil {
		n.children[function] = &node{function: function, at: at}
	}
	return n.children[function]
}

// tree returns one revision's cost from the top: the few calls that say most about where it goes.
func (e *Evidence) tree(m profdiff.Metric, sides profdiff.Sides) []Branch {
	root := new(node)
	declared := make(map[string]string)
	eachStack(sides[Head], func(s profdiff.Stack) {
		root.cost += s.Value
		n := root
		for _, step := range e.path(m, s, declared) {
			n = n.child(step.function, step.at)
			n.cost += s.Value
			n.variance += s.Variance
		}
	})
	return e.branches(root, root.choose(m))
}

// path returns the functions of a stack, from the user's outermost inwards. Each comes once, so
// recursion and closures are in the first call. Declared caches the names of libraries' functions.
func (e *Evidence) path(m profdiff.Metric, s profdiff.Stack, declared map[string]string) (path []node) {
	if m == profdiff.CPU && remedy.Collects(s) {
		return []node{{function: collector}}
	}
	_, innermost := e.Code[Head].innermost(s)
	for i, frame := range slices.Backward(s.Frames) {
		step := node{at: e.Code[Head].place(frame)}
		switch {
		case step.at != nil:
			step.function = step.at.function
		case len(path) == 0 || i > innermost:
			continue // a library that only leads to the user's code, as package testing does
		default:
			if declared[frame.Function] == "" {
				declared[frame.Function] = profdiff.Declared(frame.Function)
			}
			step.function = declared[frame.Function]
		}
		if !slices.ContainsFunc(path, func(old node) bool { return old.function == step.function }) {
			path = append(path, step)
		}
		// How the runtime does what it is asked is no concern of the user's.
		if profdiff.Package(step.function) == "runtime" {
			break
		}
	}
	if len(path) == 0 {
		return []node{{function: elsewhere}}
	}
	return path
}

// callees returns what n calls, costliest first. Within a library, a function that has nearly
// all of its caller's cost says nothing new, and its own callees stand in its place.
func (n *node) callees() []*node {
	const nearlyAll = 0.9 // of a caller's cost
	callees := slices.SortedFunc(maps.Values(n.children), func(a, b *node) int {
		return cmp.Or(cmp.Compare(b.cost, a.cost), cmp.Compare(a.function, b.function))
	})
	inLibrary := n.function != "" && n.at == nil
	if inLibrary && len(callees) > 0 && callees[0].cost >= nearlyAll*n.cost && len(callees[0].children) > 0 {
		return callees[0].callees()
	}
	return callees
}

// choose picks the nodes beneath a root that are worth a line each.
func (n *node) choose(m profdiff.Metric) map[*node]bool {
	const (
		mostBranches  = 20   // keeps the tree to part of a screen
		leastBranch   = 0.04 // of the total; keeps the small calls out
		deeperWeight  = 0.8  // keeps the depths of the costliest call from crowding out the top of the next
		libraryWeight = 0.4  // keeps the insides of a library from crowding out the user's code
	)
	chosen, offered := make(map[*node]bool), make(map[*node]float64) // the latter with their weights
	var queue []*node
	offer := func(caller *node, weight float64) {
		for _, c := range caller.callees() {
			if c.cost >= leastBranch*n.cost && !few(m, c.cost, math.Sqrt(c.variance)) {
				offered[c], queue = weight, append(queue, c)
			}
		}
	}
	offer(n, 1)
	for len(queue) > 0 && len(chosen) < mostBranches {
		best := slices.MaxFunc(queue, func(a, b *node) int { return cmp.Compare(offered[a]*a.cost, offered[b]*b.cost) })
		queue = slices.DeleteFunc(queue, func(other *node) bool { return other == best })
		chosen[best] = true
		if best.at == nil {
			offer(best, libraryWeight*offered[best])
		} else {
			offer(best, deeperWeight*offered[best])
		}
	}
	return chosen
}

func (e *Evidence) branches(n *node, chosen map[*node]bool) (branches []Branch) {
	for _, c := range n.callees() {
		if !chosen[c] {
			continue
		}
		b := Branch{Function: c.function, Cost: c.cost, Error: math.Sqrt(c.variance), Calls: e.branches(c, chosen)}
		if c.at != nil {
			b.File, b.Line = e.Code[Head].UserPath(c.at.File), c.at.start().Line
		}
		branches = append(branches, b)
	}
	return branches
}
