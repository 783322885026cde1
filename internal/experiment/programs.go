package experiment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/subject/program"
	"github.com/tare/tare/internal/sys/awake"
)

// A whole program is a suite with one benchmark, whose operation is one run.

// preparePrograms builds each program and runs it once, which shows whether it
// works and how long it takes, and warms the system's caches.
func (j *job) preparePrograms(ctx context.Context) error {
	stdin, err := j.input()
	if err != nil {
		return err
	}
	for _, s := range j.suites {
		if err := j.ws.Build(ctx, s.Suite, j.hook); err != nil {
			return err
		}
		j.ws.Progress.Status("trying " + s.Functions[0])
		outcomes := slices.Repeat([]result.Outcome{{State: result.Absent}}, len(s.parts))
		for i, p := range s.parts {
			if p.Part == nil {
				continue
			}
			p.command = &program.Command{
				Path: p.Command.Path, Args: p.Command.Args, Dir: p.Command.Dir,
				Env: slices.Concat(j.ws.ChildEnv, p.Side.Env), Stdin: stdin, Timeout: j.Sides.Timeout,
			}
			if outcomes[i], err = p.tryProgram(ctx); err != nil {
				return err
			}
		}
		s.listed = true
		for _, procs := range j.procs() {
			b := &result.Benchmark{
				Package: s.ImportPath, Name: s.Functions[0], Procs: cmp.Or(procs, runtime.GOMAXPROCS(0)),
				Outcomes: slices.Clone(outcomes), End: result.Cut,
			}
			s.noteFirstRuns(b)
			s.benchmarks = append(s.benchmarks, b)
		}
	}
	return nil
}

// tryProgram gives p's program its first run, and says whether it works.
func (p *part) tryProgram(ctx context.Context) (result.Outcome, error) {
	suspended := awake.Suspended()
	first, err := p.command.Try(ctx)
	if awake.Suspended() != suspended && ctx.Err() == nil {
		return p.tryProgram(ctx)
	}
	p.first = first
	outcome, failed := errors.AsType[*result.Outcome](err)
	if failed {
		return *outcome, nil
	}
	p.command.Daemon = first.Daemon
	return result.Outcome{State: result.Runs}, err
}

// input returns the file that every run of a program reads, if any. What can be
// read only once, such as a pipe, is copied to one.
func (j *job) input() (string, error) {
	if j.Selection.Stdin == "" {
		return "", nil
	}
	source := os.Stdin
	if j.Selection.Stdin != "-" {
		var err error
		if source, err = os.Open(j.Selection.Stdin); err != nil {
			return "", fmt.Errorf("-stdin: %w; name a file, or - for tare's own input", err)
		}
		defer source.Close()
		if info, err := source.Stat(); err == nil && (info.Mode().IsRegular() || j.Selection.Stdin == os.DevNull) {
			return filepath.Abs(j.Selection.Stdin)
		}
	}
	copied, err := os.Create(filepath.Join(j.ws.Scratch, "stdin"))
	if err != nil {
		return "", err
	}
	_, err = io.Copy(copied, source)
	if err = cmp.Or(err, copied.Close()); err != nil {
		return "", fmt.Errorf("-stdin: %w", err)
	}
	return copied.Name(), nil
}
