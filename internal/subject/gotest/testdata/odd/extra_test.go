//go:build extra

package odd

//go:noinline
func extra() int { return len(kept) }

var _ = extra()
