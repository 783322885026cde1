package gocmd

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os/exec"
	"slices"
	"strings"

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

// CountTests returns how many of b's top-level tests Test would run for the pattern.
func (b *Binary) CountTests(ctx context.Context, pattern string) (n int, err error) {
	top, _, _ := strings.Cut(pattern, "/")
	output := &Output{Each: func(line string) {
		for _, kind := range []string{"Test", "Example", "Fuzz"} {
			if strings.HasPrefix(line, kind) && !strings.Contains(line, " ") {
				n++
			}
		}
	}}
	cmd := b.Command("-test.list=" + cmp.Or(top, "."))
	cmd.Stdout, cmd.Stderr = output, output
	err = proc.Run(ctx, cmd)
	if _, exited := errors.AsType[*exec.ExitError](err); exited {
		return 0, &CommandError{Output: output.String()}
	}
	return n, err
}
