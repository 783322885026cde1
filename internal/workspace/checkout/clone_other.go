//go:build !darwin

package checkout

// clone leaves the work to io.Copy, which on Linux shares blocks where it can.
func clone(src, dst string) bool { return false }
