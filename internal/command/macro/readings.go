package macro

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/tare/tare/internal/command"
	"github.com/tare/tare/internal/experiment/observe"
	"github.com/tare/tare/internal/experiment/why"
	"github.com/tare/tare/internal/judge/compare"
	"github.com/tare/tare/internal/report"
	"github.com/tare/tare/internal/report/document"
	"github.com/tare/tare/internal/report/explanation"
	"github.com/tare/tare/internal/report/tracereport"
	"github.com/tare/tare/internal/result"
)

// A reading is the report of why or trace on what a scenario recorded.
type reading struct {
	Scenario string      `json:"scenario"`
	Kind     result.Kind `json:"kind"`
	Report   any         `json:"report"`

	document func() *document.Document
}

// rendering returns the report on a run, followed by those on its recordings.
func (m *options) rendering(ctx context.Context, c *command.Call, r *compare.Report, saved string) report.Rendering {
	out := report.OfRun(r, m.rows, saved)
	var readings []reading
	for _, s := range r.Run.Services {
		for _, kind := range []result.Kind{result.CPUProfile, result.HeapProfile, result.Trace} {
			paths, ops := report.Recordings(s, kind)
			if paths == nil || kind != result.Trace && !m.why {
				continue
			}
			one := reading{Scenario: s.Scenario, Kind: kind}
			in := why.Reading{Sources: paths, Ops: ops, Dir: c.Dir, Status: c.Status}
			if err := one.read(ctx, in, m.rows.All); err != nil {
				out.Warnings = append(out.Warnings, result.Diagnostic{
					Code: "recording-not-read", Message: err.Error(), Remedy: "the report names the files, for another try",
				})
				continue
			}
			readings = append(readings, one)
		}
	}
	out.Document = func() *document.Document {
		d := report.New(r, m.rows)
		for _, reading := range readings {
			more := reading.document()
			d.Add(document.Heading(fmt.Sprintf("The %s recordings of %s", reading.Kind, reading.Scenario)))
			d.Add(more.Blocks...)
			for _, w := range more.Warnings {
				d.Add(document.Note{Diagnostic: w})
			}
		}
		if m.why && !m.trace && len(readings) > 0 {
			d.Add(document.Paragraph("These profiles show work and memory. To see where the service waits, add -trace."))
		}
		return d
	}
	out.JSON = func() any {
		return struct {
			*report.JSONReport
			Readings []reading `json:"readings,omitempty"`
		}{report.JSON(r, m.rows, saved), readings}
	}
	return out
}

func (m *reading) read(ctx context.Context, in why.Reading, all bool) error {
	if m.Kind != result.Trace {
		r, err := why.Read(ctx, in)
		if err != nil {
			return err
		}
		opts := explanation.Options{Dir: in.Dir, All: all}
		m.Report, m.document = explanation.JSON(r, opts), func() *document.Document { return explanation.New(r, opts) }
		return nil
	}
	r := &tracereport.Report{Top: tracereport.DefaultTop}
	for _, path := range in.Sources {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		trace, err := observe.ReadTrace(ctx, filepath.Base(path), file)
		file.Close()
		if err != nil {
			return err
		}
		r.Traces = append(r.Traces, &tracereport.Trace{Name: trace.Name, Summary: trace.Summary})
		r.Warnings = append(r.Warnings, trace.Warnings()...)
	}
	m.Report, m.document = r.JSON(), r.Document
	return nil
}
