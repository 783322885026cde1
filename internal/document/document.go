// Package document is the one model of a report for people, with a renderer for
// each format. A Document holds only finished text, any of which may come from
// a user. A renderer lays it out and escapes it, and computes nothing.
package document

import (
	"html/template"

	"github.com/tare/tare/internal/result"
)

// A Document is a report for people.
type Document struct {
	Title    string
	Facts    []string // lines under the title
	Blocks   []Block
	Warnings []result.Warning
}

// Add appends blocks to d.
func (d *Document) Add(blocks ...Block) { d.Blocks = append(d.Blocks, blocks...) }

// A Block is a Heading, Paragraph, Note, Listing, Figure or *Table.
type Block interface{ isBlock() }

func (Heading) isBlock()   {}
func (Paragraph) isBlock() {}
func (Note) isBlock()      {}
func (Listing) isBlock()   {}
func (Figure) isBlock()    {}
func (*Table) isBlock()    {}

// A Heading names the blocks that follow it.
type Heading string

// A Paragraph is some sentences. In text, a run of them is a run of lines.
type Paragraph string

// A Note is a finding, with what to do about it.
type Note struct {
	Text   string
	Remedy string // may be empty
	Output string // what a failure printed; may be empty
}

// String returns the finding and its remedy as one sentence.
func (n Note) String() string {
	if n.Remedy == "" {
		return n.Text
	}
	return n.Text + "; " + n.Remedy
}

// A Listing is lines of source code.
type Listing struct {
	Caption string // may be empty
	Lines   []SourceLine
}

// A SourceLine is one line of a Listing.
type SourceLine struct {
	Number int
	Text   string
	Margin string // such as what the line cost
	Marked bool   // it is what the listing is about
}

// A Figure is a picture, which only HTML shows.
type Figure struct {
	Caption string
	Markup  template.HTML // whoever makes it escapes users' text

	// Style and Script go into the page once, however many figures give them.
	Style  template.CSS
	Script template.JS
}

// A Table is sections of lines, all in the same columns.
type Table struct {
	Columns   []Column
	Sections  []Section
	Footnotes []Note // numbered from 1
}

// A Column is a heading of a table.
type Column struct {
	Name    string
	Numeric bool // aligned to the right
}

// A Section is some lines of a table, under an optional caption.
type Section struct {
	Caption string
	Lines   []Line
}

// A Line is one row of a table.
type Line struct {
	Cells     []string // one for each column
	Tone      Tone
	Footnotes []int
}

// A Tone colours a line. Its last cell must say the same in words.
type Tone string

// The tones. The zero Tone is plain.
const (
	Good     Tone = "good"
	Bad      Tone = "bad"
	Notable  Tone = "notable" // neither good nor bad
	Doubtful Tone = "doubtful"
)

// Cite returns the number of a footnote, adding it if its text is new.
func (t *Table) Cite(note Note) int {
	for i, old := range t.Footnotes {
		if old.Text == note.Text {
			return i + 1
		}
	}
	t.Footnotes = append(t.Footnotes, note)
	return len(t.Footnotes)
}
