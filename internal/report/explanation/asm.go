package explanation

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tare/tare/internal/analysis/asm"
	"github.com/tare/tare/internal/analysis/profdiff"
	"github.com/tare/tare/internal/report/document"
	"github.com/tare/tare/internal/text/phrase"
)

// instructions lists those of the hot functions, each under a line that sums it up.
func (w writer) instructions() (blocks []document.Block) {
	for _, f := range w.Instructions {
		summary := fmt.Sprintf("[asm] %s: %s %s", w.position(f.File, f.Line), profdiff.Short(f.Name), w.codeSummary(f))
		blocks = append(blocks, document.NewNote(summary, ""))
		if len(f.Rows) > 0 {
			blocks = append(blocks, w.codeListing(f))
		}
	}
	return blocks
}

// summedMarks are those that a summary counts. Reloads go with spills.
var summedMarks = []asm.Mark{asm.Bounds, asm.Call, asm.Spill, asm.Division}

// codeSummary is a predicate on a function's code.
func (w writer) codeSummary(f asm.Function) string {
	switch f.Shows {
	case asm.Identical:
		return "has the same instructions on both sides"
	case asm.Equivalent:
		return "has the same instructions on both sides, but for registers, frame offsets or jump targets"
	case asm.Difference:
		return differenceSummary(f)
	}
	side, where := cmp.Or(f.Head, f.Base), ""
	if w.compared && f.Head == nil {
		where = " in base"
	} else if w.compared {
		where = " in head"
	}
	parts := []string{phrase.Count(side.Instructions, "instruction")}
	for _, mark := range summedMarks {
		n := side.Marks[mark]
		if n > 0 {
			parts = append(parts, phrase.Count(n, string(mark)))
		}
	}
	return fmt.Sprintf("has %s of the samples%s (%d); %s", sampleShare(side.Share), where, side.Samples, strings.Join(parts, ", "))
}

// differenceSummary counts what came and went. Calls that only moved are left out.
func differenceSummary(f asm.Function) string {
	count := func(noun string, base, head int, changes []string) string {
		if len(changes) == 0 {
			return fmt.Sprintf("%ss %d -> %d", noun, base, head)
		}
		return fmt.Sprintf("%ss %d -> %d (%s)", noun, base, head, phrase.Some(changes))
	}
	parts := []string{count("instruction", f.Base.Instructions, f.Head.Instructions, bothWays(f.Added.Instructions, f.Removed.Instructions))}
	for _, mark := range summedMarks {
		changes := bothWays(f.Added.Marks[mark], f.Removed.Marks[mark])
		if mark == asm.Call {
			changes = slices.Concat(signed("+", f.CallsAdded), signed("-", f.CallsRemoved))
		}
		if f.Base.Marks[mark] != f.Head.Marks[mark] || len(changes) > 0 {
			parts = append(parts, count(string(mark), f.Base.Marks[mark], f.Head.Marks[mark], changes))
		}
	}
	return "differs: " + strings.Join(parts, ", ")
}

// bothWays says how many came and how many went, if the totals do not tell.
func bothWays(added, removed int) []string {
	if added == 0 || removed == 0 {
		return nil
	}
	return []string{fmt.Sprintf("+%d -%d", added, removed)}
}

func signed(sign string, functions []string) (names []string) {
	for _, function := range functions {
		names = append(names, sign+profdiff.Short(function))
	}
	return names
}

// sampleShare formats a share in whole percents, which is all that some hundred samples can tell.
func sampleShare(share float64) string {
	switch {
	case share == 0:
		return ""
	case share < 0.005:
		return "<1%"
	}
	return fmt.Sprintf("%.0f%%", 100*share)
}

// codeListing lays out a function's rows, each run of instructions under its line of source.
func (w writer) codeListing(f asm.Function) (l document.Listing) {
	const standsOut = 0.1 // of a function's samples; keeps all but a few instructions from being highlighted
	margin := func(row asm.Row) string { return sampleShare(row.Base + row.Head) }
	if f.Shows == asm.Difference {
		margin = func(row asm.Row) string { return fmt.Sprintf("%4s %4s", sampleShare(row.Base), sampleShare(row.Head)) }
		note := fmt.Sprintf("%d and %d samples in this function", f.Base.Samples, f.Head.Samples)
		l.Lines = append(l.Lines, document.SourceLine{Margin: "base head", Note: note})
	}
	for i, row := range f.Rows {
		line := document.SourceLine{Margin: margin(row), Note: string(row.Mark)}
		if row.Omitted > 0 {
			line.Note = "... " + phrase.Count(row.Omitted, "instruction")
			if row.OmittedChanges > 0 {
				line.Note += fmt.Sprintf(", %d changed", row.OmittedChanges)
			}
			l.Lines = append(l.Lines, line)
			continue
		}
		if row.File == f.File && filepath.Ext(f.File) == ".s" {
			line.Number = row.Line // the source would only say the same again
		} else if i == 0 || !sameLine(f.Rows[i-1], row) {
			l.Lines = append(l.Lines, sourceAbove(f, f.Rows[i:]))
		}
		line.Text = fmt.Sprintf("  %#5x  %s", row.Offset, row.Text)
		line.Sign = map[asm.Change]document.Sign{asm.Added: document.Added, asm.Removed: document.Removed}[row.Change]
		line.Marked = f.Shows == asm.Hot && row.Base+row.Head >= standsOut*cmp.Or(f.Head, f.Base).Share
		l.Lines = append(l.Lines, line)
	}
	return l
}

// sameLine reports whether two rows go under one line of source. Base's lines may have moved in head.
func sameLine(a, b asm.Row) bool {
	if a.Code != "" && (a.Change == asm.Removed) != (b.Change == asm.Removed) {
		return a.Code == b.Code
	}
	return a.File == b.File && a.Line == b.Line && a.Code == b.Code
}

// sourceAbove returns the line of source for the first of some rows, and for those after it that share it.
func sourceAbove(f asm.Function, rows []asm.Row) document.SourceLine {
	first, calledAt := rows[0], 0
	for _, row := range rows {
		if !sameLine(rows[0], row) {
			break
		}
		if first.Change == asm.Removed && row.Change != asm.Removed {
			first, calledAt = row, 0
		}
		if (first.Change == asm.Removed) == (row.Change == asm.Removed) {
			calledAt = cmp.Or(calledAt, row.InlinedAt)
		}
	}
	var notes []string
	if first.Inlined != "" {
		notes = append(notes, profdiff.Short(first.Inlined))
	}
	if first.File != f.File || first.Code == "" {
		notes = append(notes, filepath.Base(first.File))
	}
	if calledAt > 0 {
		notes = append(notes, fmt.Sprintf("inlined at line %d", calledAt))
	} else if first.Inlined != "" {
		notes = append(notes, "inlined")
	}
	if first.Change == asm.Removed {
		notes = append(notes, "in base")
	}
	return document.SourceLine{Number: first.Line, Text: first.Code, Note: strings.Join(notes, ", "), Over: true}
}
