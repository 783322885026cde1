//go:build !linux

package proc

import "time"

// AdoptOrphans does nothing: only Linux can.
func AdoptOrphans() {}

// AwaitOrphans returns at once, since none can have been adopted.
func AwaitOrphans() Usage { return Usage{} }

// DescendantsCPU returns 0, since it is unknown here.
func DescendantsCPU() time.Duration { return 0 }

// Descendants cannot be found here, so a pause freezes the process group and no more.

func freezeDescendants(int, map[int]bool) []int { return nil }

func thawEach([]int) {}
