// Package tree gives the garbage collector work: many small objects full of pointers.
package tree

// A Node is a binary tree.
type Node struct{ Left, Right *Node }

// New returns a complete tree with depth levels below its root.
func New(depth int) *Node {
	if depth == 0 {
		return new(Node)
	}
	return &Node{New(depth - 1), New(depth - 1)}
}

// Size returns the number of nodes.
func (n *Node) Size() int {
	if n == nil {
		return 0
	}
	return 1 + n.Left.Size() + n.Right.Size()
}
