package document

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/tare/tare/internal/text/phrase"
)

// commentLimit is in bytes. GitHub takes 65,536 characters, and whatever posts a
// comment may add a marker or a link.
const commentLimit = 65_000

// longText is the most bytes of one text that an abridged document shows.
const longText = 500

// An abridgement chooses what to keep of a document. Its passages are its
// warnings, facts, paragraphs, notes and listings, most urgent first.
type abridgement struct {
	*Document
	blocks   []Block
	ranked   []*Line       // the most urgent first
	rank     map[*Line]int // the index in ranked
	passages int
}

// abridge returns as much of d as fits in limit bytes of Markdown. Where both
// are plenty, passages and the lines of tables get half the room each.
func abridge(d *Document, limit int) []byte {
	d = Rewriter{Text: clip, Output: clip}.Rewrite(d)
	a := abridgement{Document: d, blocks: resolve(d.Blocks, false), rank: make(map[*Line]int), passages: len(d.Warnings) + len(d.Facts)}
	var totals, others []*Line
	for _, block := range a.blocks {
		switch b := block.(type) {
		case Paragraph, Note, Listing:
			a.passages++
		case *Table:
			for _, section := range b.Sections {
				for i := range section.Lines {
					if section.Totals {
						totals = append(totals, &section.Lines[i])
					} else {
						others = append(others, &section.Lines[i])
					}
				}
			}
		}
	}
	slices.SortStableFunc(others, byUrgency)
	a.ranked = append(totals, others...)
	for i, line := range a.ranked {
		a.rank[line] = i
	}

	most := func(n, limit int, keep func(int) *Document) int {
		return sort.Search(n, func(i int) bool { return len(WholeMarkdown(keep(i+1))) > limit })
	}
	passages := most(a.passages, limit/2, func(n int) *Document { return a.keep(0, n) })
	lines := most(len(a.rank), limit, func(n int) *Document { return a.keep(n, passages) })
	passages = most(a.passages, limit, func(n int) *Document { return a.keep(lines, n) })
	return WholeMarkdown(a.keep(lines, passages))
}

// keep returns a document with only so many lines and passages.
func (a abridgement) keep(lines, passages int) *Document {
	d := &Document{Title: a.Title, Warnings: a.Warnings[:min(passages, len(a.Warnings))]}
	room := passages - len(d.Warnings)
	d.Facts = a.Facts[:min(room, len(a.Facts))]
	room -= len(d.Facts)

	var heading []Block // waits for something to stand over
	for _, block := range a.blocks {
		var kept Block
		switch b := block.(type) {
		case Heading:
			heading = []Block{b}
		case *Table:
			if t := a.table(b, lines); len(t.Sections) > 0 {
				kept = t
			}
		case Paragraph, Note, Listing:
			room--
			if room >= 0 {
				kept = b
			}
		}
		if kept != nil {
			d.Add(append(heading, kept)...)
			heading = nil
		}
	}
	d.Add(a.apology(lines, passages))
	return d
}

// table returns the lines of t that rank among the first so many, with their footnotes.
func (a abridgement) table(t *Table, lines int) *Table {
	short := &Table{Columns: t.Columns}
	for _, section := range t.Sections {
		kept := Section{Caption: section.Caption}
		for i, line := range section.Lines {
			if a.rank[&section.Lines[i]] >= lines {
				continue
			}
			line.Footnotes = each(line.Footnotes, func(n int) int { return short.Cite(t.Footnotes[n-1])[0] })
			kept.Lines = append(kept.Lines, line)
		}
		if kept.Lines != nil {
			short.Sections = append(short.Sections, kept)
		}
	}
	return short
}

// apology says what was cut.
func (a abridgement) apology(lines, passages int) Paragraph {
	var cut []string
	if n := len(a.rank) - lines; n > 0 {
		cut = append(cut, fmt.Sprintf("the least urgent %d of %s%s", n, phrase.Count(len(a.rank), "row"), a.groupsCut(lines)))
	}
	if n := a.passages - passages; n > 0 {
		cut = append(cut, "the last "+phrase.Count(n, "remark"))
	}
	return Paragraph(fmt.Sprintf("Cut to fit in a GitHub comment: %s. -format html, text or json has everything.",
		cmp.Or(strings.Join(cut, ", and "), "the ends of long texts")))
}

// groupsCut counts the lines beyond the first so many by their groups, most urgent first.
func (a abridgement) groupsCut(lines int) string {
	var counts []string
	for _, group := range groupsOf(a.ranked[lines:]) {
		counts = append(counts, fmt.Sprintf("%d %s", len(group), group[0].Group))
	}
	if counts == nil {
		return ""
	}
	return " (" + clip(strings.Join(counts, ", ")) + ")"
}

func clip(text string) string { return phrase.Clip(text, longText) }
