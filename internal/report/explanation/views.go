package explanation

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/tare/tare/internal/analysis/cause"
	"github.com/tare/tare/internal/analysis/profdiff"
	"github.com/tare/tare/internal/report/document"
)

// whole names what the shares of one revision are of.
func whole(s *cause.Subject) string {
	if s.Focus != nil {
		return "focus"
	}
	return "total"
}

// focus says what part of the whole the rest is about, if that is not all of it.
func (w writer) focus() []document.Block {
	switch {
	case w.Focus == nil:
		return nil
	case !w.Focus.Matched:
		return document.Paragraphs(fmt.Sprintf("The focus on %s keeps nothing: no function in these profiles matches it.", w.Focus.Pattern))
	}
	var parts []string
	for _, part := range w.Focus.Parts {
		base, head := part.Shares()
		text := shareOf(part.Kept.Metric, head, part.Kept.Head, part.Kept.Errors[cause.Head])
		if w.compared {
			text = shareOf(part.Kept.Metric, base, part.Kept.Base, part.Kept.Errors[cause.Base]) + " -> " + text
		}
		title := words(part.Kept.Metric).title
		if part.Kept.Metric != profdiff.CPU {
			title = strings.ToLower(title)
		}
		parts = append(parts, text+" of the "+title)
	}
	return document.Paragraphs(fmt.Sprintf("The focus on %s keeps %s. What follows is of that part.", w.Focus.Pattern, strings.Join(parts, ", ")))
}

// shareOf formats the share that a cost has of one side's total.
func shareOf(m profdiff.Metric, share, cost, standardError float64) string {
	return percent(share, cause.Cost{Metric: m, Head: cost, Errors: [2]float64{cause.Head: standardError}}.ShareError(share))
}

// tree gives one revision's cost from the top, unless nothing in it calls anything.
func (w writer) tree(v cause.View) []document.Block {
	if !slices.ContainsFunc(v.Tree, func(b cause.Branch) bool { return len(b.Calls) > 0 }) {
		return nil
	}
	t := document.NewTable("function, with all that it calls", ">cost", ">share")
	caption := w.title(v.Metric) + ", from the top"
	t.Sections[0].Caption, t.Nested = caption, true
	var add func(branches []cause.Branch, indent string)
	add = func(branches []cause.Branch, indent string) {
		for _, b := range branches {
			t.Add(caption, document.Line{Cells: []string{
				indent + profdiff.Short(b.Function), estimate(b.Cost, b.Error, v.Metric), shareOf(v.Metric, b.Cost/v.Head, b.Cost, b.Error),
			}})
			add(b.Calls, indent+"· ") // Markdown and HTML would drop spaces alone
		}
	}
	add(v.Tree, "")
	return []document.Block{t}
}

func (w writer) table(v cause.View) *document.Table {
	t := document.NewTable("function", "costliest line?", ">cost", ">share")
	if w.compared {
		t = document.NewTable("function", "costliest line?", ">base", ">head", "change")
	}
	t.Sections[0].Caption = w.title(v.Metric)
	for _, row := range v.Rows {
		line := t.Add(w.title(v.Metric), document.Line{Cells: []string{profdiff.Short(row.Function), w.position(row.File, row.Line)}})
		base, head := pair(cause.Cost{Metric: v.Metric, Base: row.Base, Head: row.Head, Errors: row.Errors}, row.Changed)
		if !w.compared {
			line.Cells = append(line.Cells, head, shareOf(v.Metric, row.Head/v.Head, row.Head, row.Errors[cause.Head]))
			continue
		}
		change := "within noise"
		size := estimate(math.Abs(row.Head-row.Base), math.Hypot(row.Errors[cause.Base], row.Errors[cause.Head]), v.Metric)
		if row.Changed && row.Head > row.Base {
			change, line.Tone = size+" more", document.Bad
		} else if row.Changed {
			change, line.Tone = size+" less", document.Good
		}
		line.Cells = append(line.Cells, base, head, change)
	}
	return t
}
