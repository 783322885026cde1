package stat

import (
	"slices"
	"unicode/utf8"

	"github.com/mattn/go-runewidth"
)

// A grid aligns text in columns. A table may have many thousands of lines, so it
// keeps no cells: the table is drawn once to measure it, and once more to write it.
type grid struct {
	columns []gridColumn
	banners []banner

	writing bool
	out     []byte
	at      int // how wide the line is so far
}

type gridColumn struct {
	gap     int  // before it, unless it is empty
	right   bool // aligned so
	elastic bool // it takes up the room that a banner needs

	start, width int // the gap is part of both
}

// A banner is a heading over several columns.
type banner struct{ first, end, width int }

func widthOf(text []byte) int {
	width := len(text)
	for _, b := range text {
		switch {
		case b < utf8.RuneSelf:
		case b >= 0xcc: // nothing before U+0300 is wide or combines
			return (&runewidth.Condition{}).StringWidth(string(text))
		case !utf8.RuneStart(b):
			width--
		}
	}
	return width
}

// put sets text in a column of the current line. Any mark goes in the gap.
func (g *grid) put(column int, mark string, text []byte) {
	c, width := &g.columns[column], widthOf(text)
	switch {
	case len(text) == 0 && mark == "":
	case !g.writing:
		c.width = max(c.width, c.gap+width)
	case c.right:
		g.mark(c, mark)
		g.write(c.start+c.width-width, text, width)
	default:
		g.mark(c, mark)
		g.write(c.start+c.gap, text, width)
	}
}

// span sets a heading over the columns from first up to end.
func (g *grid) span(first, end int, mark, text string, centred bool) {
	c, width := &g.columns[first], widthOf([]byte(text))
	if !g.writing {
		g.banners = append(g.banners, banner{first, end, c.gap + width})
		return
	}
	start := c.start + c.gap
	if last := g.columns[end-1]; centred {
		start += (last.start + last.width - start - width) / 2
	}
	g.mark(c, mark)
	g.write(start, []byte(text), width)
}

// mark writes a sign in the gap before a column, after one space.
func (g *grid) mark(c *gridColumn, sign string) {
	if sign != "" {
		g.write(c.start+1, []byte(sign), utf8.RuneCountInString(sign))
	}
}

func (g *grid) write(start int, text []byte, width int) {
	if len(text) == 0 {
		return
	}
	const spaces = "                                                                "
	for ; g.at < start; g.at += min(start-g.at, len(spaces)) {
		g.out = append(g.out, spaces[:min(start-g.at, len(spaces))]...)
	}
	g.out, g.at = append(g.out, text...), g.at+width
}

func (g *grid) endLine() {
	if g.writing {
		g.out, g.at = append(g.out, '\n'), 0
	}
}

// settle ends measuring, and returns the width of a line.
func (g *grid) settle() (total int) {
	slices.SortStableFunc(g.banners, func(a, b banner) int { return (a.end - a.first) - (b.end - b.first) })
	for _, b := range g.banners {
		g.widen(b)
	}
	for i := range g.columns {
		g.columns[i].start, total = total, total+g.columns[i].width
	}
	g.writing = true
	return total
}

// widen makes the elastic columns under a banner wide enough for it, and as
// nearly equal as their contents allow.
func (g *grid) widen(b banner) {
	var elastic []*gridColumn
	lacking, room := b.width, b.width
	for i := b.first; i < b.end; i++ {
		c := &g.columns[i]
		lacking -= c.width
		if c.elastic {
			elastic = append(elastic, c)
		} else {
			room -= c.width
		}
	}
	if lacking <= 0 {
		return
	}
	if elastic == nil {
		g.columns[b.end-1].width += lacking
	}
	slices.SortStableFunc(elastic, func(a, b *gridColumn) int { return b.width - a.width })
	for i, c := range elastic {
		sharing := len(elastic) - i
		c.width = max(c.width, (room+sharing-1)/sharing)
		room -= c.width
	}
}
