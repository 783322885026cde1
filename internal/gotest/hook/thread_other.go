//go:build ignore

package testing

import "time"

// Only Linux can watch and pin a thread.

type tareThread struct{}

func tareLockThread(core int, slice time.Duration) *tareThread { return nil }

func (*tareThread) unlock() {}

func (*tareThread) clocks() tareClocks { return tareClocks{} }
