package workspace

// A Variant is a side made from the head.
type Variant struct{}
