package document

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tare/tare/internal/report/chart"
	"github.com/tare/tare/internal/result"
)

// saying returns a document that has text in every place that takes any.
func saying(text string) *Document {
	note := Note{result.Diagnostic{Message: text, Remedy: text}, text}
	detail := func() []Block { return []Block{Paragraph(text)} }
	return &Document{
		Title: text, Facts: []string{text}, Warnings: []result.Diagnostic{{Message: text, Remedy: text}},
		Blocks: []Block{
			Heading(text), Heading(text), Heading(text), Heading(text), Paragraph(text), note,
			Listing{text, []SourceLine{{Number: 1, Text: text, Margin: text, Marked: true}, {Text: text, Note: text, Sign: Added}}},
			Plot(text, chart.Chart{Title: text}),
			&Table{Columns: []Column{{Name: text}, {Name: text}}, Footnotes: []Note{note}, Sections: []Section{{Caption: text, Lines: []Line{
				{Cells: []string{text, text}, Group: text, Footnotes: []int{1}, Detail: detail},
				{Cells: []string{text, text}, Detail: detail, Open: true},
			}}}},
		},
	}
}

// unpacked returns the details of a page's closed lines.
func unpacked(t *testing.T, page []byte) (details []string) {
	for _, pack := range regexp.MustCompile(`(?m)^<div>(.*)</div>$`).FindAllSubmatch(page, -1) {
		var some []string
		zip, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, bytes.NewReader(pack[1])))
		if err == nil {
			err = json.NewDecoder(zip).Decode(&some)
		}
		if err != nil {
			t.Fatal(err)
		}
		details = append(details, some...)
	}
	return details
}

func TestTextIsNeverMarkup(t *testing.T) {
	const hostile = `"'></title></script><img src=x>`
	page := HTML(saying(hostile))
	if bytes.Contains(page, []byte("<img")) || bytes.Count(page, []byte("<")) != bytes.Count(HTML(saying("plain")), []byte("<")) {
		t.Errorf("text became markup:\n%s", page)
	}
	if details := unpacked(t, page); len(details) != 1 || details[0] != "<p>"+html.EscapeString(hostile)+"</p>\n" {
		t.Errorf("the details are %q", details)
	}
	for line := range strings.Lines(string(Markdown(saying(hostile)))) {
		if strings.Contains(line, "<") && !strings.HasPrefix(line, "    ") {
			t.Errorf("Markdown has markup outside code: %s", line)
		}
	}
}

func TestMarkdownStartsNoList(t *testing.T) {
	for text, want := range map[string]string{
		"- a": `\- a`, "+ a": `\+ a`, "12. a": `12\. a`, "---": `\---`, "    a": "a", "-v lists them": "-v lists them", "1.5x": "1.5x", "=1+1": "=1+1",
	} {
		if got := escapeLine(text); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}

func TestPolicyAllowsOnlyThePage(t *testing.T) {
	own := Figure{Markup: "<b>x</b>", Style: "b { color: red }\r\n", Script: "// mine\r\nconsole.log(1 < 2)"}
	page := string(HTML(&Document{Blocks: []Block{own, own}}))
	policy := html.UnescapeString(regexp.MustCompile(`Policy" content="(.*)"`).FindStringSubmatch(page)[1])
	sources := regexp.MustCompile(`(?s)<(?:script|style)>(.*?)</(?:script|style)>`).FindAllStringSubmatch(page, -1)
	for _, source := range sources {
		if sum := sha256.Sum256([]byte(source[1])); !strings.Contains(policy, base64.StdEncoding.EncodeToString(sum[:])) {
			t.Errorf("the policy forbids %.40q", source[1])
		}
	}
	if len(sources) != 4 || !strings.HasPrefix(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") || strings.Contains(page, "\r") {
		t.Errorf("%d scripts and styles, under %s", len(sources), policy)
	}
}

func TestAssetsAreASCII(t *testing.T) {
	if found := regexp.MustCompile(`[^[:ascii:]]`).FindAllString(pageStyle+pageScript+chart.CSS, -1); found != nil {
		t.Errorf("escape %q", found)
	}
}

func TestChoice(t *testing.T) {
	d := &Document{Blocks: []Block{Choice{Plain: []Block{Paragraph("meagre")}, Page: func() []Block { return []Block{Paragraph("lavish")} }}}}
	for want, outputs := range map[string][][]byte{"meagre": {Text(d, false), Markdown(d)}, "lavish": {HTML(d)}} {
		for _, out := range outputs {
			if got := regexp.MustCompile("meagre|lavish").FindAll(out, -1); len(got) != 1 || string(got[0]) != want {
				t.Errorf("got %s, want %s", got, want)
			}
		}
	}
}

func TestMarkdownCutsTheLeastUrgent(t *testing.T) {
	table := &Table{Columns: []Column{{Name: "name"}, {Name: "verdict"}}, Sections: []Section{{}, {Totals: true, Lines: []Line{{Cells: []string{"geomean", ""}}}}}}
	for i := range 9000 {
		kind := []Line{{Group: "same"}, {Group: "better", Tone: Good}, {Group: "worse", Tone: Bad}}[i%3]
		kind.Cells, kind.Weight = []string{fmt.Sprint("row", i), kind.Group}, float64(i)
		if i == 0 || i == 8999 {
			kind.Footnotes = table.Cite(NewNote(fmt.Sprint("about row", i), ""))
		}
		table.Sections[0].Lines = append(table.Sections[0].Lines, kind)
	}
	out := string(Markdown(&Document{Blocks: []Block{table, Paragraph("a remark")}, Warnings: []result.Diagnostic{{Message: "a warning"}}}))
	if len(out) > 65_536 || len(out) < 64_000 {
		t.Errorf("%d bytes", len(out))
	}
	kept := strings.Count(out, "| row")
	for text, want := range map[string]bool{
		`| row8999 | **worse** \[1\] |`: true, `\[1\] about row8999`: true, "| row2 |": false, "about row0": false, "**better**": false,
		"geomean": true, "a remark": true, "a warning": true,
		fmt.Sprintf("the least urgent %d of 9001 rows (%d worse, 3000 better, 3000 same)", 9000-kept, 3000-kept): true,
	} {
		if strings.Contains(out, text) != want {
			t.Errorf("has %q: %t\n%s", text, !want, out[len(out)-300:])
		}
	}
}

func TestAbridgedAlwaysFits(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Repeat(rapid.SampledFrom([]string{"a", "@", "速", "\x00", "a\n"}).Draw(t, "piece"), rapid.IntRange(1, 1000).Draw(t, "length"))
		d := saying(text)
		for range rapid.IntRange(0, 3).Draw(t, "copies") {
			d.Add(saying(text).Blocks...)
		}
		const limit = 12_000 // room for a title and an apology of the worst kind
		if out := abridge(d, limit); len(out) > limit || !bytes.Contains(out, []byte("Cut to fit")) {
			t.Fatalf("%d bytes:\n%s", len(out), out)
		}
	})
}
