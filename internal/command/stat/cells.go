package stat

import (
	"math"
	"strconv"

	"golang.org/x/perf/benchmath"
)

// A Layout says what the tables show, in text and in CSV. Each line has all of
// benchstat's cells, and then tare's.
type Layout struct {
	Alpha     float64 // a change whose p-value is above it is shown as ~
	NoRange   bool    // leave out each center's interval
	NoGeomean bool
	ASCII     bool
}

// headings returns a line for each key whose value differs from the previous table's.
func headings(tables []*Table, index int) (lines []string) {
	for i, key := range tables[index].Keys {
		if index == 0 || key != tables[index-1].Keys[i] {
			lines = append(lines, key.Key+": "+key.Value)
		}
	}
	return lines
}

// The functions below give the same text as benchmath's methods. They append it
// without package fmt, which would take most of the time of a large report.

// appendRange appends how far a cell's interval reaches, as a percentage of its center.
func appendRange(text []byte, c *Cell) []byte {
	if c.Low > 0 && c.Center > 0 && !math.IsInf(c.High, 0) {
		return append(appendFixed(text, 100*max(c.High/c.Center-1, 1-c.Low/c.Center), 0), '%')
	}
	return append(text, benchmath.Summary{Center: c.Center, Lo: c.Low, Hi: c.High}.PctRangeString()...)
}

// appendDelta appends the change in the center from base to c.
func appendDelta(text []byte, base, c *Cell, alpha float64) []byte {
	switch {
	case c.P > alpha:
		return append(text, '~')
	case c.Center == base.Center:
		return append(text, "0.00%"...)
	case base.Center == 0:
		return append(text, '?')
	}
	return appendChange(text, c.Center/base.Center)
}

// appendChange appends a ratio as a change, or a question mark if there is none.
func appendChange(text []byte, ratio float64) []byte {
	if math.IsNaN(ratio) {
		return append(text, '?')
	}
	if ratio >= 1 {
		text = append(text, '+')
	}
	return append(appendFixed(text, (ratio-1)*100, 2), '%')
}

// appendTest appends the p-value of c against base, and their sizes.
func appendTest(text []byte, base, c *Cell) []byte {
	if c.P != 0 {
		text = append(appendFixed(append(text, "p="...), c.P, 3), ' ')
	}
	text = strconv.AppendInt(append(text, "n="...), int64(len(base.Values)), 10)
	if len(c.Values) != len(base.Values) {
		text = strconv.AppendInt(append(text, '+'), int64(len(c.Values)), 10)
	}
	return text
}

// appendFixed is strconv.AppendFloat in the format 'f', and is quicker for a number
// that is small and is not close to a tie in rounding.
func appendFixed(text []byte, x float64, decimals int) []byte {
	scale := math.Pow10(decimals)
	scaled := math.Abs(x) * scale
	whole := math.Floor(scaled + 0.5)
	if !(scaled < 1e9) || decimals > 9 || math.Abs(math.Abs(scaled-whole)-0.5) < 1e-6 {
		return strconv.AppendFloat(text, x, 'f', decimals, 64)
	}
	if math.Signbit(x) {
		text = append(text, '-')
	}
	var digits [12]byte
	at := len(digits)
	for n, place := uint32(whole), 0; n > 0 || place <= decimals; n, place = n/10, place+1 {
		if place == decimals && place > 0 {
			at--
			digits[at] = '.'
		}
		at--
		digits[at] = '0' + byte(n%10)
	}
	return append(text, digits[at:]...)
}
