package cli

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	for line, want := range map[string]string{
		"./a -note x ./b --v":      "x true [./a ./b] []",
		"--note=-x=y -v=false -":   "-x=y false [-] []",
		"-note -args ./a":          "-args false [./a] []",
		"./a -args -v -- -note":    " false [./a] [-v -- -note]",
		"-v -- -note x":            " true [-note x] []",
		"-v=maybe":                 `-v cannot be "maybe": write true or false`,
		"-cpus 2":                  "unknown flag -cpus; it belongs to tare load; did you mean -cpu?",
		"-single":                  "unknown flag -single; it belongs to tare why, macro",
		"-cpu 1,,2":                `-cpu cannot be "1,,2"`,
		"-benchtime 0x":            `-benchtime cannot be "0x"`,
		"-tolerance NaN":           `-tolerance cannot be "NaN"`,
		"-head-env GOGC":           `-head-env cannot be "GOGC"`,
		"-head-flags gcflags=-N":   `-head-flags cannot be "gcflags=-N"`,
		"-head-flags -gcflags='-N": `-head-flags cannot be "-gcflags='-N": a ' is not closed`,
	} {
		var a abFlags
		c := &call{flags: flag.NewFlagSet("ab", flag.ContinueOnError)}
		a.declare(c.flags)
		err := c.parse(strings.Fields(line), false)
		got := fmt.Sprintf("%s %t %v %v", a.note, a.output.All, c.args, c.passed)
		if err != nil {
			got = err.Error()
		}
		if !strings.HasPrefix(got, want) {
			t.Errorf("%s: %s, want %s", line, got, want)
		}
	}
}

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
