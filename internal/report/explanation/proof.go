package explanation

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/tare/tare/internal/analysis/cause"
	"github.com/tare/tare/internal/analysis/profdiff"
	"github.com/tare/tare/internal/judge/proof"
	"github.com/tare/tare/internal/report"
	"github.com/tare/tare/internal/report/document"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/text/distinct"
	"github.com/tare/tare/internal/text/phrase"
)

// proofOf returns the proof that belongs to a subject, or nil.
func proofOf(r *cause.Report, s *cause.Subject) *result.Proof {
	if r.Run == nil {
		return nil
	}
	for _, p := range r.Run.Proofs {
		if p.Package == s.Package && p.Name == s.Name && p.Procs == s.Procs {
			return p
		}
	}
	return nil
}

// proof returns the table of what each edit did, and what a reader should know of it.
func (w writer) proof(p *result.Proof) (blocks []document.Block) {
	if p == nil {
		return nil
	}
	j := proof.Judge(p)
	t := document.NewTable("edit", "at?", ">time", ">95% interval", ">allocs/op?", "verdict")
	for _, e := range j.Effects {
		line := w.effectLine(editName(e.Edits[0]), w.placeOf(e.Edits[0]), e)
		line.Footnotes = t.Cite(effectNotes(e)...)
		if len(e.Edits) == 1 {
			t.Add("", line)
			continue
		}
		line.Cells[0], line.Cells[1] = phrase.Count(len(e.Edits), "edit")+" together", ""
		t.Add("", line)
		for _, edit := range w.abridge(e) {
			t.Nested = true
			t.Add("", document.Line{Cells: []string{"· " + editName(edit), w.placeOf(edit), "", "", "", ""}})
		}
	}
	if j.Whole != nil {
		t.Sections = append(t.Sections, document.Section{Totals: true, Lines: []document.Line{w.effectLine("the whole change", "", *j.Whole)}})
	}
	if len(j.Effects) > 0 {
		blocks = append(blocks, document.Paragraph("What each edit does, measured by taking it back:"), t)
	}
	return append(blocks, document.Paragraphs(w.proofRemarks(p, j)...)...)
}

// abridge returns the edits of an effect to list. Of many that changed nothing, the last stands for the rest.
func (w writer) abridge(e proof.Effect) []result.Edit {
	const mostListed = 12
	switch {
	case w.All || e.Time.Verdict.Differs():
	case w.Brief:
		return nil
	case len(e.Edits) > mostListed:
		rest := result.Edit{Function: fmt.Sprintf("and %d more, which -v lists", len(e.Edits)-mostListed+1)}
		return append(slices.Clone(e.Edits[:mostListed-1]), rest)
	}
	return e.Edits
}

func editName(e result.Edit) string {
	if e.Line == 0 {
		return e.Function
	}
	return profdiff.Short(e.Function)
}

// placeOf returns where an edit is, which a commit's own diff shows.
func (w writer) placeOf(e result.Edit) string {
	switch {
	case w.Brief:
		return ""
	case e.Line == 0:
		return e.File
	}
	return fmt.Sprintf("%s:%d", e.File, e.Line)
}

func (w writer) effectLine(name, at string, e proof.Effect) document.Line {
	var allocs string
	if a := e.Allocs; a != nil && !w.Brief {
		allocs = document.Quantity(a.Base, a.Unit) + " -> " + document.Quantity(a.Head, a.Unit)
	}
	interval, verdict := document.Interval(e.Time.Low, e.Time.High, document.Percent), cmp.Or(string(e.Time.Doubt), string(e.Time.Verdict))
	if e.Fault != nil {
		verdict = "not measured"
	}
	return document.Line{Cells: []string{name, at, report.Change(e.Time), interval, allocs, verdict}, Tone: report.Tone(e.Time.Verdict)}
}

func effectNotes(e proof.Effect) (notes []document.Note) {
	if e.Fault != nil {
		notes = append(notes, document.Note{Diagnostic: *e.Fault})
	}
	switch {
	case e.Bond == result.Inseparable:
		notes = append(notes, document.NewNote("these cannot be taken back apart", ""))
	case e.Bond == result.Pooled && e.Time.Verdict.Differs():
		notes = append(notes, document.NewNote("these were not parted: they are a slight part of the whole, or the search ended first", ""))
	case e.Bond == result.Needed:
		notes = append(notes, document.NewNote("other edits need this, so it was measured with those taken back", ""))
	}
	if e.Hollow {
		notes = append(notes, document.NewNote("without this it is far faster than on either side, so it may then skip its work",
			"make the benchmark check its result"))
	}
	var helpers []string
	for _, edit := range e.Edits {
		for _, name := range edit.With {
			helpers = distinct.Append(helpers, profdiff.Short(name))
		}
	}
	if len(helpers) > 0 && e.Time.Verdict.Differs() {
		notes = append(notes, document.NewNote("with what it adds or removes: "+phrase.Some(helpers), ""))
	}
	return notes
}

func (w writer) proofRemarks(p *result.Proof, j proof.Judgement) (remarks []string) {
	if len(j.Effects) == 0 {
		remarks = append(remarks, "There is no edit to take back: this reaches no declaration that differs.")
	}
	if j.Gap {
		because := "The edits may depend on each other, or the rest may lie in data, flags or imports, which are not taken back."
		if slices.ContainsFunc(j.Effects, func(e proof.Effect) bool { return math.IsNaN(e.Time.Low) }) {
			because = "Some were not measured."
		}
		remarks = append(remarks, fmt.Sprintf("The parts do not add up: together they would make %s, and the whole is %s. %s",
			document.Percent(j.Sum), document.Percent(j.Whole.Time.Change), because))
	}
	if slices.ContainsFunc(j.Effects, func(e proof.Effect) bool { return e.Time.WorthMoreTime() && e.Bond != result.Pooled }) && !w.Brief {
		remarks = append(remarks, "For the edits that are unsure, allow more with -time.")
	}
	var names []string
	for _, e := range p.Unreached {
		names = append(names, editName(e))
	}
	if len(names) > 0 {
		remarks = append(remarks, fmt.Sprintf("Skipped %s that this does not reach: %s.", phrase.Count(len(names), "edit"), phrase.Some(names)))
	}
	return remarks
}
