package vet

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tare/tare/internal/analysis/lint"
	"github.com/tare/tare/internal/command/vet/inspect"
	"github.com/tare/tare/internal/report/document"
	"github.com/tare/tare/internal/text/distinct"
	"github.com/tare/tare/internal/text/phrase"
)

// newDocument returns the report for people.
func newDocument(r *inspect.Report) *document.Document {
	d := &document.Document{Title: "tare vet", Facts: summary(r), Warnings: r.Warnings}
	for _, part := range []struct {
		heading string
		notes   []document.Note
	}{{"Findings", notes(r.Findings, found)}, {"Mended", notes(r.Fixed, mended)}, {"Not judged by running", lapses(r.Unjudged)}} {
		if len(part.notes) > 0 {
			d.Add(document.Heading(part.heading))
		}
		for _, note := range part.notes {
			d.Add(note)
		}
	}
	return d
}

// plainText returns the report for a terminal. Each finding begins a line with its place,
// as the compiler's errors do, so that editors can jump to it.
func plainText(r *inspect.Report) []byte {
	var text strings.Builder
	for _, note := range slices.Concat(notes(r.Findings, found), notes(r.Fixed, mended), lapses(r.Unjudged)) {
		text.WriteString(document.Printable(note.Message) + "\n")
		if note.Remedy != "" {
			text.WriteString("\t" + document.Printable(note.Remedy) + "\n")
		}
	}
	if text.Len() > 0 {
		text.WriteString("\n")
	}
	text.WriteString(strings.Join(summary(r), "\n") + "\n")
	return []byte(text.String())
}

func summary(r *inspect.Report) []string {
	line := "no findings"
	if len(r.Findings) > 0 {
		line = phrase.Count(len(r.Findings), "finding")
	}
	line += " in " + phrase.Count(r.Functions, "benchmark function")
	if len(r.Fixed) > 0 {
		line += fmt.Sprintf("; %d mended", len(r.Fixed))
	}
	if all := r.Ran + len(r.Unjudged); all > 0 {
		line += fmt.Sprintf("; %d of %s judged by running", r.Ran, phrase.Count(all, "benchmark"))
	}
	if len(r.Findings) == 0 {
		return []string{line}
	}
	advice := fmt.Sprintf("tare help vet %s shows a wrong and a right example", r.Findings[0].Code)
	if n := len(slices.DeleteFunc(slices.Clone(r.Findings), func(f lint.Finding) bool { return len(f.Fix) == 0 })); n > 0 {
		advice += fmt.Sprintf("; tare vet -fix mends %d", n)
	}
	return []string{line, advice}
}

// notes returns a note for each finding, but one for all that share a cause in a helper.
func notes(findings []lint.Finding, word func(f lint.Finding, benchmarks string) document.Note) []document.Note {
	type cause struct {
		lint.Position
		rule, message string
	}
	var causes []cause
	sharing := make(map[cause][]lint.Finding)
	for _, f := range findings {
		c := cause{f.Cause, f.Code, f.Message}
		sharing[c] = append(sharing[c], f)
		causes = distinct.Append(causes, c)
	}
	var notes []document.Note
	for _, c := range causes {
		var names []string
		for _, f := range sharing[c] {
			names = distinct.Append(names, name(f))
		}
		f := sharing[c][0]
		note := word(f, phrase.Some(names))
		if f.Cause != f.Position {
			note.Message += fmt.Sprintf(" (see %s)", place(f.Cause))
		}
		notes = append(notes, note)
	}
	return notes
}

func found(f lint.Finding, benchmarks string) document.Note {
	return document.NewNote(fmt.Sprintf("%s: %s: %s: %s", place(f.Position), f.Code, benchmarks, f.Message), f.Remedy)
}

func mended(f lint.Finding, benchmarks string) document.Note {
	return document.NewNote(fmt.Sprintf("%s: mended %s in %s", place(f.Position), f.Code, benchmarks), "")
}

func lapses(lapses []inspect.Lapse) []document.Note {
	var notes []document.Note
	for _, l := range lapses {
		text := fmt.Sprintf("%s: Benchmark%s was not judged by running: %s", l.Package, l.Benchmark, l.Reason)
		notes = append(notes, document.NewNote(text, l.Remedy))
	}
	return notes
}

func place(p lint.Position) string { return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column) }

func name(f lint.Finding) string {
	if len(f.Subs) == 1 {
		return f.Function + "/" + f.Subs[0]
	}
	return f.Function
}
