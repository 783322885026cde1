package history

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/tare/tare/internal/judge/compare"
	"github.com/tare/tare/internal/report"
	"github.com/tare/tare/internal/report/document"
	"github.com/tare/tare/internal/result/metric"
	"github.com/tare/tare/internal/store/history"
	"github.com/tare/tare/internal/store/history/timeline"
	"github.com/tare/tare/internal/text/phrase"
)

// How many lines a list has, unless all are wanted.
const listedInText, listedOnPage = 40, 2000

type view struct {
	*timeline.Timeline
	all             bool // show every unit, and every line of every list
	shown           []*timeline.Series
	packages, procs bool // the series differ in these
	most            int  // lines in a list
}

// newDocument draws each benchmark over the commits, and lists what changed. A report on one
// benchmark also goes through it commit by commit.
func newDocument(t *timeline.Timeline, store *history.History, all bool) *document.Document {
	v := newView(t, all)
	title := fmt.Sprintf("History of %s and %s", phrase.Count(len(t.Commits), "commit"), phrase.Count(t.Runs, "run"))
	d := &document.Document{Title: title, Warnings: store.Damaged}
	if len(t.Commits) == 0 {
		d.Title = "The history in " + store.Dir + " is empty"
		d.Add(document.Paragraph("tare history backfill HEAD~20 measures past commits, and tare history add keeps the latest run."))
		return d
	}
	d.Facts = []string{fmt.Sprintf("%s to %s, in %s", v.dated(0), v.dated(len(t.Commits)-1), store.Dir)}

	d.Add(document.Choice{Plain: v.blocks(false), Page: func() []document.Block {
		page := *v
		page.most = listedOnPage
		return page.blocks(true)
	}})
	d.Add(document.Paragraphs(extraRemarks(t, store)...)...)
	return d
}

func (v *view) blocks(page bool) (blocks []document.Block) {
	single := len(v.shown) > 0 && v.shown[0].Benchmark == v.shown[len(v.shown)-1].Benchmark
	if len(v.shown) > 0 {
		blocks = append(blocks, v.overview())
	}
	blocks = slices.Concat(blocks, document.Paragraphs(v.remarks()...), v.changes(), v.breaks(), v.notes())
	if page {
		return append(blocks, v.commits()...)
	}
	for i := 0; single && i < len(v.shown); i++ {
		blocks = append(blocks, v.byCommit(v.shown[i])...)
	}
	return blocks
}

// newView shows each benchmark's first unit, which is its time, and any other that
// changed or that the benchmark reports itself.
func newView(t *timeline.Timeline, all bool) *view {
	v := &view{Timeline: t, all: all, most: listedInText}
	for i, s := range t.Series {
		v.packages = v.packages || s.Package != t.Series[0].Package
		v.procs = v.procs || s.Procs != t.Series[0].Procs
		if all || i == 0 || t.Series[i-1].Benchmark != s.Benchmark ||
			len(s.Findings) > 0 || metric.Of(s.Unit).Kind == metric.Custom {
			v.shown = append(v.shown, s)
		}
	}
	return v
}

func (v *view) name(s *timeline.Series) string {
	if v.procs {
		return fmt.Sprintf("%s-%d", s.Name, s.Procs)
	}
	return s.Name
}

// fullName tells a benchmark from those of other packages too.
func (v *view) fullName(s *timeline.Series) string {
	if v.packages {
		return s.Package + " " + v.name(s)
	}
	return v.name(s)
}

func (v *view) short(commit int) string { return fmt.Sprintf("%.7s", v.Commits[commit].Hash) }

func (v *view) date(commit int) string { return v.Commits[commit].Time.UTC().Format("2006-01-02") }

func (v *view) dated(commit int) string { return v.short(commit) + " (" + v.date(commit) + ")" }

func (v *view) overview() *document.Table {
	const mostOpen = 4
	open := len(v.shown) <= mostOpen
	t := &document.Table{Columns: document.Columns("benchmark", "unit", ">commits?", "oldest to latest?", ">latest", "changes")}
	for _, s := range v.shown {
		points := drawn(s)
		line := document.Line{Open: open, Detail: func() []document.Block { return []document.Block{v.plot(s)} }}
		found := "none found"
		line.Group = found
		switch n := len(s.Findings); {
		case n > 0:
			f := s.Findings[n-1]
			found, line.Tone, line.Weight = describe(f, s.Unit), report.Tone(f.Verdict), weight(f)
			if n > 1 {
				found += fmt.Sprintf(", after %s", phrase.Count(n-1, "other change"))
			}
			line.Group = string(f.Verdict)
		case s.Inconclusive:
			found, line.Group = "too few to judge", "too few"
		}
		latest := points[len(points)-1]
		line.Cells = []string{
			v.name(s), s.Unit, fmt.Sprint(countCommits(s.Points)), sparkline(points, s.Breaks),
			document.Quantity(latest.Value, s.Unit), found,
		}
		t.Add(s.Package, line)
	}
	return t
}

// drawn returns the points of a series that were judged, or else all of them.
func drawn(s *timeline.Series) []timeline.Point {
	if judged := slices.DeleteFunc(slices.Clone(s.Points), func(p timeline.Point) bool { return !p.Judged }); len(judged) > 0 {
		return judged
	}
	return s.Points
}

func countCommits(points []timeline.Point) int {
	return len(slices.CompactFunc(slices.Clone(points), func(a, b timeline.Point) bool { return a.Commit == b.Commit }))
}

// describe words a finding, as in "worse: step of +8.1%".
func describe(f timeline.Finding, unit string) string {
	size := "of " + document.Percent(f.Change)
	if math.IsNaN(f.Change) {
		size = "from 0 to " + document.Quantity(f.To, unit)
	}
	return fmt.Sprintf("%s: %s %s", f.Verdict, kind(f), size)
}

func kind(f timeline.Finding) string {
	if f.Drift {
		return "drift"
	}
	return "step"
}

func weight(f timeline.Finding) float64 {
	if math.IsNaN(f.Change) {
		return 1
	}
	return math.Abs(f.Change)
}

// isParent reports whether a finding lies in a single commit.
func (v *view) isParent(f timeline.Finding) bool {
	parents := v.Commits[f.By].Parents
	return len(parents) > 0 && parents[0] == v.Commits[f.After].Hash
}

func (v *view) changes() []document.Block {
	type found struct {
		timeline.Finding
		*timeline.Series
	}
	var all []found
	for _, s := range v.Series {
		for _, f := range s.Findings {
			all = append(all, found{f, s})
		}
	}
	slices.SortStableFunc(all, func(a, b found) int { return cmp.Compare(a.By, b.By) })
	columns := document.Columns("commits", "subject?", "benchmark", "unit", ">from?", ">to?", "change")
	return v.list("Changes", len(all), columns, func(t *document.Table, i int) document.Line {
		f := all[i]
		where, subject := v.short(f.By), clip(v.Commits[f.By].Subject)
		line := document.Line{Tone: report.Tone(f.Verdict), Weight: weight(f.Finding)}
		cite := func(text, remedy string) {
			line.Footnotes = append(line.Footnotes, t.Cite(document.NewNote(text, remedy))...)
		}
		if !v.isParent(f.Finding) {
			where, subject = v.short(f.After)+".."+where, ""
			if !f.Drift {
				cite("the step lies somewhere in that range", "tare bisect finds the commit")
			}
		}
		if f.Verdict == compare.Unsure {
			cite("too few commits lie on one side of it to tell a step from an outlier", "tare ab -base BEFORE -head AFTER settles it")
		} else if f.Basis == timeline.Alone && !f.Exact {
			cite("these commits were measured alone, so a lasting change in the machine would look the same",
				"confirm it with tare ab, or with tare history backfill")
		}
		line.Cells = []string{
			where, subject, v.fullName(f.Series), f.Unit, document.Quantity(f.From, f.Unit),
			document.Quantity(f.To, f.Unit), describe(f.Finding, f.Unit),
		}
		return line
	})
}

// clip shortens a subject for a column that is not the last.
func clip(subject string) string { return runewidth.Truncate(strings.TrimSpace(subject), 40, "…") }

// list returns a heading and a table of n lines, or nothing if there are none.
// A long table has only the latest.
func (v *view) list(heading string, n int, columns []document.Column, line func(*document.Table, int) document.Line) []document.Block {
	if n == 0 {
		return nil
	}
	first := 0
	if !v.all && n > v.most {
		first = n - v.most
		heading = fmt.Sprintf("%s: the latest %d of %d; -v lists all", heading, v.most, n)
	}
	t := &document.Table{Columns: columns}
	for i := first; i < n; i++ {
		t.Add("", line(t, i))
	}
	return []document.Block{document.Heading(heading), t}
}
