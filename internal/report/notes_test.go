package report

import (
	"testing"

	"github.com/tare/tare/internal/result"
)

func TestFindingReplacesSuspicion(t *testing.T) {
	for rule, want := range map[string]int{"result-discarded": 1, "const-folded": 1, "error-ignored": 2} {
		finding := rule + ", at m_test.go:7: something is amiss"
		b := &result.Benchmark{Warnings: []result.Diagnostic{
			{Code: rule, Message: finding},
			{Code: "empty-loop", Message: "suspect: in HEAD it takes no longer than an empty loop"},
		}}
		if got := warningNotes(b); len(got) != want || got[0].Message != finding {
			t.Errorf("%s: %v", rule, got)
		}
	}
}
