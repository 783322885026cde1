//go:build !linux

package proc

import (
	"syscall"
	"time"
)

// AdoptOrphans does nothing: only Linux can.
func AdoptOrphans() {}

// AwaitOrphans returns at once, since none can have been adopted.
func AwaitOrphans() Usage { return Usage{} }

// Shrink does nothing: only Linux counts a parent's memory as its child's.
func Shrink() {}

func dieWithParent(*syscall.SysProcAttr) {}

func hastenStop(int, []int) {}

func doze(d time.Duration) { time.Sleep(d) }
