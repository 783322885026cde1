//go:build extra

package where

//go:noinline
func extra() int { return len(kept) }

var _ = extra()
