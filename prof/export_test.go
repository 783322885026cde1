package prof

import (
	"runtime"
	"strings"
	"time"
)

// AwaitWithdrawal returns once the first signal of the process has been answered.
func AwaitWithdrawal() {
	stacks := make([]byte, 1<<20)
	for !stopped.Load() || strings.Contains(string(stacks[:runtime.Stack(stacks, true)]), "(*Profile).answer") {
		time.Sleep(time.Millisecond)
	}
}
