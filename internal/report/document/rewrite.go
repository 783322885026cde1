package document

import (
	"slices"

	"github.com/tare/tare/internal/result"
)

// A Rewriter changes the texts of a document, but for the markup of its pictures.
type Rewriter struct {
	Text   func(string) string
	Output func(string) string // for what a program printed, and for warnings that may quote it
}

// Rewrite returns a copy of d with its texts changed.
func (w Rewriter) Rewrite(d *Document) *Document {
	return &Document{
		Title:    w.Text(d.Title),
		Facts:    each(d.Facts, w.Text),
		Blocks:   each(d.Blocks, w.block),
		Warnings: each(d.Warnings, w.warning),
	}
}

func each[T any](list []T, change func(T) T) []T {
	changed := slices.Clone(list)
	for i := range changed {
		changed[i] = change(changed[i])
	}
	return changed
}

func (w Rewriter) block(block Block) Block {
	switch b := block.(type) {
	case Heading:
		return Heading(w.Text(string(b)))
	case Paragraph:
		return Paragraph(w.Text(string(b)))
	case Note:
		return w.note(b)
	case Listing:
		return Listing{Caption: w.Text(b.Caption), Lines: each(b.Lines, w.sourceLine)}
	case Figure:
		b.Caption = w.Text(b.Caption)
		return b
	case Choice:
		return Choice{Plain: each(b.Plain, w.block), Page: w.later(b.Page)}
	case *Table:
		t := *b
		t.Columns = each(t.Columns, w.column)
		t.Sections = each(t.Sections, w.section)
		t.Footnotes = each(t.Footnotes, w.note)
		return &t
	}
	return block
}

// later rewrites blocks that are made only when they are wanted.
func (w Rewriter) later(blocks func() []Block) func() []Block {
	if blocks == nil {
		return nil
	}
	return func() []Block { return each(blocks(), w.block) }
}

func (w Rewriter) warning(warning result.Diagnostic) result.Diagnostic {
	warning.Message, warning.Remedy = w.Output(warning.Message), w.Text(warning.Remedy)
	return warning
}

func (w Rewriter) note(n Note) Note {
	return Note{w.warning(n.Diagnostic), w.Output(n.Output)}
}

func (w Rewriter) sourceLine(line SourceLine) SourceLine {
	line.Text, line.Note = w.Text(line.Text), w.Text(line.Note)
	return line
}

func (w Rewriter) column(c Column) Column {
	c.Name = w.Text(c.Name)
	return c
}

func (w Rewriter) section(s Section) Section {
	s.Caption, s.Lines = w.Text(s.Caption), each(s.Lines, w.line)
	return s
}

func (w Rewriter) line(l Line) Line {
	l.Cells, l.Detail = each(l.Cells, w.Text), w.later(l.Detail)
	return l
}
