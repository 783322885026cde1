//go:build ignore

package testing

import (
	"os"
	"time"
)

// Only Linux can watch and pin a thread.

type tareThread struct{}

func tareLockThread(tareRequest) *tareThread { return nil }

func (*tareThread) unlock() {}

func (*tareThread) running() time.Duration { return 0 }

func (*tareThread) queued() time.Duration { return 0 }

func (*tareThread) resident() int { return 0 }

func (*tareThread) wrote() bool { return false }

func tareWritten() (toDisk bool, size int) { return false, 0 }

func tareKeepAccessTime(*os.File) {}
