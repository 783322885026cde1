// Package report presents measurements: as a document.Document for people, and
// as JSON for programs. Its subpackages do the same for what else several commands report.
package report

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tare/tare/internal/judge/compare"
	"github.com/tare/tare/internal/report/document"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/text/distinct"
	"github.com/tare/tare/internal/text/phrase"
	"github.com/tare/tare/internal/text/secret"
)

// Options say how much to show.
type Options struct {
	All    bool // fold no rows
	Memory bool // show bytes and allocations even where they are the same
	Brief  bool // it is for a commit message
	Growth GrowthOptions
}

// New arranges a report for reading.
func New(r *compare.Report, opts Options) *document.Document {
	if r.Run.Range {
		return rangeDocument(r.Run, opts)
	}
	d := Begin(r.Run)
	opts.Memory = opts.Memory || len(r.Run.Services) > 0
	switch {
	case len(r.Run.Sides) == 1:
		d.Add(summaryTables(r, opts)...)
	case opts.Brief:
		d.Add(brief(r, opts)...)
	default:
		shown, folded := fold(r, opts)
		d.Add(document.Choice{
			Plain: newTable(r, shown, nil).blocks(folded),
			Page:  func() []document.Block { return comparisonPage(r, opts) },
		})
	}
	d.Add(UnbenchmarkedBlocks(r.Run, opts.All)...)
	if opts.All {
		d.Add(document.Paragraphs(slices.Concat(ReachRemarks(r.Run), methodRemarks(r.Run))...)...)
	}
	d.Add(modeBlocks(r)...)
	if !opts.Brief {
		d.Add(document.Paragraphs(unsureRemarks(r)...)...)
	}
	d.Add(document.Paragraphs(slices.Concat(codeRemarks(r), r.Run.Remarks)...)...)
	d.Add(document.Choice{Page: func() []document.Block { return latencyBlocks(r.Run) }})
	d.Add(GrowthBlocks(r, opts.Growth)...)
	d.Add(serviceBlocks(r.Run)...)
	return d
}

// Begin returns a document that has the title, facts and warnings of a run.
func Begin(run *result.Run) *document.Document {
	return &document.Document{Title: run.Title, Facts: facts(run), Warnings: run.Warnings}
}

// facts describes the sides, the machine and the method.
func facts(run *result.Run) []string {
	var lines, versions []string
	for _, s := range run.Sides {
		if s.Go != "" {
			versions = distinct.Append(versions, s.Go)
		}
	}
	if s := run.Shard; s != nil {
		lines = append(lines, fmt.Sprintf("shard %d of %d, which tare report merges with the others", s.Index, s.Count))
	}
	if run.Note != "" {
		lines = append(lines, "note: "+run.Note)
	}
	lines = append(lines, dependencyFacts(run)...)
	differ := len(versions) > 1 || slices.ContainsFunc(run.Sides, func(s result.Side) bool {
		return !slices.Equal(s.Flags, run.Sides[0].Flags) || !slices.Equal(s.Env, run.Sides[0].Env)
	})
	for i, s := range run.Sides {
		if !differ || s.BinaryBytes == 0 {
			continue
		}
		role, size := "base", "binary "+document.Quantity(float64(s.BinaryBytes), "B")
		if base := run.Sides[0].BinaryBytes; i > 0 {
			role = "head"
			if base > 0 {
				size += " (" + document.Percent(float64(s.BinaryBytes)/float64(base)-1) + ")"
			}
		}
		if s.BuildSeconds > 0 {
			size += fmt.Sprintf(", built in %.1fs", s.BuildSeconds)
		}
		lines = append(lines, fmt.Sprintf("%s: %s; %s", role, strings.Join(slices.Concat([]string{s.Go}, s.Env, s.Flags), " "), size))
	}

	if run.Machine.Cores == 0 {
		return lines // tare did not take these samples
	}
	platform := Platform(strings.Join(versions, " and "), run.Machine)
	return append(lines, fmt.Sprintf("%s; %stook %s", platform, methods(run), document.Seconds(run.Seconds)))
}

// Platform describes a machine, after the version of Go if that is not empty.
func Platform(version string, m result.Machine) string {
	text := strings.TrimSpace(version + " " + m.OS + "/" + m.Arch)
	if m.CPU != "" {
		text += ", " + m.CPU
	}
	return text + ", " + phrase.Count(m.Cores, "core")
}

func codeRemarks(r *compare.Report) []string {
	var remarks []string
	for _, s := range r.Run.Sides {
		if len(s.SameCode) > 0 {
			remarks = append(remarks, fmt.Sprintf("The machine code is identical in %s and the base, for %s. "+
				"Any difference there is noise, or comes from what it reads or starts.",
				s.Label, phrase.Some(s.SameCode)))
		}
	}
	return remarks
}

// A Rendering is a report, ready to be made in whichever format is wanted.
type Rendering struct {
	Document func() *document.Document
	JSON     func() any

	// Others holds the command's own formats, and any common one that it replaces.
	Others map[string]func() ([]byte, error)

	// Warnings go to standard error, whatever the format.
	Warnings []result.Diagnostic

	// Run, if not nil, is what was measured. Markdown and a commit message end with the command that repeats it.
	Run *result.Run
}

// OfRun returns the report on a run. If that was saved, saved is where.
func OfRun(r *compare.Report, opts Options, saved string) Rendering {
	if r.Run.Range {
		return ofRange(r.Run, opts, saved)
	}
	return Rendering{
		Run:      r.Run,
		Document: func() *document.Document { return New(r, opts) },
		JSON:     func() any { return JSON(r, opts, saved) },
		Others:   map[string]func() ([]byte, error){"bench": func() ([]byte, error) { return Bench(r.Run), nil }},
		Warnings: r.Run.Warnings,
	}
}

// Render makes the report with no secret in it, and no control character from users' text.
func (r Rendering) Render(format string, secrets *secret.Set, colour bool) ([]byte, error) {
	if own := r.Others[format]; own != nil {
		data, err := own()
		if format == "text" {
			data = []byte(secrets.Text(string(data)))
		}
		return document.EscapeControls(data), err
	}
	if format == "json" {
		data, err := json.MarshalIndent(r.JSON(), "", "  ")
		return append(document.EscapeControls(secrets.JSON(data)), '\n'), err
	}
	d := document.Rewriter{Text: secrets.Text, Output: secrets.Output}.Rewrite(r.Document())
	repeat := repeatOf(r.Run)
	repeat.Lead, repeat.Words = secrets.Text(repeat.Lead), secrets.Words(repeat.Words)
	switch format {
	case "markdown":
		return document.MarkdownWith(d, repeat), nil
	case "commit":
		if r.Run != nil {
			d.Title = lastingTitle(r.Run, d.Title)
		}
		return document.Commit(d, repeat), nil
	case "html":
		return document.EscapeControls(document.HTML(d)), nil
	}
	return document.Text(d, colour), nil
}
