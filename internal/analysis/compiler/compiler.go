// Package compiler gathers the decisions of Go's compiler that bear on speed:
// what escapes to the heap, what can be inlined, and which bounds it checks.
package compiler

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tare/tare/internal/sys/proc"
)

// A Build is how to compile a test binary or a program.
type Build struct {
	Command func(args ...string) *exec.Cmd // the go command
	Flags   []string                       // build flags
	Package string                         // an import path
	Test    bool
	Scratch string              // a folder for temporary files
	Locate  func(string) string // gives the real path of a file that the compiler names
}

// Ask returns the decisions in some of the packages that go into b. Unless it
// fails, the log is not nil.
//
// It reads the log that -json writes, which unlike the output of -m has whole
// paths, and says where inlined code came from. The go command does not cache
// that log, but the name of a new folder in the flag makes it compile again.
func Ask(ctx context.Context, b Build, packages []string) (Log, error) {
	dir, err := os.MkdirTemp(b.Scratch, "decisions")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	logs := filepath.Join(dir, "logs")
	if err := os.Mkdir(logs, 0o755); err != nil {
		return nil, err
	}
	names, err := newFileNames(ctx, b, packages)
	if err != nil {
		return nil, err
	}
	args := []string{"build"}
	if b.Test {
		args = []string{"test", "-c", "-vet=off"}
	}
	args = slices.Concat(args, []string{"-work", "-o", os.DevNull, "-ldflags=-s -w"}, b.Flags)
	given := slices.Concat(strings.Fields(proc.Getenv(b.Command().Env, "GOFLAGS")), b.Flags)
	for _, path := range packages {
		// Of the -gcflags that match a package, only the last counts.
		args = append(args, fmt.Sprintf(`-gcflags=%s=%s "-json=0,file://%s" "-trimpath=%s"`,
			path, compilerFlags(given, path, path == b.Package), uriPath(logs), strings.Join(names.rewrites[path], ";")))
	}
	cmd := b.Command(append(args, b.Package)...)
	cmd.Env = append(cmd.Environ(), "GOTMPDIR="+dir) // where -work leaves what cgo generated
	if _, err := output(ctx, cmd); err != nil {
		return nil, fmt.Errorf("compile %s for the compiler's decisions: %w", b.Package, err)
	}

	log := Log{}
	err = filepath.WalkDir(logs, func(path string, entry os.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		return log.read(content, names.position)
	})
	return log, err
}

// output runs the go command. An error includes what that complained of.
func output(ctx context.Context, cmd *exec.Cmd) ([]byte, error) {
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := proc.Run(ctx, cmd); err != nil {
		return nil, fmt.Errorf("%w\n%s", err, bytes.TrimSpace(stderr.Bytes()))
	}
	return stdout.Bytes(), nil
}

// compilerFlags returns what the -gcflags among flags give to a package, which
// is named if it is on the command line.
func compilerFlags(flags []string, path string, named bool) (own string) {
	for i, flag := range flags {
		name, value, joined := strings.Cut(flag, "=")
		if name != "-gcflags" && name != "--gcflags" {
			continue
		}
		if !joined && i+1 < len(flags) {
			value = flags[i+1]
		}
		value = strings.TrimSpace(value)
		matches := named
		if pattern, rest, ok := strings.Cut(value, "="); ok && !strings.HasPrefix(value, "-") {
			tree, wild := strings.CutSuffix(pattern, "...")
			value = rest
			matches = pattern == "all" || pattern == "./..." || pattern == path || pattern == "." && named ||
				wild && strings.HasPrefix(path+"/", tree)
		}
		if matches {
			own = value
		}
	}
	return own
}
