package cli

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"time"

	"github.com/tare/tare/internal/experiment/observe"
	"github.com/tare/tare/internal/report/tracereport"
)

func traceCommand() command {
	return command{
		name:    "trace",
		usage:   "[flags] [trace files | packages] [-args ...]",
		summary: "record or read an execution trace, and name what holds the program back",
		help: `Trace says how many cores were really used, where goroutines waited and for what,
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
		setUp: func(flags *flag.FlagSet) action {
			t := &traceFlags{top: tracereport.DefaultTop}
			t.declare(flags, "500ms")
			flags.StringVar(&t.profiles, "profiles", "", "keep the recorded traces in `folder`, for go tool trace")
			flags.Func("top", "list `n` kinds of goroutine, and as many places of waiting (default 6)", countTo(&t.top))
			return t.run
		},
	}
}

type traceFlags struct {
	observeFlags
	profiles string
	top      int
}

// traceMemory is the soft limit on tare's own memory while it reads traces. Most of
// that is the bytes of one generation, which the collector need not scan.
const traceMemory = 200 << 20

func (t *traceFlags) run(ctx context.Context, c *call) error {
	files, err := t.inputs(c, "top")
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
		err = readInputs(c, files, func(name string, r io.Reader) error {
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
	return t.publish(c, rendering{document: r.Document, json: r.JSON, warnings: r.Warnings}, notes, err)
}

func (t *traceFlags) record(ctx context.Context, c *call) ([]*observe.Trace, observe.Notes, error) {
	t.length = cmp.Or(t.length, 500*time.Millisecond)
	opts, err := t.options(c)
	if err == nil && t.profiles != "" {
		if err = os.MkdirAll(t.profiles, 0o777); err != nil {
			err = fmt.Errorf("-profiles needs a folder: %w", err)
		}
	}
	if err != nil {
		return nil, observe.Notes{}, err
	}
	return observe.RecordTraces(ctx, opts, t.profiles)
}
