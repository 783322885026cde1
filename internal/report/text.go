package report

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/mattn/go-runewidth"

	"github.com/tare/tare/internal/compare"
)

// outputLines is how much of a failure's output a report for people shows.
const outputLines = 12

// Text renders d for a terminal or a plain file. It leaves out d.Warnings, which
// belong on standard error.
func Text(d *Document, colour bool) []byte {
	var out bytes.Buffer
	paint := func(code, text string) string {
		if !colour || code == "" || text == "" {
			return text
		}
		return "\x1b[" + code + "m" + text + "\x1b[0m"
	}
	fmt.Fprintln(&out, paint("1", Printable(d.Title)))
	for _, fact := range d.Facts {
		fmt.Fprintln(&out, paint("2", Printable(fact)))
	}

	header := make([]string, len(d.Columns))
	for i, column := range d.Columns {
		header[i] = column.Name
	}
	align := aligner(d)
	for i, section := range d.Sections {
		fmt.Fprintln(&out)
		if section.Caption != "" {
			fmt.Fprintln(&out, paint("1", Printable(section.Caption)))
		}
		if section.Caption != "" || i == 0 {
			fmt.Fprintln(&out, paint("2", align(header)))
		}
		for _, line := range section.Lines {
			fmt.Fprintln(&out, paint(colourOf(line.Verdict), align(line.Cells))+markers(line))
		}
	}

	if len(d.Footnotes) > 0 {
		fmt.Fprintln(&out)
	}
	for i, note := range d.Footnotes {
		fmt.Fprintf(&out, "[%d] %s\n", i+1, Printable(note.Text))
		if note.Remedy != "" {
			fmt.Fprintf(&out, "    %s\n", Printable(note.Remedy))
		}
		for _, line := range firstLines(note.Output) {
			fmt.Fprintln(&out, paint("2", strings.TrimRight("    | "+Printable(line), " ")))
		}
	}
	if len(d.Remarks) > 0 {
		fmt.Fprintln(&out)
	}
	for _, remark := range d.Remarks {
		fmt.Fprintln(&out, Printable(remark))
	}
	return out.Bytes()
}

// aligner returns a function that pads cells to the widths of d's columns.
func aligner(d *Document) func(cells []string) string {
	widths := make([]int, len(d.Columns))
	for i, column := range d.Columns {
		widths[i] = len(column.Name)
		for _, section := range d.Sections {
			for _, line := range section.Lines {
				widths[i] = max(widths[i], runewidth.StringWidth(Printable(line.Cells[i])))
			}
		}
	}
	return func(cells []string) string {
		padded := make([]string, len(cells))
		for i, cell := range cells {
			if d.Columns[i].Numeric {
				padded[i] = runewidth.FillLeft(Printable(cell), widths[i])
			} else {
				padded[i] = runewidth.FillRight(Printable(cell), widths[i])
			}
		}
		return strings.TrimRight(strings.Join(padded, "  "), " ")
	}
}

func colourOf(v compare.Verdict) string {
	switch v {
	case compare.Worse, compare.Failed:
		return "31"
	case compare.Better:
		return "32"
	case compare.Changed, compare.Unsure:
		return "33"
	}
	return ""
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

// Printable returns text as one line that a terminal only displays: control
// characters, and those that reorder text, appear as Go escapes.
func Printable(text string) string {
	var safe strings.Builder
	for _, r := range text {
		switch {
		case r == '\t':
			safe.WriteString("    ")
		case unicode.IsControl(r) || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp):
			safe.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		default:
			safe.WriteRune(r)
		}
	}
	return safe.String()
}
