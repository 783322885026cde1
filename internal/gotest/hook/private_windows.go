//go:build ignore

package testing

import "syscall"

// tareKeepPrivate keeps a handle from the programs that this one starts.
func tareKeepPrivate(handle uintptr) { syscall.CloseOnExec(syscall.Handle(handle)) }
