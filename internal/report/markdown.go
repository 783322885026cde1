package report

import (
	"bytes"
	"fmt"
	"strings"
)

// Markdown renders d as GitHub shows it.
func Markdown(d *Document) []byte {
	var out bytes.Buffer
	fmt.Fprintf(&out, "### %s\n", escape(d.Title))
	for _, fact := range d.Facts {
		fmt.Fprintf(&out, "\n%s\n", escape(fact))
	}

	for _, section := range d.Sections {
		if section.Caption != "" {
			fmt.Fprintf(&out, "\n**%s**\n", escape(section.Caption))
		}
		header, rule := "|", "|"
		for _, column := range d.Columns {
			header += " " + column.Name + " |"
			if column.Numeric {
				rule += " --: |"
			} else {
				rule += " --- |"
			}
		}
		fmt.Fprintf(&out, "\n%s\n%s\n", header, rule)
		for _, line := range section.Lines {
			cells := make([]string, len(line.Cells))
			for i, cell := range line.Cells {
				cells[i] = escape(cell)
			}
			verdict := &cells[len(cells)-1]
			if line.Verdict.Differs() {
				*verdict = "**" + *verdict + "**"
			}
			*verdict += escape(markers(line))
			fmt.Fprintf(&out, "| %s |\n", strings.Join(cells, " | "))
		}
	}

	for i, note := range d.Footnotes {
		fmt.Fprintf(&out, "\n\\[%d\\] %s\n", i+1, escape(withRemedy(note.Text, note.Remedy)))
		if note.Output != "" {
			fmt.Fprintln(&out)
		}
		for _, line := range firstLines(note.Output) {
			// Indented code, unlike a fence, cannot be closed from within.
			fmt.Fprintf(&out, "    %s\n", Printable(line))
		}
	}
	for _, remark := range d.Remarks {
		fmt.Fprintf(&out, "\n%s\n", escape(remark))
	}
	for _, w := range d.Warnings {
		fmt.Fprintf(&out, "\n**Warning:** %s\n", escape(withRemedy(w.Message, w.Remedy)))
	}
	return out.Bytes()
}

func withRemedy(text, remedy string) string {
	if remedy == "" {
		return text
	}
	return text + "; " + remedy
}

// escape makes text show as itself within a line or a table cell.
func escape(text string) string {
	var safe strings.Builder
	for _, r := range Printable(text) {
		switch r {
		case '<':
			safe.WriteString("&lt;")
		case '>':
			safe.WriteString("&gt;")
		case '&':
			safe.WriteString("&amp;")
		case '\\', '`', '*', '_', '[', ']', '|', '~', '#', '$', '!':
			safe.WriteString(`\` + string(r))
		case '@':
			// A backslash would not keep GitHub from notifying someone.
			safe.WriteString("@&#8203;")
		default:
			safe.WriteRune(r)
		}
	}
	return safe.String()
}
