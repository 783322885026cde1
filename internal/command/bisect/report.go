package bisect

import (
	"fmt"
	"math"
	"slices"

	"github.com/tare/tare/internal/git"
	"github.com/tare/tare/internal/judge/compare"
	"github.com/tare/tare/internal/report"
	"github.com/tare/tare/internal/report/document"
	"github.com/tare/tare/internal/report/explanation"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/text/phrase"
)

// Document arranges the report for reading.
func (r *Report) Document() *document.Document {
	if r.Change == nil {
		d := report.New(r.Ends, report.Options{})
		d.Title, d.Facts = r.headline(), append([]string{d.Title}, d.Facts...)
		return d
	}
	ends := *r.Ends.Run
	ends.Benchmarks, ends.Seconds = nil, r.Seconds
	d := report.Begin(&ends)
	row := *r.Change
	whole := fmt.Sprintf("%s, over %s: %s of %s went from %s to %s, %s",
		d.Title, phrase.Count(r.Commits, "commit"), row.Unit, row.Benchmark.Name,
		document.Quantity(row.Base, row.Unit), document.Quantity(row.Head, row.Unit), change(row))
	d.Title, d.Facts = r.headline(), append([]string{whole}, d.Facts...)

	for _, step := range r.Steps {
		d.Add(stepNote(step))
	}
	if r.Finding == Several && len(r.Steps) == 0 {
		d.Add(document.NewNote("No commit holds a quarter of it.", "tare history can measure every commit, and draw the slope"))
	}
	if slices.ContainsFunc(r.Steps, func(s Step) bool { return s.Row.Benchmark.Edited }) {
		d.Add(document.NewNote("The benchmark's latest version does not compile before that step, which may be only an edit to it.",
			"read that commit's change to the benchmark"))
	} else if r.Finding == Unsure {
		d.Add(document.NewNote("The measurements were too noisy, or were cut short.",
			"allow more with -time and -max-time; tare doctor says how noisy this machine is"))
	}
	for _, note := range report.Notes(r.Ends.Run, row.Benchmark) {
		d.Add(note)
	}
	d.Add(document.Paragraphs(ends.Remarks...)...)
	if r.Why != nil {
		d.Add(explanation.New(r.Why, r.Options).Blocks...)
	}
	if len(r.Comparisons) > 0 {
		d.Add(document.Heading("Comparisons"), r.table())
	}
	for _, u := range r.Unfit {
		d.Add(document.Paragraph(fmt.Sprintf("Stepped round %.7s (%s): %s.", u.Hash, u.Subject, u.Reason)))
	}
	return d
}

func (r *Report) headline() string {
	switch r.Finding {
	case One:
		return "The change came with " + name(r.Steps[0].Commits[0])
	case Among:
		return fmt.Sprintf("The change came with one of %s, which cannot be measured apart",
			phrase.Count(len(r.Steps[0].Commits), "commit"))
	case Several:
		return "The change came in several steps"
	case None:
		return "There is no change to search for"
	}
	if r.Change == nil {
		return "No change could be confirmed, so there was no search"
	}
	return "No commit could be confirmed"
}

func name(c git.Commit) string { return fmt.Sprintf("%.7s (%s)", c.Hash, c.Subject) }

func change(row compare.Row) string {
	switch {
	case math.IsNaN(row.Change):
		return string(row.Verdict)
	case row.Low < row.High:
		return fmt.Sprintf("%s (%s)", document.Percent(row.Change), document.Percents(row.Low, row.High))
	}
	return document.Percent(row.Change)
}

func stepNote(step Step) document.Note {
	var names []string
	for _, c := range step.Commits {
		names = append(names, name(c))
	}
	note := document.NewNote(fmt.Sprintf("%s: %s against its parent", step.Commits[0].Hash, change(step.Row)),
		step.Commits[0].Subject)
	if len(names) > 1 {
		note = document.NewNote(fmt.Sprintf("%s against %.7s, with one of:", change(step.Row), step.From.Hash),
			phrase.Some(names))
	}
	switch {
	case step.MergedBy != nil:
		note.Remedy += "; merged by " + name(*step.MergedBy)
	case step.Merge:
		note.Remedy += "; no one commit of the merged branch shows the change by itself"
	}
	return note
}

func (r *Report) table() *document.Table {
	t := document.NewTable("from", "to", ">change", "verdict")
	for _, c := range r.Comparisons {
		line := t.AddLine(c.From.Hash[:7], c.To.Hash[:7], change(c.Row), string(c.Row.Verdict))
		for _, w := range c.Row.Benchmark.Warnings {
			line.Footnotes = append(line.Footnotes, t.Cite(document.Note{Diagnostic: w})...)
		}
	}
	return t
}

// The names and meanings of these fields are a promise to users' scripts, and
// docs/bisect.md lists them.

type jsonReport struct {
	*report.JSONReport
	Commit    *string        `json:"commit"`
	Finding   Finding        `json:"finding"`
	Benchmark string         `json:"benchmark,omitempty"`
	Unit      string         `json:"unit,omitempty"`
	Steps     []jsonStep     `json:"steps"`
	Skipped   []Unfit        `json:"skipped"`
	Causes    []result.Cause `json:"causes"`
}

type jsonStep struct {
	After   string   `json:"after"`
	Commits []string `json:"commits"`
	Change  *float64 `json:"change"`
	Low     *float64 `json:"low"`
	High    *float64 `json:"high"`
	Share   float64  `json:"share"`
}

// JSON returns the finding, with the comparison of the two ends.
func (r *Report) JSON() any {
	out := jsonReport{
		JSONReport: report.JSON(r.Ends, report.Options{}, ""), Finding: r.Finding,
		Steps: []jsonStep{}, Skipped: append([]Unfit{}, r.Unfit...), Causes: []result.Cause{},
	}
	out.Seconds = r.Seconds
	if culprit := r.Culprit(); culprit != nil {
		out.Commit = &culprit.Commits[0].Hash
	}
	if r.Change != nil {
		out.Benchmark, out.Unit = r.Change.Benchmark.Name, r.Change.Unit
	}
	for _, s := range r.Steps {
		step := jsonStep{
			After: s.From.Hash, Change: report.Number(s.Row.Change), Low: report.Number(s.Row.Low),
			High: report.Number(s.Row.High), Share: s.Share,
		}
		for _, c := range s.Commits {
			step.Commits = append(step.Commits, c.Hash)
		}
		out.Steps = append(out.Steps, step)
	}
	if r.Why != nil {
		for _, f := range r.Why.Findings() {
			out.Causes = append(out.Causes, explanation.Brief(f.Cause, r.Options))
		}
	}
	return out
}
