package gc

import (
	"fmt"
	"strings"

	"github.com/tare/tare/internal/experiment/gctune"
	"github.com/tare/tare/internal/report/chart"
	"github.com/tare/tare/internal/report/document"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/text/phrase"
)

// A Tuning is the results of tuning some benchmarks or programs. There is at least one.
type Tuning struct {
	Results  []*gctune.Result
	Warnings []result.Diagnostic
}

// Document arranges t for people.
func (t *Tuning) Document() *document.Document {
	d := &document.Document{Title: "Collector settings", Warnings: t.Warnings}
	for _, r := range t.Results {
		facts := phrase.Count(r.Rounds, "round")
		if !r.Program {
			facts += " of " + phrase.Count(r.N, "operation")
		}
		if r.Cap > 0 {
			facts += "; the cap is " + size(float64(r.Cap))
		}
		if len(t.Results) == 1 {
			d.Title, d.Facts = d.Title+" for "+r.Name, []string{facts}
		} else {
			d.Add(document.Heading(r.Name), document.Paragraph(facts))
		}
		d.Add(advice(r), frontier(r), trials(r))
	}
	return d
}

func advice(r *gctune.Result) document.Note {
	best, base := r.Best, r.Default()
	var within string
	if r.Cap > 0 {
		within = " within the cap"
	}
	switch {
	case r.Verdict == gctune.Recommended:
		note := document.NewNote(fmt.Sprintf("use %v: time %s against the default, with a peak of %s in place of %s",
			best.Setting, change(best.Change), peak(best), peak(base)), "")
		if best.GOGC == gctune.Off {
			note.Remedy = "with GOGC=off, the collector thrashes if the live heap ever nears the limit"
		}
		return note
	case r.Verdict == gctune.KeepDefault && r.NeverCollects:
		return document.NewNote("keep the default: the collector never runs, so tuning does not matter here", "")
	case r.Verdict == gctune.KeepDefault:
		return document.NewNote(fmt.Sprintf("keep the default: no setting%s gains %.0f%%, so tuning does not matter here",
			within, 100*gctune.Worthwhile), "")
	case r.Verdict == gctune.NothingFits:
		return document.NewNote(fmt.Sprintf("nothing fits in %s: the lowest peak was %s, with %v",
			size(float64(r.Cap)), peak(best), best.Setting),
			"raise the cap, or keep less alive; tare why shows what holds memory")
	case best.State == gctune.Rare || base.State == gctune.Rare:
		return document.NewNote("no recommendation: the runs had too few collections to show their costs",
			"lengthen them with -benchtime")
	}
	return document.NewNote(fmt.Sprintf("keep the default for now: no setting%s was shown to beat it, though %v may, at %s",
		within, best.Setting, change(best.Change)),
		"allow more -time, or use a quieter machine")
}

func trials(r *gctune.Result) *document.Table {
	table := document.NewTable("setting", ">time", ">change", ">95% interval", ">peak memory", "")
	for _, t := range r.Trials {
		tone, words := standing(r, t)
		line := table.AddLine(t.Setting.String(), "", "", "", "", words)
		line.Tone = tone
		if t.Times != nil {
			line.Cells[1], line.Cells[4] = seconds(t.Time.Value), peak(t)
		}
		if t.Times != nil && t != r.Default() {
			line.Cells[2], line.Cells[3] = document.Percent(t.Change.Value), document.Percents(t.Change.Low, t.Change.High)
		}
		if t.Reason != "" {
			line.Footnotes = table.Cite(document.NewNote(t.Reason, ""))
		}
	}
	return table
}

func standing(r *gctune.Result, t *gctune.Trial) (tone document.Tone, words string) {
	var marks []string
	if t == r.Default() {
		marks = append(marks, "default")
	}
	switch {
	case t.Times != nil && !r.Fits(t):
		tone, marks = document.Bad, append(marks, "over the cap")
	case t.State == gctune.Rare:
		tone, marks = document.Doubtful, append(marks, "too few collections")
	case t.State != gctune.Measured:
		tone, marks = document.Doubtful, append(marks, string(t.State))
	case t == r.Best && r.Verdict == gctune.Recommended:
		tone, marks = document.Good, append(marks, "recommended")
	}
	return tone, strings.Join(marks, ", ")
}

// frontier plots time against peak memory.
func frontier(r *gctune.Result) document.Figure {
	c := chart.Chart{
		Title: "Time against memory", Height: 340,
		X: chart.Axis{Label: "peak resident memory", Unit: "B", Scale: chart.Log},
		Y: chart.Axis{Label: "time", Unit: "sec/op", Zero: true},
	}
	var top float64
	for _, t := range r.Trials {
		if t.Times == nil {
			continue
		}
		name := t.Setting.String()
		if _, words := standing(r, t); words != "" {
			name += " (" + words + ")"
		}
		c.Series = append(c.Series, chart.Series{
			Name: name, Style: chart.Points, X: []float64{float64(t.Peak)}, Y: []float64{t.Time.Value},
			Low: []float64{t.Time.Low}, High: []float64{t.Time.High},
			Labels: []string{fmt.Sprintf("%v: %s, %s", t.Setting, seconds(t.Time.Value), peak(t))},
		})
		top = max(top, t.Time.High)
	}
	if r.Cap > 0 {
		c.Series = append(c.Series, chart.Series{
			Name: "cap", Tone: chart.Bad, X: []float64{float64(r.Cap), float64(r.Cap)}, Y: []float64{0, top},
		})
	}
	return document.Plot("Each bar is the 95% interval of one mean. The table's intervals compare settings round by round, and hold together.", c)
}

func peak(t *gctune.Trial) string { return size(float64(t.Peak)) }

func change(c gctune.Interval) string {
	return fmt.Sprintf("%s (%s)", document.Percent(c.Value), document.Percents(c.Low, c.High))
}
