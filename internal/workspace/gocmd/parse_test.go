package gocmd

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// seeded checks a property on the same inputs every time.
func seeded(t *testing.T, property func(*rapid.T)) {
	generator := rapid.Custom(func(t *rapid.T) bool { property(t); return true })
	for seed := range 300 {
		generator.Example(seed)
	}
}

func TestTraceWords(t *testing.T) {
	seeded(t, func(t *rapid.T) {
		words := rapid.SliceOfN(rapid.StringOfN(rapid.RuneFrom([]rune(`a-/$ "\é`)), 1, 8, -1), 1, 5).Draw(t, "words")
		line := "GOROOT='/my go'"
		for _, word := range words {
			if strings.ContainsAny(word, ` "\`) {
				word = strconv.Quote(word)
			}
			line += " " + word
		}
		if got := traceWords(line); !slices.Equal(got[1:], words) {
			t.Fatalf("%s splits into %q", line, got)
		}
	})
}

func TestUnknownTestingIsLeftAlone(t *testing.T) {
	path := filepath.Join(t.TempDir(), "benchmark.go")
	os.WriteFile(path, []byte("package testing\nfunc (b *B) StartTimer() { b.begin = now() }"), 0o644)
	if err := make(Overlay).Patch(path, benchmarkPatches); err != ErrNewGo {
		t.Errorf("error = %v", err)
	}
}
