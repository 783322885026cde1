package history

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tare/tare/internal/report"
	"github.com/tare/tare/internal/report/document"
	"github.com/tare/tare/internal/store/history"
	"github.com/tare/tare/internal/store/history/timeline"
	"github.com/tare/tare/internal/text/phrase"
)

func describeBreak(b timeline.Break) string {
	switch b.Cause {
	case timeline.Benchmark:
		return "the benchmark was edited"
	case timeline.Go:
		return fmt.Sprintf("%s, after %s", b.To, b.From)
	}
	return fmt.Sprintf("%s: %s, after %s", b.Cause, b.To, b.From)
}

// breaks lists each once, with the benchmarks that it concerns.
func (v *view) breaks() []document.Block {
	var all []timeline.Break
	names := make(map[timeline.Break][]string)
	benchmarks := make(map[history.Benchmark]bool)
	for _, s := range v.Series {
		benchmarks[s.Benchmark] = true
		for _, b := range s.Breaks {
			if names[b] == nil {
				all = append(all, b)
			}
			names[b] = slices.Compact(append(names[b], v.fullName(s)))
		}
	}
	slices.SortStableFunc(all, func(a, b timeline.Break) int { return a.Commit - b.Commit })
	columns := document.Columns("commit", "benchmarks", "what changed")
	return v.list("Breaks, across which nothing is compared", len(all), columns, func(_ *document.Table, i int) document.Line {
		b, which := all[i], "all"
		if len(names[b]) < len(benchmarks) {
			which = phrase.Some(names[b])
		}
		return document.Line{Cells: []string{v.short(b.Commit), which, describeBreak(b)}}
	})
}

// failure returns why a commit has no results, if it was tried and has none.
func failure(c *timeline.Commit) string {
	if len(c.Entries) == 0 || slices.ContainsFunc(c.Entries, func(e *history.Entry) bool { return e.Failure == "" }) {
		return ""
	}
	return c.Entries[len(c.Entries)-1].Failure
}

// remarksOn returns a commit's notes and its failure.
func remarksOn(c *timeline.Commit) (texts []string) {
	for _, n := range c.Notes {
		text := strings.Join(strings.Fields(n.Text), " ")
		if n.Run != "" && len(c.Entries) > 1 {
			text += " (run " + n.Run + ")"
		}
		texts = append(texts, text)
	}
	if why := failure(c); why != "" {
		texts = append(texts, "not measured: "+why)
	}
	return texts
}

func (v *view) notes() []document.Block {
	var lines []document.Line
	for i, c := range v.Commits {
		for _, text := range remarksOn(c) {
			lines = append(lines, document.Line{Cells: []string{v.short(i), clip(c.Subject), text}})
		}
	}
	columns := document.Columns("commit", "subject?", "note")
	return v.list("Notes", len(lines), columns, func(_ *document.Table, i int) document.Line { return lines[i] })
}

// remarks say how to read the values.
func (v *view) remarks() (texts []string) {
	has := func(basis timeline.Basis) bool {
		return slices.ContainsFunc(v.shown, func(s *timeline.Series) bool {
			return slices.ContainsFunc(s.Points, func(p timeline.Point) bool { return p.Basis == basis })
		})
	}
	if has(timeline.Common) || has(timeline.Chained) {
		texts = append(texts, "Where a run had two sides, a value is their ratio, scaled to the typical measurement.")
	}
	if has(timeline.Alone) {
		texts = append(texts, "Runs of one side are judged against the scatter between runs, so only large changes in time show.")
	}
	var aside int
	for _, c := range v.Commits {
		if c.Aside && len(c.Entries) > 0 {
			aside++
		}
	}
	if aside > 0 {
		texts = append(texts, fmt.Sprintf("Off the branch's first-parent line, and so not judged: %s. -all judges every commit.",
			phrase.Count(aside, "commit")))
	}
	return texts
}

// commits lists them all, the latest first.
func (v *view) commits() []document.Block {
	t := document.NewTable("commit", "date?", ">runs?", "subject")
	for i, c := range slices.Backward(v.Commits) {
		t.AddLine(v.short(i), v.date(i), fmt.Sprint(len(c.Entries)), c.Subject)
	}
	return []document.Block{document.Heading("Commits"), t}
}

// byCommit draws one series with a line for each point.
func (v *view) byCommit(s *timeline.Series) []document.Block {
	var longest float64
	for i, p := range s.Points {
		if v.all || i >= len(s.Points)-v.most {
			longest = max(longest, p.Value)
		}
	}
	columns := []document.Column{{Name: "commit"}, {Name: "date"}, {Name: s.Unit, Numeric: true}, {}, {Name: "subject"}, {}}
	return v.list(v.name(s)+" by commit", len(s.Points), columns, func(_ *document.Table, i int) document.Line {
		p := s.Points[i]
		var line document.Line
		var marks []string
		for _, b := range s.Breaks {
			if b.Commit == p.Commit && (i == 0 || s.Points[i-1].Commit != p.Commit) {
				marks = append(marks, "break: "+string(b.Cause))
			}
		}
		for _, f := range s.Findings {
			if f.By == p.Commit && (i == 0 || s.Points[i-1].Commit != p.Commit) {
				marks, line.Tone = append(marks, describe(f, s.Unit)), report.Tone(f.Verdict)
			}
		}
		if !p.Judged {
			marks = append(marks, "not judged")
		}
		line.Cells = []string{
			v.short(p.Commit), v.date(p.Commit), document.Quantity(p.Value, s.Unit), bar(p.Value / longest),
			clip(v.Commits[p.Commit].Subject), strings.Join(marks, "; "),
		}
		return line
	})
}

// runsDocument lists what a history holds, the latest first.
func runsDocument(h *history.History, all bool) *document.Document {
	d := &document.Document{Title: phrase.Count(len(h.Entries), "run") + " in " + h.Dir, Warnings: h.Damaged}
	t := document.NewTable("id", "started", "commit", "against", "subject", "note")
	for i, e := range slices.Backward(h.Entries) {
		if !all && len(h.Entries)-i > listedInText {
			d.Facts = []string{fmt.Sprintf("the latest %d; -v lists all", listedInText)}
			break
		}
		var against string
		if e.Reference != nil {
			against = fmt.Sprintf("%.7s", e.Reference.Hash)
		}
		t.AddLine(e.Run, e.Started.Local().Format("2006-01-02 15:04"),
			fmt.Sprintf("%.7s", e.Commit.Hash), against, clip(e.Commit.Subject), cmp.Or(e.Failure, e.Note))
	}
	if len(h.Entries) > 0 {
		d.Add(t)
	}
	return d
}
