package report

import (
	"cmp"
	"fmt"
	"html/template"
	"math"
	"slices"
	"strings"

	"github.com/tare/tare/internal/judge/compare"
	"github.com/tare/tare/internal/report/chart"
	"github.com/tare/tare/internal/report/document"
	"github.com/tare/tare/internal/result"
)

const (
	// fewLines is how many lines a table may have for all to be open at first.
	fewLines = 2
	// manyChanges is how many the plot beside a table shows at a glance.
	manyChanges = 24
	// pageWidth is that of a figure across the page.
	pageWidth = 1136
)

// comparisonPage arranges a comparison for HTML, where rows can be filtered and
// so need not be folded.
func comparisonPage(r *compare.Report, opts Options) []document.Block {
	rows := telling(r, opts)
	plotted := only(rows, hasChange)
	var reach []float64
	for _, row := range plotted {
		// Neither a vast interval nor a fall to nothing may flatten the other changes.
		if ratio, slack := 1+row.Change, min(1.05+math.Abs(row.Change), 1.25); ratio > 0 {
			reach = append(reach, row.Change, max(row.Low, ratio/slack-1), min(row.High, ratio*slack-1))
		}
	}
	forest := chart.NewForest(reach, r.Run.Rules.Tolerance)
	siblings := make(map[*result.Benchmark][]compare.Row)
	for _, row := range r.Rows {
		siblings[row.Benchmark] = append(siblings[row.Benchmark], row)
	}

	t := newTable(r, rows, func(line *document.Line, row compare.Row) {
		change, tone := row.Change, chartTone(row.Verdict)
		if !hasChange(row) {
			change = math.NaN()
		}
		if row.Benchmark == nil {
			tone = chart.Quiet
		} else if len(row.Benchmark.With(result.Counted)) > 0 {
			line.Open = len(rows) <= fewLines && row.Side == 1
			line.Detail = func() []document.Block {
				return append(sampleBlocks(r.Run, row.Benchmark, row.Unit), unitRemarks(row, siblings[row.Benchmark])...)
			}
		}
		line.Picture = template.HTML(forest.Row(change, row.Low, row.High, tone))
	})
	if len(plotted) > 0 {
		t.Scale, t.Style = template.HTML(forest.Scale()), template.CSS(chart.CSS)
	}

	blocks := t.blocks(slices.Concat(unreachedRemarks(r.Run), unmeasuredRemarks(r.Rows)))
	if len(plotted) > manyChanges {
		blocks = slices.Insert(blocks, 0, document.Block(changesFigure(r.Run, plotted)))
	}
	return blocks
}

// hasChange reports whether a row has a change that means something.
func hasChange(row compare.Row) bool { return !math.IsNaN(row.Change) && row.Doubt != compare.Suspect }

func chartTone(v compare.Verdict) chart.Tone { return cmp.Or(Tone(v), chart.Quiet) }

// changesFigure plots every change with its interval, in order of size.
func changesFigure(run *result.Run, rows []compare.Row) document.Figure {
	rows = slices.SortedStableFunc(slices.Values(rows), func(a, b compare.Row) int { return cmp.Compare(b.Change, a.Change) })
	c := chart.Chart{
		X:     chart.Axis{Names: make([]string, len(rows))},
		Y:     chart.Axis{Label: "change and interval, from rises to falls", Unit: chart.Change, Scale: chart.Log},
		Title: fmt.Sprintf("All %d changes", len(rows)), Width: pageWidth, Height: 270,
	}
	// An interval can be endless on this scale, and so is a fall to nothing. The
	// axis reaches only a little beyond the other changes.
	lowest, highest := -0.1, 0.1
	for _, row := range rows {
		if row.Change > -1 {
			lowest, highest = min(lowest, row.Change), max(highest, row.Change)
		}
	}
	c.Y.Min, c.Y.Max = math.Pow(1+lowest, 1.3)-1, math.Pow(1+highest, 1.3)-1

	name := namer(run)
	for _, verdict := range []compare.Verdict{compare.Worse, compare.Better, compare.Changed, compare.Unsure, compare.Same} {
		s := chart.Series{Name: string(verdict), Style: chart.Points, Tone: chartTone(verdict)}
		for i, row := range rows {
			if row.Verdict != verdict {
				continue
			}
			label := fmt.Sprintf("%s: %s in %s", name(row.Benchmark), document.Percent(row.Change), row.Unit)
			if run.NamesHeads() {
				label += ", " + run.Sides[row.Side].Label
			}
			s.X, s.Y = append(s.X, float64(i)), append(s.Y, max(row.Change, math.Nextafter(-1, 0)))
			s.Low, s.High, s.Labels = append(s.Low, row.Low), append(s.High, row.High), append(s.Labels, label)
		}
		if s.X != nil {
			c.Series = append(c.Series, s)
		}
	}
	return document.Plot("", c)
}

// unitRemarks gives the numbers of a row, which a narrow page leaves out, and
// those of its benchmark's other units, which the table may not have.
func unitRemarks(row compare.Row, siblings []compare.Row) []document.Block {
	var parts []string
	for _, s := range siblings {
		if s.Side != row.Side || math.IsNaN(s.Base+s.Head) {
			continue
		}
		part := fmt.Sprintf("%s %s → %s, %s", s.Unit, document.Quantity(s.Base, s.Unit), document.Quantity(s.Head, s.Unit), s.Verdict)
		if s.Unit == row.Unit && s.Low < s.High && hasChange(s) {
			part += " (" + document.Percents(s.Low, s.High) + ")"
		}
		parts = append(parts, part)
	}
	if parts == nil {
		return nil
	}
	return []document.Block{document.Paragraph(strings.Join(parts, "; ") + ".")}
}
