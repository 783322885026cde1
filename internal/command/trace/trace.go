// Package trace is tare trace: it records or reads execution traces.
package trace

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"time"

	"github.com/tare/tare/internal/command"
	"github.com/tare/tare/internal/experiment/observe"
	"github.com/tare/tare/internal/report"
	"github.com/tare/tare/internal/report/tracereport"
)

// Command returns tare trace.
func Command() command.Command {
	return command.Command{
		Name:    "trace",
		Usage:   "[flags] [trace files | packages] [-args ...]",
		Summary: "record or read an execution trace, and name what holds the program back",
		Help: `Trace says how many cores were really used, where goroutines waited and for what,
how long they queued for a processor, and what the collector and system calls
took. It names these patterns, each with its function, file and line: serial
work, goroutines too small to pay, a channel or a lock as the bottleneck, and too
few workers. The HTML report has a timeline for each processor.

Given files, or a pipe, it reads traces of Go 1.22 or later. Otherwise it records
the benchmarks of the packages, which are ./... unless you name some, or a program.

It exits 0 when done, whatever it found, 1 if some benchmark failed, 2 if it could
not read or record, and 130 if interrupted.

Examples:

  tare trace trace.out                        read a trace
  tare trace -bench Render ./draw             record a benchmark
  tare trace -bench Render -cpu 1,4           at two GOMAXPROCS
  tare trace -bench Render -profiles .        keep the file, for go tool trace
  tare trace -main ./cmd/wc -args big.txt     record a whole program
  tare trace trace.out -format html -o trace.html
  curl 'localhost:6060/debug/pprof/trace?seconds=5' | tare trace
`,
		Declare:  declare,
		Defaults: reading().Defaults,
	}
}

func reading() command.ReadingFlags { return command.ReadingFlags{"top", "format", "o"} }

func declare(flags *command.Flags) command.Action {
	t := &options{top: tracereport.DefaultTop}
	t.Declare(flags, "500ms")
	flags.StringVar(&t.profiles, "profiles", "", "keep the recorded traces in `folder`, for go tool trace")
	flags.Func("top", "list `n` kinds of goroutine, and as many places of waiting (default 6)", command.CountTo(&t.top))
	return t.run
}

type options struct {
	command.RecordFlags
	profiles string
	top      int
}

// traceMemory is the soft limit on tare's own memory while it reads traces. Most of
// that is the bytes of one generation, which the collector need not scan.
const traceMemory = 200 << 20

func (t *options) run(ctx context.Context, c *command.Call) error {
	files, err := reading().Inputs(c)
	if err != nil {
		return err
	}
	if os.Getenv("GOMEMLIMIT") == "" {
		defer debug.SetMemoryLimit(debug.SetMemoryLimit(traceMemory))
	}
	var traces []*observe.Trace
	var notes observe.Notes
	if files == nil {
		traces, notes, err = t.record(ctx, c)
	} else {
		err = c.ReadInputs(files, func(name string, r io.Reader) error {
			trace, err := observe.ReadTrace(ctx, name, r)
			if err == nil {
				traces = append(traces, trace)
			}
			return err
		})
	}
	if len(traces) == 0 {
		return err
	}
	r := &tracereport.Report{Top: t.top, Warnings: notes.Warnings}
	for _, trace := range traces {
		shown := &tracereport.Trace{Name: trace.Name, Package: trace.Package, Path: trace.Path, Summary: trace.Summary}
		if trace.Sample != nil && !trace.Program {
			shown.Operations = trace.Sample.N
		}
		r.Traces = append(r.Traces, shown)
		r.Warnings = append(r.Warnings, trace.Warnings()...)
	}
	return c.Finish(report.Rendering{Document: r.Document, JSON: r.JSON, Warnings: r.Warnings}, notes.Failed, err)
}

func (t *options) record(ctx context.Context, c *command.Call) ([]*observe.Trace, observe.Notes, error) {
	err := t.Resolve(c)
	if err == nil && t.profiles != "" {
		if err = os.MkdirAll(t.profiles, 0o777); err != nil {
			err = fmt.Errorf("-profiles needs a folder: %w", err)
		}
	}
	if err != nil {
		return nil, observe.Notes{}, err
	}
	opts := observe.Options{
		Environment: t.Environment, Sides: t.Sides, Selection: t.Selection, Length: cmp.Or(t.Length, 500*time.Millisecond), N: t.N,
	}
	return observe.RecordTraces(ctx, opts, t.profiles)
}
