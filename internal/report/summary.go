package report

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/tare/tare/internal/compare"
	"github.com/tare/tare/internal/document"
	"github.com/tare/tare/internal/result"
)

// summaryTables arranges a run of one side, with a line for each benchmark. The
// units that every benchmark has are columns; the rest follow in a table of their own.
func summaryTables(r *compare.Report, opts Options) []document.Block {
	columns := summaryColumns(r.Summaries, opts)
	main := &document.Table{Columns: []document.Column{{Name: "benchmark"}}}
	for _, unit := range columns {
		main.Columns = append(main.Columns, document.Column{Name: unit, Numeric: true})
	}
	main.Columns = append(main.Columns, document.Column{Name: "samples", Numeric: true})
	custom := &document.Table{Columns: []document.Column{{Name: "benchmark"}, {Name: "unit"}, {Name: "value", Numeric: true}}}

	name := namer(r.Run)
	for i, s := range r.Summaries {
		b := s.Benchmark
		if i == 0 || b != r.Summaries[i-1].Benchmark {
			addLine(main, b.Package, summaryLine(main, name(b), s))
		}
		lines := main.Sections[len(main.Sections)-1].Lines
		if at := slices.Index(columns, s.Unit); at >= 0 {
			lines[len(lines)-1].Cells[1+at] = withMargin(s)
		} else if !slices.Contains(result.StandardUnits(), s.Unit) {
			addLine(custom, b.Package, document.Line{Cells: []string{name(b), s.Unit, withMargin(s)}})
		}
	}
	if len(custom.Sections) == 0 {
		return []document.Block{main}
	}
	return []document.Block{main, document.Heading("Metrics that the benchmarks report"), custom}
}

// summaryColumns returns the standard units worth a column. Unless all is asked
// for, that leaves out those of tare's own that are zero throughout.
func summaryColumns(all []compare.Summary, opts Options) []string {
	return slices.DeleteFunc(result.StandardUnits(), func(unit string) bool {
		always := opts.All || unit == result.Time || result.Floor(unit) > 0
		return !slices.ContainsFunc(all, func(s compare.Summary) bool { return s.Unit == unit && (always || s.Center != 0) })
	})
}

// summaryLine returns the line of a benchmark, without its values.
func summaryLine(t *document.Table, name string, first compare.Summary) document.Line {
	line := document.Line{Cells: make([]string, len(t.Columns))}
	state := strconv.Itoa(first.N)
	switch o := first.Benchmark.Outcomes[0]; {
	case o.State.Broken():
		state, line.Tone = string(compare.Failed), document.Bad
	case o.State == result.Skipped:
		state = string(compare.Skipped)
	case first.N == 0:
		state, line.Tone = "unmeasured", document.Doubtful
	}
	line.Cells[0], line.Cells[len(line.Cells)-1] = name, state
	for _, note := range summaryNotes(first.Benchmark) {
		line.Footnotes = append(line.Footnotes, t.Cite(note))
	}
	return line
}

func summaryNotes(b *result.Benchmark) []document.Note {
	return append(outcomeNotes("", b.Outcomes[0]), warningNotes(b)...)
}

// addLine adds a line to the last section of t, or to a new one if that has another caption.
func addLine(t *document.Table, caption string, line document.Line) {
	if n := len(t.Sections); n == 0 || t.Sections[n-1].Caption != caption {
		t.Sections = append(t.Sections, document.Section{Caption: caption})
	}
	last := &t.Sections[len(t.Sections)-1]
	last.Lines = append(last.Lines, line)
}

// withMargin formats a summary as 2.500µs ±3%, and leaves out a margin that
// rounds to nothing in a unit other than time.
func withMargin(s compare.Summary) string {
	text := document.Quantity(s.Center, s.Unit)
	switch margin := 100 * s.Margin(); {
	case math.IsNaN(margin) || margin < 0.5 && s.Unit != result.Time:
		return text
	case margin < 0.95:
		return fmt.Sprintf("%s ±%.1f%%", text, margin)
	default:
		return fmt.Sprintf("%s ±%.0f%%", text, margin)
	}
}

type jsonSummary struct {
	Package   string       `json:"package"`
	Benchmark string       `json:"benchmark"`
	Procs     int          `json:"procs"`
	Unit      string       `json:"unit"`
	N         int          `json:"n"`
	Center    *float64     `json:"center"`
	Low       *float64     `json:"low"`
	High      *float64     `json:"high"`
	State     result.State `json:"state"`
	Notes     []string     `json:"notes,omitempty"`
}

func jsonSummaries(all []compare.Summary) []jsonSummary {
	out := []jsonSummary{}
	for _, s := range all {
		b := s.Benchmark
		entry := jsonSummary{
			Package: b.Package, Benchmark: b.Name, Procs: b.Procs, Unit: s.Unit, N: s.N,
			Center: Number(s.Center), Low: Number(s.Low), High: Number(s.High), State: b.Outcomes[0].State,
		}
		for _, note := range summaryNotes(b) {
			entry.Notes = append(entry.Notes, note.String())
		}
		out = append(out, entry)
	}
	return out
}
