package report

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/tare/tare/internal/judge/compare"
	"github.com/tare/tare/internal/report"
	"github.com/tare/tare/internal/report/document"
	"github.com/tare/tare/internal/store/saved"
	"github.com/tare/tare/internal/text/phrase"
)

// listDocument lists the latest of the runs in dir, which has so many in all.
func listDocument(dir string, runs []saved.Glance, all int) *document.Document {
	d := &document.Document{Title: phrase.Count(all, "saved run") + " in " + dir}
	if all == 0 {
		d.Add(document.Paragraph("tare ab and tare run save theirs there."))
		return d
	}
	t := &document.Table{Columns: document.Columns(">#", "id?", "started", "run", ">benchmarks?", "outcome")}
	for _, g := range runs {
		line := document.Line{Cells: []string{strconv.Itoa(g.Position), g.ID(), "", "", "", "unreadable"}, Tone: document.Doubtful}
		if g.Err != nil {
			line.Footnotes = t.Cite(document.NewNote(g.Err.Error(), ""))
		} else {
			title := g.Title
			if g.Note != "" {
				title += ": " + g.Note
			}
			line.Cells[2], line.Cells[3], line.Cells[4] = g.Started.Local().Format("2006-01-02 15:04"), title, strconv.Itoa(g.Benchmarks)
			line.Cells[5], line.Tone = outcome(g.Verdicts)
		}
		t.Add("", line)
	}
	d.Add(t)
	if older := all - len(runs); older > 0 {
		d.Add(document.Paragraph(fmt.Sprintf("Older, and not shown: %s. -v lists them.", phrase.Count(older, "run"))))
	}
	return d
}

// outcome counts the verdicts that call for attention, in the tone of the gravest.
func outcome(verdicts map[compare.Verdict]int) (text string, tone document.Tone) {
	var parts []string
	for _, v := range []compare.Verdict{
		compare.Failed, compare.Worse, compare.Better, compare.Changed, compare.Unsure, compare.Added, compare.Removed,
	} {
		if n := verdicts[v]; n > 0 {
			parts, tone = append(parts, fmt.Sprintf("%d %s", n, v)), cmp.Or(tone, report.Tone(v))
		}
	}
	if parts == nil && verdicts[compare.Same] > 0 {
		return string(compare.Same), ""
	}
	return strings.Join(parts, ", "), tone
}

// The names and meanings of these fields are a promise to users' scripts, and
// docs/reports.md lists them.
type jsonRun struct {
	Position   int                     `json:"position"`
	Name       string                  `json:"name"`
	Path       string                  `json:"path"`
	Error      string                  `json:"error,omitempty"`
	Title      string                  `json:"title,omitempty"`
	Note       string                  `json:"note,omitempty"`
	Command    []string                `json:"command,omitempty"`
	Started    time.Time               `json:"started,omitzero"`
	Benchmarks int                     `json:"benchmarks,omitempty"`
	Verdicts   map[compare.Verdict]int `json:"verdicts,omitempty"`
}

// listJSON returns the list for programs.
func listJSON(runs []saved.Glance) any {
	list := []jsonRun{}
	for _, g := range runs {
		run := jsonRun{
			Position: g.Position, Name: g.Name, Path: g.Path, Title: g.Title, Note: g.Note,
			Command: g.Command, Started: g.Started, Benchmarks: g.Benchmarks, Verdicts: g.Verdicts,
		}
		if g.Err != nil {
			run.Error = g.Err.Error()
		}
		list = append(list, run)
	}
	return struct {
		Schema int       `json:"schema"`
		Runs   []jsonRun `json:"runs"`
	}{1, list}
}
