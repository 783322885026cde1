//go:build ignore

package testing

import "syscall"

// tareKeepPrivate keeps a descriptor from the programs that this one starts.
func tareKeepPrivate(fd uintptr) { syscall.CloseOnExec(int(fd)) }
