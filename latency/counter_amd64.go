//go:build gc && !purego

package latency

// counterSource is Linux's name for the counter.
const counterSource = "tsc"

func readCounter() int64
func readCounterUnordered() int64
func cpuid(leaf uint32) (eax, edx uint32)

// counterIsInvariant reports whether the counter keeps one rate, whatever the
// frequency and power state of the core.
func counterIsInvariant() bool {
	const highestLeaf, powerLeaf, invariantBit = 0x8000_0000, 0x8000_0007, 1 << 8
	if highest, _ := cpuid(highestLeaf); highest < powerLeaf {
		return false
	}
	_, features := cpuid(powerLeaf)
	return features&invariantBit != 0
}
