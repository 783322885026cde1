package document

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
)

// Markdown renders d as a comment on GitHub. If that would be too long for one,
// it cuts what is least urgent, and says so.
func Markdown(d *Document) []byte {
	if whole := WholeMarkdown(d); len(whole) <= commentLimit {
		return whole
	}
	return abridge(d, commentLimit)
}

// WholeMarkdown renders d as GitHub shows it, however long that is.
func WholeMarkdown(d *Document) []byte {
	var out bytes.Buffer
	fmt.Fprintf(&out, "### %s\n", escape(d.Title))
	for _, fact := range d.Facts {
		fmt.Fprintf(&out, "\n%s\n", escapeLine(fact))
	}

	for _, block := range resolve(d.Blocks, false) {
		switch b := block.(type) {
		case Heading:
			fmt.Fprintf(&out, "\n#### %s\n", escape(string(b)))
		case Paragraph:
			fmt.Fprintf(&out, "\n%s\n", escapeLine(string(b)))
		case Note:
			markdownNote(&out, "", b)
		case Listing:
			markdownCode(&out, listingLines(b))
		case *Table:
			markdownTable(&out, b)
		}
	}
	for _, w := range d.Warnings {
		markdownNote(&out, "**Warning:** ", Note{Diagnostic: w})
	}
	return out.Bytes()
}

func markdownTable(out *bytes.Buffer, t *Table) {
	header, rule := "|", "|"
	for _, column := range t.Columns {
		header += " " + escape(column.Name) + " |"
		if column.Numeric {
			rule += " --: |"
		} else {
			rule += " --- |"
		}
	}
	for _, section := range t.Sections {
		if section.Caption != "" {
			fmt.Fprintf(out, "\n**%s**\n", escape(section.Caption))
		}
		fmt.Fprintf(out, "\n%s\n%s\n", header, rule)
		for _, line := range section.Lines {
			cells := each(line.Cells, escape)
			last := &cells[len(cells)-1]
			if line.Tone != "" && line.Tone != Doubtful && *last != "" {
				*last = "**" + *last + "**"
			}
			*last += escape(markers(line))
			fmt.Fprintf(out, "| %s |\n", strings.Join(cells, " | "))
		}
	}
	for i, note := range t.Footnotes {
		markdownNote(out, fmt.Sprintf("\\[%d\\] ", i+1), note)
	}
}

func markdownNote(out *bytes.Buffer, marker string, n Note) {
	fmt.Fprintf(out, "\n%s%s\n", marker, escapeLine(n.String()))
	markdownCode(out, firstLines(n.Output))
}

// markdownCode writes indented code which, unlike a fence, cannot be closed from within.
func markdownCode(out *bytes.Buffer, lines []string) {
	if len(lines) > 0 {
		fmt.Fprintln(out)
	}
	for _, line := range lines {
		fmt.Fprintf(out, "    %s\n", inert(line))
	}
}

// listMarker matches up to the character that would make a line a list or a rule.
var listMarker = regexp.MustCompile(`^(\d*)([-+.)](?: |$)|-[- ]*$)`)

// escapeLine makes text show as itself where it starts a line.
func escapeLine(text string) string {
	return listMarker.ReplaceAllString(strings.TrimLeft(escape(text), " "), `$1\$2`)
}

var escapes = strings.NewReplacer(
	"<", "&lt;", ">", "&gt;", "&", "&amp;",
	`\`, `\\`, "`", "\\`", "*", `\*`, "_", `\_`, "[", `\[`, "]", `\]`, "|", `\|`, "~", `\~`, "#", `\#`, "$", `\$`, "!", `\!`,
	"@", "@&#8203;", // a backslash would not keep GitHub from notifying someone
)

// escape makes text show as itself within a line or a table cell.
func escape(text string) string { return escapes.Replace(inert(text)) }
