package report

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tare/tare/internal/judge/compare"
	"github.com/tare/tare/internal/report/document"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
	"github.com/tare/tare/internal/text/distinct"
)

// summaryTables arranges a run of one side: what go test would report, then what
// it leaves out, then any counters, each with a line for a benchmark, and then the benchmarks' own metrics.
func summaryTables(r *compare.Report, opts Options) []document.Block {
	units := summaryColumns(r.Summaries, opts)
	split := len(units)
	if at := slices.Index(units, metric.CPUTime); at >= 0 {
		split = at
	}
	usual, extra := newSummaryTable(units[:split]), newSummaryTable(units[split:])
	usual.Columns = append(usual.Columns, document.Column{Name: "samples", Numeric: true})
	counterUnits := counterColumns(r.Summaries)
	counted := newSummaryTable(counterUnits)
	custom := &document.Table{Columns: document.Columns("benchmark", "unit", ">value")}

	name := namer(r.Run)
	benchmarks := distinct.Group(r.Summaries, func(s compare.Summary) *result.Benchmark { return s.Benchmark })
	for _, summaries := range benchmarks {
		first, b := summaries[0], summaries[0].Benchmark
		cells, counts := make([]string, len(units)), make([]string, len(counterUnits))
		for _, s := range summaries {
			if at := slices.Index(units, s.Unit); at >= 0 {
				cells[at] = withMargin(s)
			} else if s.Counter {
				counts[slices.Index(counterUnits, s.Unit)] = withMargin(s)
			} else if metric.Of(s.Unit).Kind == metric.Custom {
				custom.Add(b.Package, document.Line{Cells: []string{name(b), s.Unit, withMargin(s)}, Detail: summaryDetail(r.Run, s)})
			}
		}
		state, tone := summaryState(first)
		usual.Add(b.Package, document.Line{
			Cells: slices.Concat([]string{name(b)}, cells[:split], []string{state}), Tone: tone, Footnotes: usual.Cite(summaryNotes(b)...),
			Detail: summaryDetail(r.Run, first), Open: len(benchmarks) <= fewLines,
		})
		if strings.Join(cells[split:], "") != "" {
			extra.Add(b.Package, document.Line{Cells: slices.Concat([]string{name(b)}, cells[split:])})
		}
		if strings.Join(counts, "") != "" {
			counted.Add(b.Package, document.Line{Cells: slices.Concat([]string{name(b)}, counts)})
		}
	}

	var blocks []document.Block
	for _, t := range []*document.Table{usual, extra, counted, custom} {
		if len(t.Sections) == 1 && blocks != nil && len(usual.Sections) == 1 {
			t.Sections[0].Caption = "" // the package has been named
		}
		if len(t.Sections) > 0 {
			blocks = append(blocks, t)
		}
	}
	return blocks
}

func newSummaryTable(units []string) *document.Table {
	t := &document.Table{Columns: []document.Column{{Name: "benchmark"}}}
	for _, unit := range units {
		t.Columns = append(t.Columns, document.Column{Name: unit, Numeric: true})
	}
	return t
}

// summaryColumns returns the standard units worth a column. Unless all is asked
// for, that leaves out those of tare's own that are zero throughout.
func summaryColumns(all []compare.Summary, opts Options) (units []string) {
	for _, m := range metric.Standard() {
		always := opts.All || m.Unit == metric.Time || m.Kind == metric.Allocation
		if slices.ContainsFunc(all, func(s compare.Summary) bool { return s.Unit == m.Unit && (always || s.Center != 0) }) {
			units = append(units, m.Unit)
		}
	}
	return units
}

// counterColumns returns the units of the counters that any benchmark has.
func counterColumns(all []compare.Summary) []string {
	return slices.DeleteFunc(metric.Counters(), func(unit string) bool {
		return !slices.ContainsFunc(all, func(s compare.Summary) bool { return s.Counter && s.Unit == unit })
	})
}

// summaryState returns the count of a benchmark's samples, or why it has none.
func summaryState(first compare.Summary) (string, document.Tone) {
	state := first.Benchmark.Outcomes[0].State
	switch {
	case state.Broken():
		return string(compare.Failed), document.Bad
	case state == result.Skipped:
		return string(compare.Skipped), ""
	case first.N == 0:
		return "unmeasured", document.Doubtful
	}
	return strconv.Itoa(first.N), ""
}

// summaryDetail returns what opening the line of a summary shows: its samples, if it has any.
func summaryDetail(run *result.Run, s compare.Summary) func() []document.Block {
	if s.N == 0 {
		return nil
	}
	return func() []document.Block { return sampleBlocks(run, s.Benchmark, s.Unit) }
}

func summaryNotes(b *result.Benchmark) []document.Note {
	return append(outcomeNotes("", b.Outcomes[0]), warningNotes(b)...)
}

// withMargin formats a summary as 2.500µs ±3%, and leaves out a margin that
// rounds to nothing in a unit other than time.
func withMargin(s compare.Summary) string {
	text := document.Quantity(s.Center, s.Unit)
	switch margin := 100 * s.Margin(); {
	case math.IsNaN(margin) || margin < 0.5 && s.Unit != metric.Time:
		return text
	case margin < 0.95:
		return fmt.Sprintf("%s ±%.1f%%", text, margin)
	default:
		return fmt.Sprintf("%s ±%.0f%%", text, margin)
	}
}

// Section renders a run of one side as part of a Markdown file that is kept with
// the code: the report, how it came about, and the samples for tare stat to read.
func Section(r *compare.Report, opts Options) []byte {
	run, d := r.Run, New(r, opts)
	if side := run.Sides[0]; side.Commit != "" {
		d.Facts = append(d.Facts, strings.TrimSpace("commit: "+side.Commit+" "+side.Subject))
	}
	d.Facts = append(d.Facts, fmt.Sprintf("measured on %s by: %s", run.Started.UTC().Format(time.DateOnly), commandLine(run.Command)))

	out := bytes.NewBuffer(document.WholeMarkdown(d))
	out.WriteString("\n<details><summary>Samples</summary>\n\n")
	for line := range bytes.Lines(samples(run)) {
		out.WriteString("    " + strings.ReplaceAll(document.Printable(strings.TrimSuffix(string(line), "\n")), "<!--", "<! --") + "\n")
	}
	out.WriteString("\n</details>\n")
	return out.Bytes()
}

// commandLine returns tare's arguments as they would be typed in a shell.
func commandLine(words []string) string {
	return document.CommandLine(append([]string{"tare"}, words...))
}
