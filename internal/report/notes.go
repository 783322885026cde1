package report

import (
	"fmt"
	"slices"

	"github.com/tare/tare/internal/judge/compare"
	"github.com/tare/tare/internal/report/document"
	"github.com/tare/tare/internal/result"
)

// Notes returns all that qualifies a benchmark, on its only side or on its last.
func Notes(run *result.Run, b *result.Benchmark) []document.Note {
	if len(b.Outcomes) == 1 {
		return summaryNotes(b)
	}
	return notes(run, compare.Row{Benchmark: b, Side: len(b.Outcomes) - 1})
}

// notes returns all that qualifies the benchmark of a row.
func notes(run *result.Run, row compare.Row) []document.Note {
	b := row.Benchmark
	base, head := b.Outcomes[0], b.Outcomes[row.Side]
	all := outcomeNotes(" on both sides", head)
	if !compare.SameFailure(base, head) {
		all = append(outcomeNotes(" in base, "+run.Sides[0].Label, base), outcomeNotes(" in head, "+run.Sides[row.Side].Label, head)...)
	}
	if b.Spared() {
		all = append(all, document.NewNote("not compared, since the edit cannot reach it", "-all measures it"))
	}
	if b.Late > 0 {
		all = append(all, document.NewNote(
			fmt.Sprintf("some edited code runs only after go test would have stopped, so its long rounds had %d iterations", b.Late), ""))
	}
	if b.Grafted {
		all = append(all, document.NewNote("head added or edited this benchmark, so head's version ran on both sides",
			"-graft=false runs each side's own"))
	}
	if x := run.ExtraOf(b); x != nil {
		all = append(all, document.NewNote("this benchmark came from "+x.From, ""))
	}
	return append(all, warningNotes(b)...)
}

// outcomeNotes explains an outcome that gave no samples.
func outcomeNotes(where string, o result.Outcome) []document.Note {
	note := document.NewNote(fmt.Sprintf("%s%s: %s", o.State, where, o.Reason), "")
	switch o.State {
	case result.Skipped:
	case result.Failed:
		note.Output = o.Output
	case result.Hung:
		note.Remedy = "if it is only slow, raise -timeout"
	default:
		return nil
	}
	return []document.Note{note}
}

// warningNotes leaves out the suspicion that the work was removed, where a finding
// of tare vet names the call.
func warningNotes(b *result.Benchmark) (all []document.Note) {
	named := slices.ContainsFunc(b.Warnings, func(w result.Diagnostic) bool {
		return w.Code == "result-discarded" || w.Code == "const-folded"
	})
	for _, w := range b.Warnings {
		if named && w.Code == "empty-loop" {
			continue
		}
		all = append(all, document.Note{Diagnostic: w})
	}
	return all
}
