// Package asm lists the instructions of hot functions.
package asm

// A Function is the hot instructions of one function.
type Function struct{}
