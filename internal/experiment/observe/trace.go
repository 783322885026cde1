// Package observe watches the runtime at work, through execution traces and the
// collector's log. It reads saved ones, and records them from benchmarks and programs.
package observe

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/tare/tare/internal/analysis/tracesum"
	"github.com/tare/tare/internal/result"
)

// A Source is where a trace or a log came from.
type Source struct {
	Name    string // of a file, a benchmark or a program
	Package string // empty for a file
	Path    string // where a recording was kept, if it was

	// Sample is what was measured during a recording, and nil for a file.
	Sample  *result.Sample
	Program bool
}

// A Trace is one execution trace, summarised.
type Trace struct {
	Source
	*tracesum.Summary
}

// ReadTrace summarises the trace in r. It returns as soon as ctx ends, even if r blocks.
func ReadTrace(ctx context.Context, name string, r io.Reader) (*Trace, error) {
	in, done := interruptible(ctx, r)
	defer done()
	s, err := tracesum.Read(ctx, in, nil)
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", name, err)
	}
	return &Trace{Source{Name: name}, s}, nil
}

// RecordTraces traces each target, and keeps the files in the folder dir unless that
// is empty. With an error, it also returns what it had by then.
func RecordTraces(ctx context.Context, opts Options, dir string) (traces []*Trace, notes Notes, err error) {
	notes, err = Each(ctx, opts, func(t Target) (err error) {
		recording := filepath.Join(t.Scratch, "trace.out")
		defer os.Remove(recording)
		if t.Sample, err = t.Record(ctx, result.Recording{Kind: result.Trace, Path: recording, N: opts.N, Length: opts.Length}); err != nil {
			return err
		}
		file, err := os.Open(recording)
		if err != nil {
			return fmt.Errorf("%s wrote no trace: %w", t.Name, err)
		}
		defer file.Close()
		t.Status("reading the trace")
		s, err := tracesum.Read(ctx, file, t.Side.OwnPaths)
		if err != nil {
			return fmt.Errorf("read the trace of %s: %w", t.Name, err)
		}
		trace := &Trace{t.Source, s}
		traces = append(traces, trace)
		if dir == "" {
			return nil
		}
		if trace.Path, err = save(recording, dir, t.Name); err != nil {
			return fmt.Errorf("save the trace of %s: %w", t.Name, err)
		}
		return nil
	})
	return traces, notes, err
}

// interruptible returns a reader of r that fails once ctx has ended.
func interruptible(ctx context.Context, r io.Reader) (_ io.Reader, done func()) {
	out, in := io.Pipe()
	go func() {
		_, err := io.Copy(in, r)
		in.CloseWithError(err)
	}()
	stop := context.AfterFunc(ctx, func() { in.CloseWithError(ctx.Err()) })
	return out, func() {
		stop()
		out.Close()
	}
}

// Warnings returns what the reader of t's summary should bear in mind.
func (t *Trace) Warnings() (warnings []result.Diagnostic) {
	warn := func(remedy, format string, args ...any) {
		warnings = append(warnings, result.Diagnostic{Message: t.Name + ": " + fmt.Sprintf(format, args...), Remedy: remedy})
	}
	if t.Lost != nil {
		remedy := "record it again, and copy it as a binary file"
		if errors.Is(t.Lost, tracesum.ErrTruncated) {
			remedy = "make sure that trace.Stop runs before the program exits, and that the whole file was copied"
		}
		warn(remedy, "%v; the report covers its first %v", t.Lost, t.Duration.Round(time.Millisecond))
	}
	if t.Duration < tracesum.Shortest {
		warn("trace more work", "the trace lasts only %v, which is too short to show a pattern", t.Duration.Round(time.Microsecond))
	}
	if t.Sample != nil && t.Sample.TimerStops > 2 {
		warn("do the set-up once, before the loop", "the benchmark stops its timer as it goes, and a trace cannot leave that time out")
	}
	// A trace counts a processor as busy even while its thread waits for a core.
	if s := t.Sample; s != nil && s.CPU > 0 && s.TimerStops <= 2 && s.Wall >= 50*time.Millisecond {
		if got := float64(s.CPU) / float64(s.Wall); got < 0.75*t.Cores(tracesum.Program, tracesum.Collector)-0.05 {
			warn("times are stretched, which can hide or feign a pattern; use a quieter machine, and no more -cpu than it has cores",
				"the trace shows %.2f cores in use, but the system gave the process only %.2f", t.CoresUsed(), got)
		}
	}
	return warnings
}
