// Package explanation arranges causes, for tare why and the commands that ask it, as a document and as JSON.
package explanation

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tare/tare/internal/analysis/cause"
	"github.com/tare/tare/internal/analysis/profdiff"
	"github.com/tare/tare/internal/report"
	"github.com/tare/tare/internal/report/document"
	"github.com/tare/tare/internal/result/metric"
)

// Options shape a report.
type Options struct {
	Dir   string // paths beneath it are shown relative to it
	All   bool   // text too has every table and the annotated source
	Brief bool   // it is for a commit message

	Saved string // the path of the run, if it was saved
}

// A writer words the parts of one subject.
type writer struct {
	Options
	*cause.Subject
	compared bool
	judged   bool // the report has verdicts, beside which the totals of the profiles would only confuse
}

// Of one revision with over mostInFull benchmarks, text gives only the first mostInSurvey causes of each.
const (
	mostInFull, mostInSurvey = 2, 3
	surveyAdvice             = "For all the causes, with their source and callers, name a benchmark with -bench, or run tare report -v."
)

// New arranges r as a document.
func New(r *cause.Report, opts Options) *document.Document {
	d := &document.Document{Title: r.Title, Warnings: r.Warnings}
	if r.Run != nil {
		platform := report.Platform(r.Run.Sides[len(r.Run.Sides)-1].Go, r.Run.Machine)
		d.Facts = []string{platform + "; took " + document.Seconds(r.Run.Seconds)}
	}
	survey := !r.Compared && !opts.All && !opts.Brief && len(r.Subjects) > mostInFull
	for _, s := range r.Subjects {
		w := writer{Options: opts, Subject: s, compared: r.Compared, judged: r.Run != nil && len(r.Run.Benchmarks) > 0}
		if r.Run != nil {
			d.Add(document.Heading(w.heading(r.Subjects)))
		}
		if opts.Brief {
			d.Add(w.brief(proofOf(r, s))...)
			continue
		}
		if totals := w.totals(); totals != "" {
			d.Add(document.Paragraph(totals))
		}
		d.Add(w.counters()...)
		d.Add(w.focus()...)
		d.Add(document.Paragraphs(s.Remarks...)...)
		if survey {
			d.Add(document.Choice{Plain: w.topCauses(), Page: w.causes})
		} else {
			d.Add(w.causes()...)
		}
		d.Add(w.proof(proofOf(r, s))...)
		d.Add(w.instructions()...)
		detail := document.Choice{Page: w.pageDetail}
		if !survey {
			detail.Plain = w.plainDetail()
		}
		d.Add(detail)
	}
	if survey {
		d.Add(document.Choice{Plain: document.Paragraphs(surveyAdvice), Page: func() []document.Block { return nil }})
	}
	for _, remark := range r.Remarks {
		// Those that are not the run's own are advice.
		if !opts.Brief || r.Run == nil || slices.Contains(r.Run.Remarks, remark) {
			d.Add(document.NewNote(remark, ""))
		}
	}
	return d
}

func (w writer) heading(all []*cause.Subject) string {
	name := w.Name
	if slices.ContainsFunc(all, func(s *cause.Subject) bool { return s.Name == w.Name && s.Procs != w.Procs }) {
		name += fmt.Sprintf("-%d", w.Procs)
	}
	if w.Package == "" || w.Package == w.Name {
		return name
	}
	return name + " in " + w.Package
}

// totals sums up an operation. On two sides it gives the time, and what else changed.
func (w writer) totals() string {
	labels := map[string]string{metric.Time: "time", metric.CPUTime: "CPU", metric.Bytes: "allocated", metric.Allocs: "allocations"}
	var parts []string
	for _, t := range w.Totals {
		label, ok := labels[t.Unit]
		switch {
		case !ok || max(t.Base, t.Head) < metric.Of(t.Unit).Floor:
		case !w.compared:
			parts = append(parts, label+" "+document.Quantity(t.Head, t.Unit))
		case t.Unit == metric.Time || t.Changed:
			text := fmt.Sprintf("%s %s -> %s", label, amount(t.Base, t.Unit), amount(t.Head, t.Unit))
			if t.Unit == metric.Time && t.Margin != nil {
				text += fmt.Sprintf(" (%s ± %.0f%%)", document.Percent(t.Head/t.Base-1), math.Ceil(100**t.Margin/t.Base))
			}
			parts = append(parts, text)
		}
	}
	if len(parts) == 0 {
		return ""
	}
	return "One operation, while profiled: " + strings.Join(parts, ", ")
}

// A wording is how a metric is shown.
type wording struct {
	unit  string
	noun  string // follows an amount
	title string
}

func words(m profdiff.Metric) wording {
	return map[profdiff.Metric]wording{
		profdiff.CPU:        {metric.Time, "of CPU", "CPU time"},
		profdiff.Wall:       {metric.Time, "on the clock", "Wall-clock time"},
		profdiff.Bytes:      {metric.Bytes, "allocated", "Memory allocated"},
		profdiff.Objects:    {metric.Allocs, "allocations", "Allocations"},
		profdiff.InUse:      {"B", "in use", "Memory in use at the end"},
		profdiff.Block:      {metric.Time, "of waiting", "Time blocked"},
		profdiff.Mutex:      {metric.Time, "of others' waiting", "Time that locks kept others waiting"},
		profdiff.Asleep:     {metric.Time, "asleep", "Time asleep or in system calls"},
		profdiff.Goroutines: {"goroutines", "goroutines", "Goroutines"},
	}[m]
}

func (o Options) path(file string) string {
	if rel, err := filepath.Rel(o.Dir, file); err == nil && file != "" && filepath.IsLocal(rel) {
		return rel
	}
	return file
}

func (o Options) position(file string, line int) string {
	if file == "" {
		return ""
	}
	return fmt.Sprintf("%s:%d", o.path(file), line)
}

// sentence words a cause and its figures, without its position. Whole names what one revision's shares are of.
func sentence(c cause.Cause, whole string) string {
	var parts []string
	for i, cost := range c.Costs {
		w := words(cost.Metric)
		base, head := pair(cost, i == 0 && c.Direction != "")
		text := head + " " + w.noun
		if text == "1 allocations" {
			text = "1 allocation"
		}
		if c.Direction != "" {
			text, whole = base+" -> "+text, "change"
		}
		if i == 0 && c.Share > 0 {
			text += fmt.Sprintf(", %s of the %s", percent(c.Share, cost.ShareError(c.Share)), whole)
		}
		parts = append(parts, text)
	}
	text := profdiff.Short(c.Function) + " " + c.Message
	if len(parts) > 0 {
		text += " (" + strings.Join(parts, "; ") + ")"
	}
	return text
}

// causeNote words the i'th cause, with its remedy unless the one before has that.
func (w writer) causeNote(i int) document.Note {
	c := w.Causes[i]
	label := string(c.Kind)
	if c.Direction != "" {
		label += ", " + string(c.Direction)
	}
	heading := strings.TrimSpace(fmt.Sprintf("%d. [%s] %s", i+1, label, w.position(c.File, c.Line)))
	note := document.NewNote(heading+": "+sentence(c, whole(w.Subject)), "")
	if i == 0 || c.Remedy != w.Causes[i-1].Remedy {
		note.Remedy = c.Remedy
	}
	return note
}

func (w writer) topCauses() (blocks []document.Block) {
	for i := range min(len(w.Causes), mostInSurvey) {
		blocks = append(blocks, w.causeNote(i))
	}
	return blocks
}

func (w writer) causes() (blocks []document.Block) {
	var quoted []cause.Excerpt
	for i, c := range w.Causes {
		note := w.causeNote(i)
		if !slices.ContainsFunc(w.Causes[:i], func(old cause.Cause) bool { return repeatsCallers(c, old) }) {
			note.Output = strings.Join(w.callers(c.Callers, mostCallerLines), "\n")
		}
		blocks = append(blocks, note)
		for _, x := range c.Excerpts {
			// Lines that an earlier cause has quoted are not quoted again.
			if !slices.ContainsFunc(quoted, func(old cause.Excerpt) bool { return covers(old, x) }) {
				quoted = append(quoted, x)
				blocks = append(blocks, w.listing(x, w.side(x, len(c.Excerpts) > 1 || x.InBase)))
			}
		}
	}
	return blocks
}

func covers(old, x cause.Excerpt) bool {
	return old.File == x.File && old.InBase == x.InBase && !slices.ContainsFunc(x.Lines, func(l cause.Line) bool {
		return l.Marked && !slices.ContainsFunc(old.Lines, func(o cause.Line) bool { return o.Number == l.Number && o.Marked })
	})
}

// side captions an excerpt with its side, if that needs saying.
func (w writer) side(x cause.Excerpt, needed bool) string {
	switch {
	case !needed:
		return ""
	case x.InBase:
		return "in base:"
	}
	return "in head:"
}

func (w writer) listing(x cause.Excerpt, caption string) document.Listing {
	l := document.Listing{Caption: caption}
	indent := math.MaxInt
	for _, line := range x.Lines {
		if code := strings.TrimLeft(line.Text, "\t"); code != "" {
			indent = min(indent, len(line.Text)-len(code))
		}
	}
	for _, line := range x.Lines {
		text := strings.ReplaceAll(line.Text[min(indent, len(line.Text)):], "\t", "    ")
		margin := estimate(line.Cost, line.Error, x.Metric)
		if margin == "0" {
			margin = ""
		}
		l.Lines = append(l.Lines, document.SourceLine{Number: line.Number, Text: text, Margin: margin, Marked: line.Marked})
	}
	return l
}

// plainDetail is what follows the causes in text: on one revision, where
// everything goes. Of a comparison, the causes are enough.
func (w writer) plainDetail() (blocks []document.Block) {
	if w.All || !w.compared {
		for i, v := range w.Views {
			if w.All || i == 0 || v.Metric == profdiff.Bytes {
				blocks = append(blocks, w.tree(v)...)
			}
			blocks = append(blocks, w.table(v))
		}
	}
	if w.All {
		blocks = append(blocks, w.sources()...)
	}
	return blocks
}

func (w writer) pageDetail() (blocks []document.Block) {
	for _, v := range w.Views {
		blocks = append(blocks, w.tree(v)...)
		blocks = append(blocks, w.table(v), w.flame(v))
	}
	return append(blocks, w.sources()...)
}

func (w writer) title(m profdiff.Metric) string {
	if w.PerOp && !m.Level() {
		return words(m).title + " per operation"
	}
	return words(m).title
}

func (w writer) sources() (blocks []document.Block) {
	for _, x := range w.Sources {
		caption := fmt.Sprintf("%s, %s", profdiff.Short(x.Function), w.path(x.File))
		if w.compared {
			caption += " " + w.side(x, true)
		} else {
			caption += ":"
		}
		blocks = append(blocks, w.listing(x, caption+" "+w.title(x.Metric)))
	}
	return blocks
}
