package vet

import (
	"os"
	"strings"

	"golang.org/x/tools/go/analysis/unitchecker"

	"github.com/tare/tare/benchlint"
)

// Under go vet -vettool, tare is not given a command. The protocol owns the flags,
// the output and the exit status of the process, so it takes over before main begins.
func init() {
	if calledByGoVet(os.Args[1:]) {
		unitchecker.Main(benchlint.Analyzers()...)
	}
}

// calledByGoVet reports whether words are one of the three calls that go vet makes
// of a tool: for its version, for its flags, or with flags and the file of one package.
func calledByGoVet(words []string) bool {
	if len(words) == 1 && (words[0] == "-V=full" || words[0] == "-flags") {
		return true
	}
	return len(words) > 0 && strings.HasSuffix(words[len(words)-1], "vet.cfg") && (len(words) == 1 || strings.HasPrefix(words[0], "-"))
}
