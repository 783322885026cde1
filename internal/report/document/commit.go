package document

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// commitWidth is the most columns that a line of a commit message has.
const commitWidth = 72

// A Repeat is the command that makes a report again. The zero Repeat is none.
type Repeat struct {
	Lead  string   // the words that introduce it
	Words []string // unquoted, the program first
}

// Commit renders d for a commit message: plain text of at most 72 columns, with the facts
// after the blocks, and then the command. It leaves out pictures, and the remedies of
// footnotes and warnings, which are for whoever measures.
func Commit(d *Document, repeat Repeat) []byte {
	w := new(commitWriter)
	w.wrap("", "", d.Title)
	var previous Block
	for _, block := range resolve(d.Blocks, false) {
		if _, ok := block.(Figure); ok {
			continue
		}
		if !follows(previous, block) {
			w.line("")
		}
		w.block(block)
		previous = block
	}
	if len(d.Warnings)+len(d.Facts) > 0 {
		w.line("")
	}
	for _, warning := range d.Warnings {
		w.wrap("", "  ", "Warning: "+warning.Message)
	}
	for _, fact := range d.Facts {
		w.wrap("", "  ", fact)
	}
	if repeat.Words != nil {
		w.line("")
		w.wrap("", "", repeat.Lead)
		for _, line := range foldCommand(repeat.Words) {
			w.line(line)
		}
	}
	return w.Bytes()
}

// MarkdownWith is [Markdown], followed by the command, which is never cut.
func MarkdownWith(d *Document, repeat Repeat) []byte {
	var end bytes.Buffer
	if repeat.Words != nil {
		fmt.Fprintf(&end, "\n%s\n", escapeLine(repeat.Lead))
		markdownCode(&end, []string{CommandLine(repeat.Words)})
	}
	if end.Len() > commentLimit/2 {
		end.Reset() // the results matter more
	}
	out := WholeMarkdown(d)
	if room := commentLimit - end.Len(); len(out) > room {
		out = abridge(d, room)
	}
	return append(out, end.Bytes()...)
}

type commitWriter struct{ bytes.Buffer }

// misread matches the start of a line that git takes for a comment, or for the start of a patch or a mail.
var misread = regexp.MustCompile(`^(#|---|diff -|Index: |From )`)

// line writes a line that fits, if need be after a space that keeps git from misreading it.
func (w *commitWriter) line(text string) {
	if misread.MatchString(text) {
		text = " " + text
	}
	w.WriteString(strings.TrimRightFunc(text, unicode.IsSpace) + "\n")
}

// wrap writes text in lines, the first after one prefix and the rest after another.
func (w *commitWriter) wrap(first, rest, text string) {
	prefix, line := first, ""
	room := func() int { return commitWidth - max(columns(prefix), 1) }
	flush := func() {
		w.line(prefix + line)
		prefix, line = rest, ""
	}
	for word := range strings.FieldsSeq(inert(text)) {
		if line != "" && columns(line+" "+word) <= room() {
			line += " " + word
			continue
		}
		if line != "" {
			flush()
		}
		for columns(word) > room() {
			line, word = cutName(word, room())
			flush()
		}
		line = word
	}
	flush()
}

func (w *commitWriter) block(block Block) {
	switch b := block.(type) {
	case Heading:
		w.wrap("", "", string(b)+":")
	case Paragraph:
		w.wrap("", "  ", string(b))
	case Note:
		w.wrap("", "   ", b.Message)
		if b.Remedy != "" {
			w.wrap("   ", "   ", b.Remedy)
		}
	case *Table:
		w.table(b)
	default:
		// Code keeps its layout, and loses the ends of long lines.
		text := strings.TrimLeft(string(Text(&Document{Blocks: []Block{block}}, false)), "\n")
		for line := range strings.Lines(text) {
			w.line(shorten(strings.TrimRight(line, "\n"), commitWidth-1))
		}
	}
}

// table writes t in columns. While those are too wide, it takes the first of them, if that
// holds names, and puts each name on a line of its own above its figures.
func (w *commitWriter) table(t *Table) {
	header, cells := tableCells(t)
	hoisted := 0
	align, fits := commitAligner(t, header, cells, hoisted)
	for !fits && hoisted < len(header)-1 && !t.Columns[hoisted].Numeric {
		hoisted++
		align, fits = commitAligner(t, header, cells, hoisted)
	}
	if fits {
		w.line(align(header))
	}
	for _, section := range t.Sections {
		if section.Caption != "" {
			w.wrap("", "  ", section.Caption+":")
		}
		var above []string
		for _, line := range section.Lines {
			row, marks := each(line.Cells, inert), markers(line)
			names := newNames(above, row[:hoisted])
			above = row[:hoisted]
			crowded := fits && columns(align(row)+marks) > commitWidth
			if crowded && len(names) > 0 {
				names[len(names)-1] += marks
				marks, crowded = "", false
			}
			for _, name := range names {
				indent := name[:len(name)-len(strings.TrimLeft(name, " "))]
				w.wrap(indent, indent+" ", name)
			}
			switch {
			case !fits:
				w.wrap("  ", "    ", labelled(header[hoisted:], row[hoisted:])+marks)
			case crowded:
				w.line(align(row))
				w.wrap("    ", "    ", marks)
			default:
				w.line(align(row) + marks)
			}
		}
	}
	if len(t.Footnotes) > 0 {
		w.line("")
	}
	for i, note := range t.Footnotes {
		w.wrap(fmt.Sprintf("[%d] ", i+1), "    ", note.Message)
	}
}

// labelled returns the cells of a line that no columns can hold, each after its column's name.
func labelled(header, row []string) string {
	var parts []string
	for i, cell := range row {
		if cell != "" {
			parts = append(parts, header[i]+": "+cell)
		}
	}
	return strings.Join(parts, "; ")
}

// tableCells returns the names of t's columns, and the cells of all its lines.
func tableCells(t *Table) (header []string, cells [][]string) {
	for _, column := range t.Columns {
		header = append(header, inert(column.Name))
	}
	for _, section := range t.Sections {
		for _, line := range section.Lines {
			cells = append(cells, each(line.Cells, inert))
		}
	}
	return header, cells
}

// commitAligner returns a function that lays out a line's cells but for the first few, and
// whether all of t then fits. It leaves out the columns that are empty.
func commitAligner(t *Table, header []string, cells [][]string, hoisted int) (align func([]string) string, fits bool) {
	widths := make([]int, len(header))
	for _, row := range cells {
		for i := hoisted; i < len(row); i++ {
			if row[i] != "" {
				widths[i] = max(widths[i], columns(row[i]), columns(header[i]))
			}
		}
	}
	align = func(row []string) string {
		var padded []string
		for i, cell := range row {
			padding := strings.Repeat(" ", max(widths[i]-columns(cell), 0))
			switch {
			case widths[i] == 0:
			case t.Columns[i].Numeric:
				padded = append(padded, padding+cell)
			default:
				padded = append(padded, cell+padding)
			}
		}
		return strings.TrimRight("  "+strings.Join(padded, "  "), " ")
	}
	tooWide := func(row []string) bool { return columns(align(row)) > commitWidth }
	return align, !tooWide(header) && !slices.ContainsFunc(cells, tooWide)
}

// newNames returns the lines that name a row, given the names of the one above: its first
// name if that is another, and beneath that the rest.
func newNames(above, names []string) (lines []string) {
	if slices.Equal(above, names) {
		return nil
	}
	if above == nil || above[0] != names[0] {
		lines = append(lines, strings.TrimSpace(names[0]))
	}
	rest := slices.DeleteFunc(slices.Clone(names[1:]), func(name string) bool { return name == "" })
	if len(rest) > 0 {
		lines = append(lines, " "+strings.TrimSpace(strings.Join(rest, ", ")))
	}
	return lines
}
