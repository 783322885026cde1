package document

import (
	"bytes"
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/mattn/go-runewidth"
)

// outputLines is how much of a failure's output a report for people shows.
const outputLines = 12

// Text renders d for a terminal or a plain file. It leaves out d.Warnings, which
// belong on standard error.
func Text(d *Document, colour bool) []byte {
	w := &textWriter{colour: colour}
	w.line(bold, inert(d.Title))
	for _, fact := range d.Facts {
		w.line(faint, inert(fact))
	}
	var previous Block
	for _, block := range resolve(d.Blocks, false) {
		if _, ok := block.(Figure); ok {
			continue
		}
		if !follows(previous, block) {
			w.line("", "")
		}
		w.block(block)
		previous = block
	}
	return w.Bytes()
}

// follows reports whether next goes directly under previous, with no empty line.
func follows(previous, next Block) bool {
	_, paragraph := next.(Paragraph)
	_, listing := next.(Listing)
	switch previous.(type) {
	case Heading:
		return true
	case Paragraph:
		return paragraph || listing
	case Note:
		return listing
	}
	return false
}

// The parameters of a terminal's escape sequences.
const (
	bold  = "1"
	faint = "2"
)

type textWriter struct {
	bytes.Buffer
	colour bool
}

func (w *textWriter) paint(code, text string) string {
	if !w.colour || code == "" || text == "" {
		return text
	}
	return "\x1b[" + code + "m" + text + "\x1b[0m"
}

func (w *textWriter) line(code, text string) { fmt.Fprintln(w, w.paint(code, text)) }

func (w *textWriter) block(block Block) {
	switch b := block.(type) {
	case Heading:
		w.line(bold, inert(string(b)))
	case Paragraph:
		w.line("", inert(string(b)))
	case Note:
		w.note("", b)
	case Listing:
		w.listing(b)
	case *Table:
		w.table(b)
	}
}

func (w *textWriter) listing(l Listing) {
	lines := listingLines(l)
	if l.Caption != "" {
		w.line("", "    "+lines[0])
		lines = lines[1:]
	}
	for i, line := range l.Lines {
		code := colourOf(map[Sign]Tone{Added: Good, Removed: Bad}[line.Sign])
		if line.Over {
			code = bold
		}
		w.line(code, "    "+lines[i])
	}
}

func (w *textWriter) note(marker string, n Note) {
	w.line("", marker+inert(n.Message))
	if n.Remedy != "" {
		w.line("", "    "+inert(n.Remedy))
	}
	for _, line := range firstLines(n.Output) {
		w.line(faint, strings.TrimRight("    | "+inert(line), " "))
	}
}

func (w *textWriter) table(t *Table) {
	header := make([]string, len(t.Columns))
	for i, column := range t.Columns {
		header[i] = column.Name
	}
	align := aligner(t)
	for i, section := range t.Sections {
		if i > 0 {
			w.line("", "")
		}
		if section.Caption != "" {
			w.line(bold, inert(section.Caption))
		}
		if section.Caption != "" || i == 0 {
			w.line(faint, align(header))
		}
		for _, line := range section.Lines {
			w.line("", w.paint(colourOf(line.Tone), align(line.Cells))+markers(line))
		}
	}
	if len(t.Footnotes) > 0 {
		w.line("", "")
	}
	for i, note := range t.Footnotes {
		w.note(fmt.Sprintf("[%d] ", i+1), note)
	}
}

// listingLines lays out a listing for a font of fixed width.
func listingLines(l Listing) (lines []string) {
	const noteColumn = 36 // wider than most instructions, so that their notes line up
	var digits, margin int
	for _, line := range l.Lines {
		digits = max(digits, len(strconv.Itoa(line.Number)))
		margin = max(margin, runewidth.StringWidth(inert(line.Margin)))
	}
	if l.Caption != "" {
		lines = append(lines, inert(l.Caption))
	}
	for _, line := range l.Lines {
		mark, number := cmp.Or(line.Sign.Symbol(), " "), ""
		if line.Marked {
			mark = ">"
		}
		if line.Number != 0 {
			number = strconv.Itoa(line.Number)
		}
		code := inert(line.Text)
		if code != "" && line.Note != "" {
			code = runewidth.FillRight(code, noteColumn) + "  ; "
		}
		padded := runewidth.FillLeft(inert(line.Margin), margin)
		text := fmt.Sprintf("%s %s %*s | %s", mark, padded, digits, number, code+inert(line.Note))
		lines = append(lines, strings.TrimRight(text, " "))
	}
	return lines
}

// aligner returns a function that pads cells to the widths of t's columns.
func aligner(t *Table) func(cells []string) string {
	widths := make([]int, len(t.Columns))
	for i, column := range t.Columns {
		widths[i] = runewidth.StringWidth(inert(column.Name))
		for _, section := range t.Sections {
			for _, line := range section.Lines {
				widths[i] = max(widths[i], runewidth.StringWidth(inert(line.Cells[i])))
			}
		}
	}
	return func(cells []string) string {
		padded := make([]string, len(cells))
		for i, cell := range cells {
			if t.Columns[i].Numeric {
				padded[i] = runewidth.FillLeft(inert(cell), widths[i])
			} else {
				padded[i] = runewidth.FillRight(inert(cell), widths[i])
			}
		}
		return strings.TrimRight(strings.Join(padded, "  "), " ")
	}
}

func colourOf(tone Tone) string {
	return map[Tone]string{Bad: "31", Good: "32", Notable: "33", Doubtful: "33"}[tone]
}

func markers(line Line) string {
	var text string
	for _, n := range line.Footnotes {
		text += " [" + strconv.Itoa(n) + "]"
	}
	return text
}

func firstLines(output string) []string {
	if output == "" {
		return nil
	}
	lines := strings.Split(output, "\n")
	return lines[:min(len(lines), outputLines)]
}
