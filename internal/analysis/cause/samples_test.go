package cause

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tare/tare/internal/analysis/profdiff"
)

// sampledOnce makes each cost of e's CPU profiles a count of samples.
func sampledOnce(e *Evidence) *Evidence {
	for _, profiles := range e.Profiles[profdiff.CPU] {
		for _, p := range profiles {
			for i, s := range p.Stacks {
				p.Stacks[i].Variance = s.Value
			}
		}
	}
	return e
}

func TestFewSamples(t *testing.T) {
	e := sampledOnce(evidenceOf(t, [2]string{Head: program}, profiles{profdiff.CPU: {Head: {
		"Parse+1 hash": 18, "Render+1 hash": 2, "wrap": 3, "Render+1": 4, "Render+2": 3, "Render+3": 3,
	}}}))
	checkCauses(t, e,
		"cpu  edit.go:2 m.hash spends time in its own code",
		"cpu  edit.go:12 m.Render spends time on several lines, each with too few samples")
	var s Subject
	e.Explain(&s)
	if got := describeCallers(s.Causes[0].Callers); got != "Parse:5 0.90" || !strings.Contains(fmt.Sprint(s.Remarks), "fewer than 8 samples") {
		t.Errorf("the callers are %s, and the remarks %q", got, s.Remarks)
	}
}

// parseVersions has an edit that adds line 3, before a call of much unchanged code.
var parseVersions = [2]string{"func Parse() {\nOther()\n}", "func Parse() {\nchecksum()\nOther()\n}"}

func TestEditAboveMuchUnchangedCode(t *testing.T) {
	explain := func(head costs) *Evidence {
		return sampledOnce(evidenceOf(t, parseVersions, profiles{profdiff.CPU: {{"Parse+1 Other": 1000}, head}}))
	}
	checkCauses(t, explain(costs{"Parse+1 crc32.Update": 60, "Parse+2 Other": 1000}),
		"cpu worse edit.go:3 m.Parse takes more time, in crc32.Update")
	// Work that only moved to the new line is no cause.
	checkCauses(t, explain(costs{"Parse+1 crc32.Update": 60, "Parse+2 Other": 940}))
	// Nor is a callee that a busier collector has slowed.
	checkCauses(t, explain(costs{"Parse+2 Other": 1250}), "cpu worse edit.go:4 m.Parse takes more time, in m.Other")
	checkCauses(t, explain(costs{"Parse+2 Other": 1250, gcFunction: 500}), "gc worse")
}

func TestEditBesideALargerChange(t *testing.T) {
	versions := [2]string{"func Parse() { a() }\nfunc Render() { a() }", "func Parse() { b() }\nfunc Render() { b() }"}
	explain := func(base, head float64) *Evidence {
		return sampledOnce(evidenceOf(t, versions, profiles{profdiff.CPU: {
			{"Parse": 1000, "Render": base, gcFunction: 1000}, {"Parse": 2000, "Render": head, gcFunction: 9000},
		}}))
	}
	checkCauses(t, explain(10, 80), "gc worse", "cpu worse edit.go:2 m.Parse", "cpu worse edit.go:3 m.Render")
	if !explain(10, 80).Settled() || !explain(10, 10).Settled() {
		t.Error("more rounds are wanted, though nothing is in doubt")
	}
	var s Subject
	doubtful := explain(500, 570)
	doubtful.Explain(&s)
	if doubtful.Settled() || indexIn(s.Causes, "m.Render") >= 0 || !strings.Contains(fmt.Sprint(s.Remarks), "1 edited function") {
		t.Errorf("with an edit in doubt the remarks are %q, and the causes %+v", s.Remarks, s.Causes)
	}
}
