package report

import (
	"fmt"

	"github.com/tare/tare/internal/judge/compare"
	"github.com/tare/tare/internal/report/document"
	"github.com/tare/tare/internal/result/metric"
)

// modesOf returns the modes of a row of time, or nil.
func modesOf(row compare.Row) *compare.Modes {
	if row.Unit != metric.Time || row.Pairs == 0 {
		return nil
	}
	return compare.FindModes(row.Benchmark, row.Side)
}

const falseSharing = "its slow mode is absent on one core, so false sharing is the likely cause: " +
	"in some processes, objects that different cores write lie in one cache line"

// modeBlocks shows the benchmarks whose processes run at one of two speeds.
func modeBlocks(r *compare.Report) []document.Block {
	table := &document.Table{Columns: document.Columns(
		"benchmark", "mode", ">base", ">head", ">change?", ">95% interval?", ">share of base", ">share of head")}
	share := func(r compare.Range) string {
		return fmt.Sprintf("%.0f%% (%.0f to %.0f)", 100*r.Value, 100*r.Low, 100*r.High)
	}
	line := func(name, speed string, m compare.Mode) document.Line {
		return document.Line{Cells: []string{
			name, speed, document.Quantity(m.Base, metric.Time), document.Quantity(m.Head, metric.Time),
			document.Percent(m.Change.Value), document.Interval(m.Change.Low, m.Change.High, document.Percent),
			share(m.BaseShare), share(m.HeadShare),
		}}
	}
	nameOf := namer(r.Run)
	for _, row := range r.Rows {
		modes := modesOf(row)
		if modes == nil {
			continue
		}
		name := nameOf(row.Benchmark)
		if len(r.Run.Sides) > 2 {
			name += " in " + r.Run.Sides[row.Side].Label
		}
		slow := line(name, "slow", modes.Slow)
		if modes.AbsentOnOneCore {
			slow.Footnotes = table.Cite(document.NewNote(falseSharing, "pad what is pooled or kept for each worker to a cache line, on both sides"))
		}
		table.Add(row.Benchmark.Package, line(name, "fast", modes.Fast))
		table.Add(row.Benchmark.Package, slow)
	}
	if len(table.Sections) == 0 {
		return nil
	}
	return append(document.Paragraphs("Each process of these benchmarks runs at one of two speeds. The verdict is on the mean over both."), table)
}

type jsonModes struct {
	Fast         jsonMode `json:"fast"`
	Slow         jsonMode `json:"slow"`
	FalseSharing bool     `json:"false_sharing"`
}

type jsonMode struct {
	Base      *float64  `json:"base"`
	Head      *float64  `json:"head"`
	Change    jsonRange `json:"change"`
	BaseShare jsonRange `json:"base_share"`
	HeadShare jsonRange `json:"head_share"`
}

type jsonRange struct {
	Value *float64 `json:"value"`
	Low   *float64 `json:"low"`
	High  *float64 `json:"high"`
}

func modesJSON(row compare.Row) *jsonModes {
	modes := modesOf(row)
	if modes == nil {
		return nil
	}
	rangeOf := func(r compare.Range) jsonRange { return jsonRange{Number(r.Value), Number(r.Low), Number(r.High)} }
	modeOf := func(m compare.Mode) jsonMode {
		return jsonMode{Number(m.Base), Number(m.Head), rangeOf(m.Change), rangeOf(m.BaseShare), rangeOf(m.HeadShare)}
	}
	return &jsonModes{modeOf(modes.Fast), modeOf(modes.Slow), modes.AbsentOnOneCore}
}
