package gc

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/tare/tare/internal/experiment/observe"
	"github.com/tare/tare/internal/report/chart"
	"github.com/tare/tare/internal/report/document"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/text/phrase"
)

// A Summary is the collections of some processes. There is at least one.
type Summary struct {
	Processes []*observe.Collections
	Warnings  []result.Diagnostic
}

// mostDetailed is how many processes get more than a line of the overview.
const mostDetailed = 8

// Document arranges s for people.
func (s *Summary) Document() *document.Document {
	if len(s.Processes) == 1 {
		c := s.Processes[0]
		return &document.Document{Title: "Collections of " + c.Name, Facts: []string{facts(c)}, Blocks: details(c), Warnings: s.Warnings}
	}
	d := &document.Document{Title: fmt.Sprintf("Collections of %d processes", len(s.Processes)), Warnings: s.Warnings}
	table := document.NewTable("process", ">collections", ">a second", ">CPU", ">longest pause", ">peak heap", ">last live")
	d.Add(table)
	for _, c := range s.Processes {
		table.AddLine(c.Name, strconv.Itoa(c.Collections), figure(c.Frequency),
			percent(c.CPUShare), seconds(c.Pauses.Max), size(c.PeakHeap), size(c.LiveLast))
	}
	for _, c := range longest(s.Processes) {
		d.Add(document.Heading(c.Name), document.Paragraph(facts(c)))
		d.Add(details(c)...)
	}
	return d
}

// longest returns the processes that have the most collections, in their own order.
func longest(all []*observe.Collections) []*observe.Collections {
	ranked := slices.SortedStableFunc(slices.Values(all), func(a, b *observe.Collections) int { return b.Collections - a.Collections })
	ranked = ranked[:min(len(ranked), mostDetailed)]
	return slices.DeleteFunc(slices.Clone(all), func(c *observe.Collections) bool { return !slices.Contains(ranked, c) })
}

func facts(c *observe.Collections) string {
	text := seconds(c.Span)
	if c.Procs > 0 {
		text += " on " + phrase.Count(c.Procs, "processor")
	}
	if c.Sample != nil && !c.Program {
		text += ", " + phrase.Count(c.Sample.N, "operation")
	}
	if c.Sample != nil && c.Sample.PeakMemory > 0 {
		text += ", peak resident memory " + size(float64(c.Sample.PeakMemory))
	}
	return text
}

func details(c *observe.Collections) (blocks []document.Block) {
	if c.Collections == 0 {
		return []document.Block{document.NewNote("the collector never ran", "")}
	}
	table := document.NewTable("measure", ">value", "detail")
	// add leaves out what the cycles are too few to show.
	add := func(name string, value float64, format func(float64) string, detail string) {
		if !math.IsNaN(value) {
			table.AddLine(name, format(value), detail)
		}
	}
	perSecond := func(bytes float64) string { return size(bytes) + "/s" }
	var forced string
	if c.Forced > 0 {
		forced = fmt.Sprint(c.Forced, " of them forced")
	}
	table.AddLine("collections", strconv.Itoa(c.Collections), forced)
	add("frequency", c.Frequency, func(f float64) string { return figure(f) + "/s" }, "one every "+seconds(1/c.Frequency))
	add("CPU share", c.CPUShare, percent, fmt.Sprintf("of all %d processors; assists were %s of that", c.Procs, percent(c.AssistShare)))
	add("pauses", c.Pauses.Total, seconds, fmt.Sprintf("in all; median %s, p99 %s, longest %s",
		seconds(c.Pauses.P50), seconds(c.Pauses.P99), seconds(c.Pauses.Max)))
	add("peak heap", c.PeakHeap, size, "the last goal was "+size(c.GoalLast))
	add("live heap", c.LiveLast, size, fmt.Sprintf("at the end; %s at first, %s at most", size(c.LiveFirst), size(c.LiveMax)))
	if c.Growing {
		add("heap growth", c.Growth, perSecond, "of the live heap, after the first third of the collections")
	} else {
		add("heap growth", c.Growth, func(float64) string { return "none" }, "the live heap did not keep rising")
	}
	add("allocation", c.AllocationRate, perSecond, "")

	blocks = append(blocks, table)
	for _, f := range c.Findings(size) {
		blocks = append(blocks, document.Note{Diagnostic: f})
	}
	return append(blocks, plots(c)...)
}

func plots(c *observe.Collections) []document.Block {
	var at, peak, goal, live, pause []float64
	for _, cycle := range c.Cycles {
		at, pause = append(at, cycle.Start), append(pause, max(cycle.Pauses[0], cycle.Pauses[1]))
		peak, goal, live = append(peak, cycle.HeapAfter), append(goal, cycle.Goal), append(live, cycle.Live)
	}
	style := chart.Line
	if len(at) == 1 {
		style = chart.Points
	}
	x := chart.Axis{Label: "since the process began", Unit: "sec"}
	heap := []chart.Series{{Name: "at the end of marking", X: at, Y: peak, Style: style}, {Name: "live", X: at, Y: live, Style: style}}
	// With GOGC=off and no limit, the goal is beyond any machine.
	if slices.Max(goal) <= 100*max(c.PeakHeap, 1<<20) {
		heap = append(heap, chart.Series{Name: "goal", X: at, Y: goal, Style: style, Tone: chart.Quiet})
	}
	return []document.Block{
		document.Plot("The runtime gives sizes in whole mebibytes.", chart.Chart{
			Title: "Heap", X: x, Y: chart.Axis{Unit: "B", Zero: true}, Series: heap,
		}),
		document.Plot("The longer of each collection's two pauses.", chart.Chart{
			Title: "Pauses", X: x, Y: chart.Axis{Unit: "sec", Scale: chart.Log},
			Series: []chart.Series{{X: at, Y: pause, Style: chart.Points}},
		}),
	}
}

func seconds(s float64) string { return document.Quantity(s, "sec") }

func size(bytes float64) string { return document.Quantity(bytes, "B") }

func figure(n float64) string { return document.Quantity(n, "") }

func percent(share float64) string {
	if math.IsNaN(share) {
		return "none"
	}
	return fmt.Sprintf("%.1f%%", 100*share)
}
