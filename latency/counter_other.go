//go:build !gc || purego || !(amd64 || arm64)

package latency

const counterSource = ""

func readCounter() int64          { return 0 }
func readCounterUnordered() int64 { return 0 }
func counterIsInvariant() bool    { return false }
