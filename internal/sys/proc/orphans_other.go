//go:build !linux

package proc

import "time"

// AdoptOrphans does nothing: only Linux can.
func AdoptOrphans() {}

// AwaitOrphans returns at once, since none can have been adopted.
func AwaitOrphans() Usage { return Usage{} }

// DescendantsCPU returns 0, since it is unknown here.
func DescendantsCPU() time.Duration { return 0 }
