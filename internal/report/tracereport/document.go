// Package tracereport presents summaries of execution traces.
package tracereport

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/tare/tare/internal/analysis/tracesum"
	"github.com/tare/tare/internal/report/document"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/text/phrase"
)

// A Report is some traces. There is at least one.
type Report struct {
	Traces   []*Trace
	Top      int // how many places and kinds of goroutine to list for each
	Warnings []result.Diagnostic
}

// A Trace is one execution trace, summarised.
type Trace struct {
	Name       string // of a file, a benchmark or a program
	Package    string // empty for a file
	Path       string // where a recording was kept, if it was
	Operations int    // of a benchmark; otherwise zero
	*tracesum.Summary
}

// DefaultTop is the Top that fits a screen.
const DefaultTop = 6

// Document arranges r for people.
func (r *Report) Document() *document.Document {
	if len(r.Traces) == 1 {
		t := r.Traces[0]
		return &document.Document{Title: "Trace of " + t.Name, Facts: []string{facts(t)}, Blocks: r.details(t), Warnings: r.Warnings}
	}
	d := &document.Document{Title: phrase.Count(len(r.Traces), "trace"), Warnings: r.Warnings}
	d.Add(r.overview())
	for _, t := range r.Traces {
		d.Add(document.Heading(t.Name), document.Paragraph(facts(t)))
		d.Add(r.details(t)...)
	}
	return d
}

func facts(t *Trace) string {
	text := fmt.Sprintf("%s on %s, %s", seconds(t.Duration),
		phrase.Count(t.Procs, "processor"), phrase.Count(t.Goroutines(), "goroutine"))
	if t.Operations > 0 {
		text += ", " + phrase.Count(t.Operations, "operation")
	}
	if t.Path != "" {
		text += "; saved as " + t.Path
	}
	return text
}

func (r *Report) overview() *document.Table {
	table := document.NewTable("trace", ">cores used", ">goroutines", ">delay p99", ">collector", "pattern")
	for _, t := range r.Traces {
		var names []string
		for _, p := range t.Patterns() {
			names = append(names, titleOf(p))
		}
		line := table.AddLine(t.Name, fmt.Sprintf("%.2f of %d", t.CoresUsed(), t.Procs), strconv.Itoa(t.Goroutines()),
			seconds(t.Delay.Quantile(0.99)), percent(t.CollectorShare()), "none")
		if len(names) > 0 {
			line.Tone, line.Cells[len(line.Cells)-1] = document.Notable, strings.Join(names, "; ")
		}
	}
	return table
}

func (r *Report) details(t *Trace) (blocks []document.Block) {
	patterns := t.Patterns()
	for _, p := range patterns {
		blocks = append(blocks, document.Note{Diagnostic: explain(t.Summary, p)})
	}
	if len(patterns) == 0 {
		blocks = append(blocks, document.NewNote(allClear(t.Summary), ""))
	}
	blocks = append(blocks, measures(t.Summary), timeline(t.Summary))
	if len(t.Groups) > 0 {
		blocks = append(blocks, groups(first(t.Groups, r.Top)))
	}
	if len(t.Waits) > 0 {
		blocks = append(blocks, waits(first(t.Waits, r.Top)))
	}
	return blocks
}

func measures(s *tracesum.Summary) *document.Table {
	table := document.NewTable("measure", ">value", "detail")
	table.AddLine("cores used", fmt.Sprintf("%.2f of %d", s.CoresUsed(), s.Procs),
		fmt.Sprintf("program %.2f, system calls %.2f, collector %.2f",
			s.Cores(tracesum.Program), s.Cores(tracesum.Syscall), s.Cores(tracesum.Collector)))
	table.AddLine("scheduler delay", seconds(s.Delay.Quantile(0.5)), fmt.Sprintf("the median of %d; p99 %s, longest %s",
		s.Delay.Count(), seconds(s.Delay.Quantile(0.99)), seconds(s.Delay.Max())))

	detail := "no collections"
	if s.Pauses.Count() > 0 {
		detail = fmt.Sprintf("of the time used; %s, pauses %s in all, longest %s",
			phrase.Count(s.Collections, "collection"), seconds(total(&s.Pauses)), seconds(s.Pauses.Max()))
	}
	line := table.AddLine("collector", percent(s.CollectorShare()), detail)
	if s.CollectorShare() >= tracesum.CostlyCollector {
		d := result.Diagnostic{Code: "costly", Message: "the collector takes much of the program's time",
			Remedy: "tare why finds the allocations, and tare gc -tune finds what more memory would buy"}
		line.Footnotes = table.Cite(document.Note{Diagnostic: d})
	}

	detail = "none"
	if s.Syscalls.Count() > 0 {
		detail = fmt.Sprintf("in %s; longest %s", phrase.Count(int(s.Syscalls.Count()), "call"), seconds(s.Syscalls.Max()))
	}
	table.AddLine("system calls", seconds(total(&s.Syscalls)), detail)
	return table
}

func groups(list []*tracesum.Group) *document.Table {
	table := document.NewTable("goroutines running", ">count", ">at once", ">ran", ">ready", ">waited", "started by")
	for _, g := range list {
		table.AddLine(g.Start.Name(), strconv.Itoa(g.Count), strconv.Itoa(g.Peak), seconds(g.Running),
			seconds(g.Ready), seconds(g.Peers+g.External), g.Created.String())
	}
	return table
}

func waits(list []*tracesum.Wait) *document.Table {
	table := document.NewTable("waited for", ">times", ">in all", "where")
	for _, w := range list {
		where := place(w)
		if w.Unfinished > 0 {
			where += fmt.Sprintf("; %d still waiting", w.Unfinished)
		}
		table.AddLine(string(w.Reason), strconv.Itoa(w.Count+w.Unfinished), seconds(w.Time), where)
	}
	return table
}

func first[T any](list []T, n int) []T { return list[:min(len(list), n)] }

// seconds formats a time, which may be the sum of those of many goroutines.
func seconds(d time.Duration) string {
	if d >= 1000*time.Second {
		return fmt.Sprintf("%.0fs", d.Seconds())
	}
	return document.Quantity(d.Seconds(), "sec")
}

func percent(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) }
