//go:build !linux

package program

func shrink() {}
