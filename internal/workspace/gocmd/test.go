package gocmd

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"go/token"
	"os/exec"
	"slices"
	"strings"

	"github.com/tare/tare/internal/gosource"
	"github.com/tare/tare/internal/result/benchname"
	"github.com/tare/tare/internal/sys/proc"
)

// A testEvent is a line of go test -json.
type testEvent struct {
	Action, Package, Test, Output string
}

// Test runs the tests of packages that match the pattern, and returns how many ran:
// tests, examples and fuzz targets, but neither subtests nor those that skipped
// themselves. If any fails, the error is a *CommandError with what that one printed.
func (g *Go) Test(ctx context.Context, pattern string, packages []Package, args []string) (ran int, err error) {
	verb := []string{"test", "-json", "-vet=off", "-run", pattern}
	out, diagnostics, err := g.run(ctx, slices.Concat(verb, g.Flags, importPaths(packages), []string{"-args"}, args)...)

	var events []testEvent
	passed := make(map[[2]string]bool)
	for line := range bytes.Lines(out) {
		var e testEvent
		if json.Unmarshal(line, &e) != nil {
			e = testEvent{Output: string(line)}
		}
		events = append(events, e)
		if e.Action == "pass" || e.Action == "skip" {
			passed[[2]string{e.Package, e.Test}] = true
		}
		if (e.Action == "pass" || e.Action == "fail") && e.Test != "" && !strings.Contains(e.Test, "/") {
			ran++
		}
	}
	if failure, ok := errors.AsType[*CommandError](err); ok {
		text := bytes.NewBuffer(diagnostics)
		for _, e := range events {
			if !passed[[2]string{e.Package, e.Test}] && !passed[[2]string{e.Package}] && !strings.HasPrefix(e.Output, "=== ") {
				text.WriteString(e.Output)
			}
		}
		failure.Output = strings.TrimSpace(text.String())
	}
	return ran, err
}

// CompileAll compiles the packages and their tests, for the error alone.
func (g *Go) CompileAll(ctx context.Context, packages []Package) error {
	verb := []string{"list", "-export", "-test", "-f", "{{/* nothing */}}"}
	_, _, err := g.run(ctx, slices.Concat(verb, g.Flags, importPaths(packages))...)
	return err
}

// Test is Go.Test for a binary that is already built. It counts top-level tests, even those that skip themselves.
func (b *Binary) Test(ctx context.Context, pattern string) (ran int, err error) {
	top, _, _ := strings.Cut(pattern, "/")
	_, output, err := b.run(ctx, "-test.run="+pattern, "-test.timeout=10m")
	var names []string
	if err == nil {
		names, output, err = b.run(ctx, "-test.list="+cmp.Or(top, "."))
	}
	if _, exited := errors.AsType[*exec.ExitError](err); exited {
		return 0, &CommandError{Output: output.String()}
	}
	for _, name := range names {
		if strings.HasPrefix(name, "Test") || strings.HasPrefix(name, "Example") || strings.HasPrefix(name, "Fuzz") {
			ran++
		}
	}
	return ran, err
}

// Benchmarks returns the names of b's top-level benchmarks. If b fails before
// it can tell, the error is a *result.Outcome.
func (b *Binary) Benchmarks(ctx context.Context) ([]string, error) {
	ctx, cancel := WithTimeout(ctx, b.Timeout)
	defer cancel()
	names, output, err := b.run(ctx, "-test.list=^"+benchname.Prefix)
	if _, exited := errors.AsType[*exec.ExitError](err); exited {
		return nil, output.Died(err)
	}
	return slices.DeleteFunc(names, func(name string) bool { return !gosource.IsBenchmark(name) }), err
}

// run runs b to its end. names are the lines of its output that could name a function.
func (b *Binary) run(ctx context.Context, flags ...string) (names []string, output *Output, err error) {
	output = &Output{Each: func(line string) {
		if token.IsIdentifier(line) {
			names = append(names, line)
		}
	}}
	cmd := b.Command(flags...)
	cmd.Stdout, cmd.Stderr = output, output
	err = proc.Run(ctx, cmd)
	return names, output, err
}
