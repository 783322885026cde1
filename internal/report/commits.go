package report

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/tare/tare/internal/judge/compare"
	"github.com/tare/tare/internal/report/document"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/text/distinct"
	"github.com/tare/tare/internal/text/phrase"
)

// mostQuiet is how many rows that are the same a commit of a range may have, before one line stands for them.
const mostQuiet = 3

// subjectWidth keeps the subjects of commits from making a table too wide.
const subjectWidth = 32

// wholeRange returns a run of a range with the remarks and warnings of all its commits. Those
// that not every measured commit has name theirs.
func wholeRange(run *result.Run) *result.Run {
	whole := *run
	whole.Remarks, whole.Warnings = slices.Clone(run.Remarks), slices.Clone(run.Warnings)
	measured := slices.DeleteFunc(slices.Clone(run.More), func(pass *result.Run) bool { return pass.Omitted != nil })
	prefix := func(has func(*result.Run) bool) string {
		var labels []string
		for _, pass := range measured {
			if has(pass) {
				labels = append(labels, pass.Sides[1].Label)
			}
		}
		if len(labels) == len(measured) {
			return ""
		}
		return "at " + phrase.Some(labels) + ": "
	}
	for _, pass := range measured {
		for _, remark := range slices.Concat(pass.Remarks, dependencyFacts(pass)) {
			at := prefix(func(p *result.Run) bool { return slices.Contains(slices.Concat(p.Remarks, dependencyFacts(p)), remark) })
			whole.Remarks = distinct.Append(whole.Remarks, strings.Replace(at, "at", "At", 1)+remark)
		}
		for _, w := range pass.Warnings {
			w.Message = prefix(func(p *result.Run) bool { return slices.Contains(p.Warnings, w) }) + w.Message
			whole.Warnings = distinct.Append(whole.Warnings, w)
		}
	}
	return &whole
}

// rangeWarnings returns those of a whole range, and one for each reason that commits were not measured for.
func rangeWarnings(run *result.Run) []result.Diagnostic {
	warnings := wholeRange(run).Warnings
	omitted := slices.DeleteFunc(slices.Clone(run.More), func(pass *result.Run) bool { return pass.Omitted == nil })
	for _, alike := range distinct.Group(omitted, func(pass *result.Run) result.Diagnostic { return *pass.Omitted }) {
		var labels []string
		for _, pass := range alike {
			labels = append(labels, pass.Sides[1].Label)
		}
		w := *alike[0].Omitted
		w.Message = "at " + phrase.Some(labels) + ": not measured, since " + w.Message
		warnings = append(warnings, w)
	}
	return warnings
}

// rangeDocument arranges a run of a range: one table, with some lines for each commit.
func rangeDocument(run *result.Run, opts Options) *document.Document {
	whole := wholeRange(run)
	d := Begin(whole)
	t := &rangeTable{Table: document.NewTable("commit", "benchmark", "unit", ">base?", ">head?", ">change", ">95% interval?", "verdict"), opts: opts}
	uncovered := document.NewTable("commit", "edited, and run by no benchmark")
	var packages []string
	for _, pass := range run.More {
		for _, b := range pass.Benchmarks {
			packages = distinct.Append(packages, b.Package)
		}
	}
	t.packages = shortPackages(packages)
	for _, pass := range run.More {
		t.addCommit(pass)
		for _, line := range UnbenchmarkedLines(pass) {
			uncovered.AddLine(pass.Sides[1].Label, line)
		}
	}
	d.Add(t.Table)
	if lines := uncovered.Sections[0].Lines; len(lines) > 0 && !opts.Brief {
		if rest := len(lines) - manySites; !opts.All && rest > 1 {
			uncovered.Sections[0].Lines = lines[:manySites]
			uncovered.AddLine("", fmt.Sprintf("and %d more functions, which -v lists", rest))
		}
		d.Add(uncovered)
	}
	if t.unsure && !opts.Brief {
		whole.Remarks = append(whole.Remarks, "For the rows that are unsure, allow more with -time, or narrow the range.")
	}
	d.Add(document.Paragraphs(whole.Remarks...)...)
	return d
}

// shortPackages returns, for each of several packages, a prefix that tells its benchmarks from the others'.
func shortPackages(packages []string) map[string]string {
	prefixes := make(map[string]string)
	for _, p := range packages {
		namesake := func(other string) bool { return other != p && path.Base(other) == path.Base(p) }
		switch {
		case slices.ContainsFunc(packages, namesake):
			prefixes[p] = p + "."
		case len(packages) > 1:
			prefixes[p] = path.Base(p) + "."
		}
	}
	return prefixes
}

type rangeTable struct {
	*document.Table
	opts     Options
	packages map[string]string // the prefix of each one's benchmarks
	unsure   bool              // more time might settle some row
}

// addCommit adds at least one line for a pass.
func (t *rangeTable) addCommit(pass *result.Run) {
	commit := pass.Sides[1]
	name := commit.Label + " " + runewidth.Truncate(commit.Subject, subjectWidth, "...")
	cited := t.Cite(commitNotes(pass)...)
	add := func(line document.Line) {
		line.Cells = slices.Insert(line.Cells, 0, name)
		line.Footnotes, cited = append(cited, line.Footnotes...), nil
		t.Add("", line)
	}
	sumUp := func(what, verdict string, tone document.Tone) {
		group, _, _ := strings.Cut(verdict, ",")
		if t.opts.Brief {
			verdict = group
		}
		add(document.Line{Cells: []string{what, "", "", "", "", "", verdict}, Tone: tone, Group: group})
	}
	count := func(rows []compare.Row, verdict string, tone document.Tone) {
		if len(rows) > 0 {
			sumUp(phrase.Count(len(distinct.Group(rows, benchmarkOf)), "benchmark"), verdict, tone)
		}
	}
	r := compare.Run(pass)
	switch {
	case pass.Broken && len(r.Rows) == 0:
		sumUp("", string(compare.Failed), document.Bad)
	case len(r.Rows) == 0:
		sumUp("", "not measured", document.Doubtful)
	}

	rows := telling(r, t.opts)
	notable := make(map[*result.Benchmark]bool)
	for _, row := range rows {
		notable[row.Benchmark] = notable[row.Benchmark] || row.Verdict != compare.Same || needsLine(row)
	}
	quiet := only(rows, func(row compare.Row) bool { return !notable[row.Benchmark] })
	if t.opts.All || len(quiet) <= mostQuiet && !t.opts.Brief {
		quiet = nil
	} else {
		rows = only(rows, func(row compare.Row) bool { return notable[row.Benchmark] })
	}
	for _, ofBenchmark := range mostUrgentFirst(rows, benchmarkOf) {
		for i, row := range ofBenchmark {
			line := t.line(pass, row)
			if i == 0 {
				line.Footnotes = t.Cite(notes(pass, row)...)
			}
			add(line)
		}
	}
	count(quiet, string(compare.Same), "")
	count(only(r.Rows, func(row compare.Row) bool { return row.Benchmark.Unreached && !t.opts.All }), "same, not reached", "")
	count(only(r.Rows, unmeasured), "not measured", document.Doubtful)
}

func (t *rangeTable) line(pass *result.Run, row compare.Row) document.Line {
	b := row.Benchmark
	line := table{run: pass}.line(t.packages[b.Package]+namer(pass)(b), row)
	if t.opts.Brief {
		withoutAdvice(&line, row)
	}
	if len(b.With(result.Counted)) > 0 {
		line.Detail = func() []document.Block { return sampleBlocks(pass, b, row.Unit) }
	}
	t.unsure = t.unsure || row.WorthMoreTime()
	return line
}

// commitNotes says what a pass's commit was compared with, if that is not plain, or why it was not.
func commitNotes(pass *result.Run) (all []document.Note) {
	switch {
	case pass.Omitted != nil:
		return []document.Note{{Diagnostic: *pass.Omitted}}
	case pass.SteppedTo:
		all = append(all, document.NewNote(
			fmt.Sprintf("against %s, since its parent does not build, so the change may be that of any commit after that one", pass.Sides[0].Label), ""))
	}
	if pass.Merge {
		all = append(all, document.NewNote("a merge, against its first parent, so the change is that of all that it brought in", ""))
	}
	return all
}

// ofRange returns the report on a run of a range.
func ofRange(run *result.Run, opts Options, saved string) Rendering {
	samples := func() (all []byte, err error) {
		for _, pass := range run.More {
			if pass.Omitted == nil {
				// The key gives each commit a table of its own in benchstat.
				all = fmt.Appendf(all, "commit: %s\n%s", document.Comment(pass.Sides[1].Label), Bench(pass))
			}
		}
		return all, nil
	}
	return Rendering{
		Document: func() *document.Document { return rangeDocument(run, opts) },
		JSON:     func() any { return rangeJSON(run, opts, saved) },
		Others:   map[string]func() ([]byte, error){"bench": samples},
		Warnings: rangeWarnings(run),
		Run:      run,
	}
}
