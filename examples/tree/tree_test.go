package tree

import (
	"runtime"
	"testing"
)

// BenchmarkChurn makes garbage beside a large tree, which each collection must mark.
func BenchmarkChurn(b *testing.B) {
	kept := New(17)
	for b.Loop() {
		New(10)
	}
	runtime.KeepAlive(kept)
}

func TestSize(t *testing.T) {
	if got := New(3).Size(); got != 15 {
		t.Errorf("a tree of depth 3 has %d nodes, want 15", got)
	}
}
