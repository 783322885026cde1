//go:build !linux

package program

func shrink() {}

func ownPeak() uint64 { return 0 }
