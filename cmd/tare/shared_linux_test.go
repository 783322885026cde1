package main

import (
	"bytes"
	"testing"
)

// Any trouble with the hook, pinning or the thread's clock makes tare take turns, and every
// other test would still pass. So may a host that steals time, which is why there are tries.
func TestOneBusyThreadSharesACore(t *testing.T) {
	f := newFixture(t)
	f.write("m_test.go", `package m

import "testing"

var sink uint64

func BenchmarkSpin(b *testing.B) {
	for b.Loop() {
		for range 1000 {
			sink = sink*sink + Cost
		}
	}
}
`)
	const tries = 10
	var out []byte
	for range tries {
		out, _ = f.command("tare", "ab", "-format=json", "-count=2", "-time=500ms", "-benchtime=30ms", "-vet=off", "-layouts=false", ".").Output()
		if bytes.Contains(out, []byte(`"method": "shared"`)) {
			return
		}
	}
	t.Errorf("it never did:\n%s", out)
}
