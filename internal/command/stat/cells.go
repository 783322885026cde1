package stat

import (
	"fmt"
	"math"

	"golang.org/x/perf/benchmath"

	"github.com/tare/tare/internal/judge/compare"
	"github.com/tare/tare/internal/result"
)

// headings returns a line for each key whose value differs from the previous table's.
func headings(tables []*Table, index int) (lines []string) {
	key := tables[index].key
	for _, f := range key.Projection().FlattenedFields() {
		if index == 0 || key.Get(f) != tables[index-1].key.Get(f) {
			lines = append(lines, f.Name+": "+key.Get(f))
		}
	}
	return lines
}

// headTitle says what a verdict compares, unless the table has just those two columns.
func headTitle(t *Table, sides []result.Side, side int) string {
	switch {
	case len(t.Columns) == 2 && len(t.Heads) == 1 && t.Base == t.Columns[0].Side:
		return ""
	case t.Base == t.Columns[0].Side:
		return sides[side].Label
	}
	return sides[side].Label + " vs " + sides[t.Base].Label
}

// rangeText says how far a cell's interval reaches, as a percentage of its center.
func (c *Cell) rangeText() string {
	return benchmath.Summary{Center: c.Center, Lo: c.Low, Hi: c.High}.PctRangeString()
}

// against returns the change in the center from base to c, and the test behind it.
func (c *Cell) against(base *Cell, alpha float64) (delta, test string) {
	comparison := benchmath.Comparison{P: c.P, N1: len(base.Values), N2: len(c.Values), Alpha: alpha}
	return comparison.FormatDelta(base.Center, c.Center), comparison.String()
}

// ratioText returns a ratio as a change, or a question mark if there is none.
func ratioText(ratio float64) string {
	if math.IsNaN(ratio) {
		return "?"
	}
	return fmt.Sprintf("%+.2f%%", (ratio-1)*100)
}

// moreSamples returns about how many more samples each side needs for a verdict, or zero.
func moreSamples(row *compare.Row) int {
	if row.Verdict != compare.Unsure || row.Doubt != "" {
		return 0
	}
	return row.MorePairs
}
