package profdiff

import (
	"maps"
	"slices"
	"strings"
)

// A Node is a box of a flame graph: a function, as reached by one chain of calls.
type Node struct {
	Function string     `json:"function,omitempty"` // empty at the root
	Base     float64    `json:"base,omitempty"`
	Head     float64    `json:"head,omitempty"`
	Errors   [2]float64 `json:"errors,omitzero"`    // of those two, from sampling
	Changed  bool       `json:"changed,omitempty"`  // by more than noise
	Children []*Node    `json:"children,omitempty"` // by name
}

// Flame returns the tree of calls, without the nodes too narrow to see.
func Flame(sides Sides) *Node {
	const narrowest, deepest, alpha = 0.002, 200, 0.01
	type branch struct {
		cost     *Series
		children map[string]*branch
	}
	sprout := func() *branch { return &branch{sides.series(), make(map[string]*branch)} }
	root := sprout()
	for side, profiles := range sides {
		for round, p := range profiles {
			for _, stack := range p.Stacks {
				at := root
				at.cost.add(side, round, stack)
				for _, frame := range slices.Backward(stack.Frames[max(len(stack.Frames)-deepest, 0):]) {
					if strings.HasPrefix(frame.Function, "testing.(*B).tare") {
						continue // the hook
					}
					name := typeArguments.ReplaceAllString(frame.Function, "[...]")
					if at.children[name] == nil {
						at.children[name] = sprout()
					}
					at = at.children[name]
					at.cost.add(side, round, stack)
				}
			}
		}
	}

	var grow func(name string, b *branch) *Node
	grow = func(name string, b *branch) *Node {
		n := &Node{Function: name, Base: b.cost.Mean(0), Head: b.cost.Mean(1), Errors: b.cost.Errors()}
		n.Changed = len(sides[0]) > 0 && b.cost.Diff(nil).Beyond(alpha)
		for _, name := range slices.Sorted(maps.Keys(b.children)) {
			child := b.children[name]
			if child.cost.Mean(0) > narrowest*root.cost.Mean(0) || child.cost.Mean(1) > narrowest*root.cost.Mean(1) {
				n.Children = append(n.Children, grow(name, child))
			}
		}
		return n
	}
	return grow("", root)
}
