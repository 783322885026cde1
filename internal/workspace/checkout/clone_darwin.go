package checkout

import "golang.org/x/sys/unix"

// clone makes dst share the blocks of src, and reports whether it could.
func clone(src, dst string) bool { return unix.Clonefile(src, dst, 0) == nil }
