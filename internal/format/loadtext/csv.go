package loadtext

import (
	"cmp"
	"encoding/csv"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
	"github.com/tare/tare/internal/text/phrase"
)

// heyCSV reads the rows of hey -o csv, or of tare load's, even as a spreadsheet saves them again.
// Each heading starts a run.
type heyCSV struct {
	open      *summary
	separator string
	columns   []string // as columnName gives them

	times       []float64 // of the successes
	rows        float64
	first, last float64 // seconds
	fine        bool    // it has more than hey's four decimals

	damaged, firstDamaged int // a count of rows, and a line
}

// take reports whether the line was a heading or a row.
func (c *heyCSV) take(f *findings, line string) bool {
	separator, columns := heading(line)
	if columns != nil {
		c.end(f)
		*c = heyCSV{open: f.begin("hey"), separator: separator, columns: columns, first: math.Inf(1)}
		return true
	}
	if c.open == nil || !strings.Contains(line, c.separator) {
		return false
	}
	cells := split(line, c.separator)
	if c.row(cells) {
		return true
	}
	// Other text may follow the rows. A damaged row has numbers, and no more than a word or two.
	numbers, words := 0, 0
	for _, cell := range cells {
		if !math.IsNaN(decimal(cell)) {
			numbers++
		} else if cell != "" {
			words++
		}
	}
	if numbers <= words && (numbers == 0 || math.IsNaN(decimal(cells[0]))) {
		return false
	}
	c.damaged, c.firstDamaged = c.damaged+1, cmp.Or(c.firstDamaged, f.line)
	return true
}

// row reports whether cells are a sound row, and if so takes it.
func (c *heyCSV) row(cells []string) bool {
	if len(cells) > len(c.columns) && strings.Join(cells[len(c.columns):], "") != "" {
		return false
	}
	if len(cells) < len(c.columns) && strings.Join(c.columns[len(cells):], "") != "" {
		return false
	}
	cell := func(name string, absent float64) float64 {
		i := slices.Index(c.columns, name)
		if i < 0 {
			return absent
		}
		return decimal(cells[i])
	}
	took, status, offset := cell("responsetime", 0), cell("statuscode", 200), cell("offset", 0)
	if math.IsNaN(took+status+offset) || math.IsInf(took+offset, 0) || took < 0 || status < 100 || status > 999 || status != math.Trunc(status) {
		return false
	}
	c.rows++
	if status < 400 {
		c.times = append(c.times, took)
	}
	c.first, c.last = min(c.first, offset), max(c.last, offset+took)
	const slack = 0.001 // of a step, for the error of binary fractions
	c.fine = c.fine || math.Abs(math.Remainder(took/heyRounding, 1)) > slack
	return true
}

// heading returns the columns of a line that is the heading of such a CSV, or else nil.
func heading(line string) (separator string, columns []string) {
	const longest = 1 << 10 // spares the search in other text
	if len(line) > longest || !strings.Contains(line, "esponse") && !strings.Contains(line, "ESPONSE") {
		return "", nil
	}
	for _, separator := range []string{",", ";", "\t", "|"} {
		cells := split(line, separator)
		var columns []string
		for _, cell := range cells {
			columns = append(columns, columnName(cell))
		}
		// Other tools have a column response_time, in milliseconds.
		ofHey := slices.Contains(cells, "response-time") || slices.Contains(columns, "responsedelay")
		if len(columns) > 1 && ofHey && slices.Contains(columns, "responsetime") {
			return separator, columns
		}
	}
	return "", nil
}

// columnName returns the letters of a heading, in lower case.
func columnName(cell string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(cell), func(r rune) bool { return !unicode.IsLetter(r) }), "")
}

// split returns the cells of a line, without quotes and the space around them.
func split(line, separator string) []string {
	cells := strings.Split(line, separator)
	if strings.Contains(line, `"`) {
		reader := csv.NewReader(strings.NewReader(line))
		reader.Comma, reader.LazyQuotes, reader.TrimLeadingSpace = rune(separator[0]), true, separator != "\t"
		cells, _ = reader.Read() // with lazy quotes, any line is a record
	}
	for i, cell := range cells {
		cells[i] = strings.TrimSpace(cell)
	}
	return cells
}

// decimal reads a cell whose decimal mark may be a comma. No request takes a thousand seconds,
// so a lone comma does not part thousands.
func decimal(cell string) float64 { return number(strings.Replace(cell, ",", ".", 1)) }

func (c *heyCSV) end(f *findings) {
	s, n := c.open, float64(len(c.times))
	if s == nil {
		return
	}
	if c.damaged > 0 {
		f.lose(c.firstDamaged, "this row of the CSV is damaged, and is left out: it lacks a cell or a number (%s in all)",
			phrase.Count(c.damaged, "such row"))
	}
	// Old releases have neither of these columns.
	s.requests = c.rows
	if slices.Contains(c.columns, "statuscode") {
		s.failed = (c.rows - n) / c.rows
	}
	if slices.Contains(c.columns, "offset") {
		s.throughput = n / (c.last - c.first)
	}
	if n > 0 {
		slices.Sort(c.times)
		var sum float64
		for _, t := range c.times {
			sum += t
		}
		s.latencies[metric.Time] = sum / n
		for _, percent := range result.LoadPercentiles() {
			s.percentile(percent, c.times[int(math.Ceil(percent*n/100))-1])
		}
	}
	if c.fine {
		s.Tool = "tare"
	} else {
		f.doubtSteps(s)
	}
}
