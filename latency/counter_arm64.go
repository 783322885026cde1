//go:build gc && !purego

package latency

import "runtime"

// counterSource is Linux's name for the counter.
const counterSource = "arch_sys_counter"

func readCounter() int64
func readCounterUnordered() int64

// counterIsInvariant is true by the architecture, on the systems that are known
// to let a program read the counter.
func counterIsInvariant() bool {
	return runtime.GOOS == "linux" || runtime.GOOS == "darwin" || runtime.GOOS == "windows"
}
