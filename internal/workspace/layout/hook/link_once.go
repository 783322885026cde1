//go:build ignore

package ld

// tareAwaitOrder returns when tare asks for a layout. Each takes a new process.
func tareAwaitOrder(*Link) { tareAwaitOne() }
