// Package document is the one model of a report for people, with a renderer for
// each format. A Document holds only finished text, any of which may come from
// a user. A renderer lays it out and escapes it, and computes nothing.
package document

import (
	"cmp"
	"html/template"
	"slices"
	"strings"

	"github.com/tare/tare/internal/report/chart"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/text/distinct"
)

// A Document is a report for people.
type Document struct {
	Title    string
	Facts    []string // lines under the title
	Blocks   []Block
	Warnings []result.Diagnostic
}

// Add appends blocks to d.
func (d *Document) Add(blocks ...Block) { d.Blocks = append(d.Blocks, blocks...) }

// A Block is a Heading, Paragraph, Note, Listing, Figure, Choice or *Table.
type Block interface{ isBlock() }

func (Heading) isBlock()   {}
func (Paragraph) isBlock() {}
func (Note) isBlock()      {}
func (Listing) isBlock()   {}
func (Figure) isBlock()    {}
func (Choice) isBlock()    {}
func (*Table) isBlock()    {}

// A Heading names the blocks that follow it.
type Heading string

// A Paragraph is some sentences. In text, a run of them is a run of lines.
type Paragraph string

// Paragraphs returns a paragraph for each text.
func Paragraphs(texts ...string) (blocks []Block) {
	for _, text := range texts {
		blocks = append(blocks, Paragraph(text))
	}
	return blocks
}

// A Note is a diagnostic as a reader sees it. Its remedy may be empty.
type Note struct {
	result.Diagnostic
	Output string // what a failure printed; may be empty
}

// NewNote returns a note that only people read, and that so needs no code.
func NewNote(message, remedy string) Note {
	return Note{Diagnostic: result.Diagnostic{Message: message, Remedy: remedy}}
}

// String returns the finding and its remedy as one sentence.
func (n Note) String() string {
	if n.Remedy == "" {
		return n.Message
	}
	return n.Message + "; " + n.Remedy
}

// A Listing is lines of source code.
type Listing struct {
	Caption string // may be empty
	Lines   []SourceLine
}

// A SourceLine is one line of a Listing.
type SourceLine struct {
	Number int // zero for none
	Text   string
	Margin string // such as what the line cost
	Note   string // follows the text, and is no part of it
	Marked bool   // it is what the listing is about
	Over   bool   // it heads the lines that follow, as source does its instructions
	Sign   Sign
}

// A Sign says that a line of a difference is on one side only.
type Sign string

// The signs.
const (
	Added   Sign = "added"
	Removed Sign = "removed"
)

// Symbol returns the character that a difference has for s, or nothing.
func (s Sign) Symbol() string { return map[Sign]string{Added: "+", Removed: "-"}[s] }

// A Figure is a picture, which only HTML shows.
type Figure struct {
	Caption string
	Markup  template.HTML // whoever makes it escapes users' text

	// Style and Script go into the page once, however many figures give them.
	// The page runs no other script, heeds no onclick or style attribute, and loads
	// nothing. Colours follow it if they are its variables or use light-dark().
	Style  template.CSS
	Script template.JS
}

// A Choice is one thing said in two ways, since a page has room for more. Neither
// way holds another Choice.
type Choice struct {
	Plain []Block        // for text and Markdown
	Page  func() []Block // for HTML
}

// resolve returns blocks with each Choice made.
func resolve(blocks []Block, page bool) (resolved []Block) {
	for _, block := range blocks {
		switch choice, ok := block.(Choice); {
		case !ok:
			resolved = append(resolved, block)
		case page:
			resolved = append(resolved, choice.Page()...)
		default:
			resolved = append(resolved, choice.Plain...)
		}
	}
	return resolved
}

// A Table is sections of lines, all in the same columns.
type Table struct {
	Columns   []Column
	Sections  []Section
	Footnotes []Note // numbered from 1
	Nested    bool   // some lines belong to one above them, so a page does not sort them

	// Scale, in HTML, heads a column of the lines' pictures, before the last
	// column. Style goes into the page for them, as a figure's does.
	Scale template.HTML
	Style template.CSS
}

// A Column is a heading of a table.
type Column struct {
	Name    string
	Numeric bool // aligned to the right, and sorted by value
	Minor   bool // a narrow page may leave it out
}

// A Section is some lines of a table, under an optional caption.
type Section struct {
	Caption string
	Lines   []Line
	Totals  bool // it sums up the others, so it is neither sorted nor cut
}

// A Line is one row of a table.
type Line struct {
	Cells     []string // one for each column
	Tone      Tone
	Footnotes []int

	// Weight says which lines of one tone to keep longest, if some must be cut.
	Weight float64

	// The rest is only for HTML.
	Group   string         // a word to count and filter lines by
	Picture template.HTML  // drawn to the table's Scale
	Detail  func() []Block // what opening the line shows: neither headings nor lines that open
	Open    bool           // the detail shows from the start
}

// A Tone colours a line, as it does a series. The line's last cell must say the same in words.
type Tone = chart.Tone

// The tones of a line. The zero Tone is plain.
const (
	Good     = chart.Good
	Bad      = chart.Bad
	Notable  = chart.Notable
	Doubtful = chart.Doubtful
)

// Columns returns a column for each name. One whose name begins with > is numeric,
// and one whose name ends with ? is minor.
func Columns(names ...string) (columns []Column) {
	for _, name := range names {
		var c Column
		c.Name, c.Numeric = strings.CutPrefix(name, ">")
		c.Name, c.Minor = strings.CutSuffix(c.Name, "?")
		columns = append(columns, c)
	}
	return columns
}

// NewTable returns a table with those [Columns] and one section, which has no lines yet.
func NewTable(names ...string) *Table {
	return &Table{Columns: Columns(names...), Sections: make([]Section, 1)}
}

// Add appends a line to t's last section, or to a new one if that has another
// caption. The result is valid until the next line is added.
func (t *Table) Add(caption string, line Line) *Line {
	if n := len(t.Sections); n == 0 || t.Sections[n-1].Caption != caption {
		t.Sections = append(t.Sections, Section{Caption: caption})
	}
	section := &t.Sections[len(t.Sections)-1]
	section.Lines = append(section.Lines, line)
	return &section.Lines[len(section.Lines)-1]
}

// AddLine adds a line of cells, under no caption.
func (t *Table) AddLine(cells ...string) *Line { return t.Add("", Line{Cells: cells}) }

// Cite returns the number of each footnote, and adds those whose text is new.
func (t *Table) Cite(notes ...Note) (numbers []int) {
	for _, note := range notes {
		at := slices.IndexFunc(t.Footnotes, func(old Note) bool { return old.Message == note.Message })
		if at < 0 {
			at, t.Footnotes = len(t.Footnotes), append(t.Footnotes, note)
		}
		numbers = append(numbers, at+1)
	}
	return numbers
}

// urgency orders tones by how much a reader needs to see them, most first.
func urgency(t Tone) int {
	return slices.Index([]Tone{Bad, Good, Notable, Doubtful, ""}, t)
}

// byUrgency orders lines likewise, and those of one tone by their weight.
func byUrgency(a, b *Line) int {
	return cmp.Or(urgency(a.Tone)-urgency(b.Tone), cmp.Compare(b.Weight, a.Weight))
}

// groupsOf returns the lines of each Group, in the order first seen.
func groupsOf(lines []*Line) [][]*Line {
	groups := distinct.Group(lines, func(l *Line) string { return l.Group })
	return slices.DeleteFunc(groups, func(group []*Line) bool { return group[0].Group == "" })
}
