package report

import (
	"encoding/json"

	"github.com/tare/tare/internal/judge/compare"
	"github.com/tare/tare/internal/report/document"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/text/secret"
)

// A Rendering is a report, ready to be made in whichever format is wanted.
type Rendering struct {
	Document func() *document.Document
	JSON     func() any

	// Others holds the command's own formats, and any common one that it replaces.
	Others map[string]func() ([]byte, error)

	// Warnings go to standard error, whatever the format.
	Warnings []result.Diagnostic
}

// OfRun returns the report on a run. If that was saved, saved is where.
func OfRun(r *compare.Report, opts Options, saved string) Rendering {
	return Rendering{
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
	switch format {
	case "markdown":
		return document.Markdown(d), nil
	case "html":
		return document.EscapeControls(document.HTML(d)), nil
	}
	return document.Text(d, colour), nil
}
