package command

import (
	"slices"
	"strings"
	"testing"
)

func TestEnv(t *testing.T) {
	for text, want := range map[string][]string{
		"GOGC=off GOMEMLIMIT=1GiB":       {"GOGC=off", "GOMEMLIMIT=1GiB"},
		"CGO_CFLAGS=-O2 -march=native":   {"CGO_CFLAGS=-O2 -march=native"},
		"GODEBUG=gctrace=1,asyncoff=1":   {"GODEBUG=gctrace=1,asyncoff=1"},
		`NAME="a b" EMPTY=`:              {"NAME=a b", "EMPTY="},
		"GREETING=it's a wonderful life": {"GREETING=it's a wonderful life"},
	} {
		var got []string
		if err := envTo(&got)(text); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: %q, %v", text, got, err)
		}
	}
}

func FuzzSplitWords(f *testing.F) {
	f.Add(`-gcflags=all=-N -l`, `C:\a "b"`)
	f.Fuzz(func(t *testing.T, a, b string) {
		a, b = string([]rune(strings.ReplaceAll(a, `"`, ""))), string([]rune(strings.ReplaceAll(b, "'", "")))
		if got, err := splitWords(`"` + a + `"  '` + b + `'`); err != nil || !slices.Equal(got, []string{a, b}) {
			t.Errorf("split into %q, %v", got, err)
		}
	})
}
