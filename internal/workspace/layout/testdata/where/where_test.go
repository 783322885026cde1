package where

import (
	"fmt"
	"runtime"
	"testing"
)

var kept []byte

func BenchmarkWhere(b *testing.B) {
	pc, _, _, _ := runtime.Caller(0)
	fmt.Printf("\nat %x\nat %p\n", pc, &kept)
}
